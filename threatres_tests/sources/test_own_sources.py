import json
import re
import sys
from datetime import UTC, datetime
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace

import pytest

from threatres.collect.service.collect import collect
from threatres.model.errors import BadPayload
from threatres.model.markings import Tlp
from threatres.orchestration.common import raw_key
from threatres.orchestration.faults import load_definitions
from threatres.sources import registry
from threatres.sources.declaration import Source
from threatres.sources.settings import OWN_SOURCE_FIELDS
from threatres.store.database import column

FEED = '[sources.feed]\ncolumns = { name = "Victim", reported = "Seen" }\n'


def test_a_few_lines_declare_a_source_that_is_private_by_default(configure):
    source = configure(FEED).registry.get("feed")
    assert (source.tlp, source.redistributable, source.endpoint) == (Tlp.AMBER, False, None)
    (record,) = source.parse(b"Archive\n\nSeen;Victim;Other\n13/02/2024;Norvale;x\n").records
    assert record.fields == {"name": "Norvale", "reported": "2024-02-13"}
    assert configure(FEED + 'tlp = "clear"').registry.get("feed").tlp is Tlp.CLEAR


def test_ambiguous_dates_and_missing_columns_are_refused(configure):
    data = b"Victim,Seen\nNorvale,01/02/2024\n"
    with pytest.raises(BadPayload, match=r"ambiguous dates: 01/02/2024.*dayfirst"):
        configure(FEED).registry.get("feed").parse(data)
    source = configure(FEED + "dayfirst = true").registry.get("feed")
    assert source.parse(data).records[0].fields["reported"] == "2024-02-01"
    with pytest.raises(BadPayload, match="no column 'Seen'"):
        source.parse(b"Victim,When\nNorvale,2024\n")


@pytest.mark.parametrize("form", [json.dumps, lambda rows: f'id,victims\nlegend,\n7,"{rows[1]["victims"]}"\n'])
def test_each_victim_in_a_list_is_a_record(configure, form):
    settings = '[sources.feed]\nskip_rows = 1\ncolumns = { source_id = "id", name = "victims.title" }'
    rows = [{"id": "legend"}, {"id": 7, "victims": [{"title": "Norvale"}, {"title": "Quill"}]}]
    parsed = configure(settings).registry.get("feed").parse(form(rows).encode())
    assert ([record.key for record in parsed.records], parsed.rejected) == (["7|Norvale", "7|Quill"], [])


def test_keys_come_from_the_environment_and_stay_out_of_the_log(workspace, db, configure, loopback, monkeypatch):
    keys = 'headers_env = { X-Key = "FEED_KEY" }\nquery_env = { token = "FEED_KEY" }\nseconds_between_requests = 0\n'
    configured = configure(f'{FEED}url = "{loopback.url}/claims?since={{month_ago}}"\n{keys}')
    loopback.route("/claims", [{"Victim": "Norvale", "Seen": "2024-02-13"}])
    today = datetime.now(UTC).date()

    def fetch():
        return collect(configured, configured.registry.get("feed"), today, today, lambda _: None)

    assert fetch().errors == ["latest: the environment variable FEED_KEY is not set"]
    monkeypatch.setenv("FEED_KEY", "s3cr3t")
    assert fetch().added == 1
    (request,) = loopback.requests
    assert (request.headers["X-Key"], request.path.endswith("&token=s3cr3t")) == ("s3cr3t", True)
    assert "s3cr3t" not in str(column(db, "select f::text from fetches f"))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('[sources.feed]\ncolumns = { reported = "Seen" }', "must map name"),
        ('[sources.feed]\ncolumns = { name = "a", victim = "b" }', "columns.victim"),
        ("[sources.feed]\nenabled = true", "no known source"),
        ("[sources]\nfeed = 3", "no known source"),
        (FEED + 'url = "feed.csv"', "https://"),
        (FEED + 'url = "https://feed.invalid/{key}"', "braces"),
        (FEED + 'url = "http://feed.invalid/"\nheaders_env = { X = "KEY" }', "only over https"),
        (FEED + 'timezone = "Mars/Base"', "timezone"),
        (FEED.replace("feed", '"My Feed"'), "lower-case"),
        (FEED.replace("feed", "hibp"), "exists already"),
    ],
)
def test_a_bad_declaration_is_reported_and_skipped(configure, table, cause):
    found = configure(table).registry
    ((name, fault),) = found.faults.items()
    assert cause in fault
    assert name not in found.sources and "ransomwatch" in found.sources


def test_the_code_location_loads_whatever_the_settings(configure):
    def assets(settings):
        configure(settings)
        definitions = load_definitions()
        definitions.get_repository_def().load_all_definitions()
        return definitions.resolve_asset_graph()

    graph = assets(f"{FEED}[sources.other]\nurl = 1")
    assert {raw_key("feed"), raw_key("hibp")} <= {key.asset_key for key in graph.asset_check_keys}
    assert "settings_faults" in {key.to_user_string() for key in graph.get_all_asset_keys()}
    for broken in ("[collect", "sources = 1", '[collect]\nschedule = "often"', "[collect]\nattempts = 0"):
        assert [key.to_user_string() for key in assets(broken).get_all_asset_keys()] == ["settings_faults"]


def test_a_package_registers_a_source_by_entry_point(configure, monkeypatch):
    source = Source("plugged", "Plugged", "press", "CC0", "Plugged", "C", lambda _: None)
    monkeypatch.setitem(sys.modules, "plugin", SimpleNamespace(SOURCE=source))
    entries = [EntryPoint(name, f"plugin:{name}", registry.ENTRY_POINTS) for name in ("SOURCE", "ABSENT")]
    monkeypatch.setattr(registry, "entry_points", lambda group: entries)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    found = configure('[sources.plugged]\nreliability = "A"').registry
    assert (found.get("plugged").reliability, list(found.faults)) == ("A", ["ABSENT"])


def test_the_manual_lists_the_fields_that_a_source_can_map():
    manual = (Path(__file__).parents[2] / "docs" / "own-sources.md").read_text()
    rows = manual.partition("## Columns")[2].partition("\n## ")[0].splitlines()
    listed = [name for row in rows if row.startswith("| `") for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    assert sorted(listed) == sorted(OWN_SOURCE_FIELDS)
