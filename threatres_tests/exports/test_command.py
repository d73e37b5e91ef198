import json

import pytest

from threatres.exports.model import ExportFormat
from threatres.exports.service import export_events
from threatres.incidents.model.filters import EventFilter
from threatres.model.access import OWNER
from threatres.model.errors import Refusal
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve


@pytest.fixture
def store(workspace):
    load(workspace, "open", [claim("Harrowgate Mills"), claim("Brindle Weavers", actor="kestrel")])
    load(workspace, "closed", [claim("Quillon Clinic")], redistributable=False)
    resolve(workspace)
    return workspace


def test_it_filters_and_says_how_much_it_left_out(store, cli, tmp_path):
    ran = cli("export", "--format", "stix", "--actor", "nightjar", "-o", tmp_path / "out.json", "--json")
    assert (ran.json["events"], ran.json["left_out"]) == (1, {"events": 1, "records": 1, "values": 0})
    assert json.loads((tmp_path / "out.json").read_text())["type"] == "bundle"
    assert "Wrote 1 incident" in cli("export", "brindle", "-o", tmp_path / "out.csv").err
    assert "a similar name" in cli("export", "brindel", "-o", tmp_path / "out.csv").err


def test_a_feed_folder_is_replaced_whole(store, cli, tmp_path):
    feed = tmp_path / "feed"
    assert cli("export", "--format", "misp", "--include-restricted", "-o", feed).code == 0
    assert cli("export", "--format", "misp", "-o", feed).code == 0
    listed = json.loads((feed / "manifest.json").read_text())
    assert len(listed) == 2
    assert {path.stem for path in feed.glob("*.json")} == {*listed, "manifest"}
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "name", "cause"),
    [
        (["--format", "misp"], "mine", "holds something other than an earlier export"),
        (["--format", "csv"], "mine", "is a folder"),
        (["--format", "csv"], "a.xlsx", "named like xlsx"),
        (["--format", "misp"], "a.zip", ".tar.gz"),
        ([], "a.dat", "add --format"),
        (["--source", "nowhere"], "a.csv", "no source"),
    ],
)
def test_a_refusal_names_its_cause_and_loses_nothing(workspace, cli, tmp_path, arguments, name, cause):
    (tmp_path / "out" / "mine").mkdir(parents=True)
    (tmp_path / "out" / "mine" / "manifest.json").write_text("mine")
    ran = cli("export", *arguments, "-o", tmp_path / "out" / name)
    assert (ran.code, cause in ran.err) == (1, True)
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == ["mine"]


def test_a_download_refuses_early_and_holds_no_transaction(store, db):
    with pytest.raises(Refusal, match="no source"):
        export_events(store, OWNER, ExportFormat.CSV, EventFilter(source=("nowhere",)))
    chunks = export_events(store, OWNER, ExportFormat.JSON, EventFilter()).chunks
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    assert value(db, f"select count(*) {others} and state = 'idle in transaction'") == 0
    load(store, "open", [claim("Late Arrival")])
    resolve(store)
    assert json.loads(b"".join(chunks))["events_total"] == 3
