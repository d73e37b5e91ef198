"""A marker in restricted data reaches no page, route, file, command, message or Dagster event below its clearance.

Routes and commands are found by themselves. If a new route needs a parameter that `VALUES` cannot fill, this test
fails and names it, so that no route goes unread.
"""

import re
from itertools import islice

import pytest
from typer.main import get_command

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.dismissals import dismiss_match
from threatres.alerts.service.watchlists import import_watchlist
from threatres.alerts.store import watchlists
from threatres.channels.service.outbox import drain
from threatres.cli import build_app
from threatres.exports.editions.service import create_edition
from threatres.model.decisions import Decision, Verdict
from threatres.model.groups import INCIDENTS
from threatres.model.ids import record_id
from threatres.model.markings import Tlp
from threatres.model.records import RECORD_FIELDS, CellType
from threatres.resolution.store import decisions
from threatres.store.database import column
from threatres_tests.builders import claim, load, resolve
from threatres_tests.guards.visitor import Call, Visitor, all_routes, links_in, readable
from threatres_tests.orchestration.jobs import run_job
from threatres_tests.web.client import serving

# Each restricted text holds a word that starts so. Those of another group's watchlist start with GROUP_MARKER.
MARKER, GROUP_MARKER = "zqx", "zqxgroup"
PUBLIC_SOURCE, AMBER_SOURCE = "ransomwatch", "zqxfeed"
DECLARATION = f'[sources.{AMBER_SOURCE}]\nkind = "claim"\ncolumns = {{ name = "victim" }}\n'
SHEET = b"name,domain\nNorvale Freight,norvalefreight.com\nQuillon Dental,quillon.org\nTessaro Mills,\nOrlop Marine,\n"
CHANNEL_TYPES = ("slack", "discord", "teams", "mattermost", "webhook")
VALUES = {
    "name": ["vendors", "zqxgrouplist", PUBLIC_SOURCE, AMBER_SOURCE, "Brindle Payroll"],
    "watchlist": ["vendors", "zqxgrouplist"],
    "source": [AMBER_SOURCE, "nowhere"],
    "q": ["norvale", "quillon", "harbin", "zqxsable", "zqxsabel", "zqxgroupsupplier"],
    "value": ["norvalefreight.com", "zqxsable.com"],
    "file": ["a sheet"],
    "supplier": ["norvalefreight", "orlopmarine", "quillondental", "tessaromills"],
    "alert_id": [str(number) for number in range(1, 25)],
}
# These need a work in the library, which has tests of its own, or a session instead of a token.
NEVER_FOUND = {"/library/{work_id}", "/api/v1/library/works/{work_id}", "/account", "/accounts"}
# A screening is held only for the user who made it, who is taken there by the form.
NEVER_FOUND |= {"/screen/{key}"}
_LINKS_FOLLOWED = 3


def markers(text, asked=""):
    """The marked words in a reply, other than those that it only repeats from the request."""
    return set(re.findall(rf"{MARKER}[a-z]*", text.lower())) - set(re.findall(rf"{MARKER}[a-z]*", asked.lower()))


def restricted(key, name, reported="2024-03-01", **fields):
    """A claim with a marker in every free text that is not given."""
    texts = (field for field, declared in RECORD_FIELDS.items() if declared.cell is CellType.TEXT)
    # The key keeps two records from sharing another name.
    marked = {field: f"zqx{field.replace('_', '')}{key}" for field in texts if field not in ("domain", "not_a_victim")}
    return marked | {"key": key, "name": name, "reported": reported} | fields


@pytest.fixture
def store(channels, configure, db):
    """Restricted records that stand alone, make a public victim match, weaken a match, and reveal a mask."""
    workspace = channels(**{kind: (kind, 'clearance = "green"') for kind in CHANNEL_TYPES}, unstated="webhook")
    workspace = configure(workspace.settings.file.read_text() + DECLARATION)
    load(workspace, PUBLIC_SOURCE, [claim("Bystander Kilns", key="old")])
    resolve(workspace)
    import_watchlist(workspace, "vendors", SHEET, channels=[*CHANNEL_TYPES, "unstated"])
    import_watchlist(workspace, "zqxgrouplist", b"Zqxgroupsupplier\nNorvale Freight\nBystander Kilns\n", group="legal")
    dismiss_match(workspace, "zqxgrouplist", record_id(PUBLIC_SOURCE, "old"), reason="zqxgroupreason")
    raise_alerts(workspace)

    def arrive(source, rows, same=()):
        load(workspace, source, rows)
        pairs = ((record_id(PUBLIC_SOURCE, key), record_id(AMBER_SOURCE, key)) for key in same)
        decisions.record(db, INCIDENTS, [Decision("victim", Verdict.SAME, *pair, author="test") for pair in pairs])
        resolve(workspace, accept=True)
        raise_alerts(workspace)

    arrive(PUBLIC_SOURCE, [claim("T****** M****", key="mask"), claim("Norvale Freight", key="repeated")])
    hidden = [
        restricted("alone", "Zqxsable", domain="zqxsable.com"),
        restricted("repeated", "Norvale Freight d/b/a Zqxtrading", actor="nightjar"),
        restricted("bridge", "Orlop Marine (Zqxtitle)", "2021-01-01"),
        restricted("caveat", "Quillon Dental", "2021-01-01", domain="zqxelsewhere.com"),
    ]
    arrive(AMBER_SOURCE, hidden)
    arrive(AMBER_SOURCE, [restricted("mask", "Tzqxaro Mulls", actor="nightjar")], ["mask"])
    # Named like the watchlist, since routes take both as `name`.
    create_edition(db, "vendors")
    public = [claim("Harbin Tools", key="bridge"), claim("Quillon Dental", key="caveat", vendor="Brindle Payroll")]
    arrive(PUBLIC_SOURCE, public, ["bridge", "caveat"])
    return workspace


def test_no_route_shows_a_marker(store, db):
    ids = column(db, "select id from entities where 'zqxfeed' = any(sources) order by type desc, id")
    ids += [
        record_id(source, key) for source in (AMBER_SOURCE, PUBLIC_SOURCE) for key in ("repeated", "bridge", "mask")
    ]
    values = VALUES | {"id": ids, "left": ids[-1:], "right": ids}
    with serving(store) as client:
        visitor = Visitor(client, values, SHEET)
        client.become("admin", "amber", ["legal"])
        # The calls that show a cleared user something restricted are repeated, and one more for each route.
        shown, repeated, unread, endpoints = {}, [], set(), set()
        for method, path, route in all_routes():
            # One function can serve several paths.
            calls = list(islice(visitor.calls(method, path, route), 1 if route.endpoint in endpoints else None))
            endpoints.add(route.endpoint)
            if method == "GET":
                replies = {call: visitor.send(call) for call in calls}
                unread |= set() if any(reply.is_success for reply in replies.values()) else {path}
                linked = {Call("GET", link) for link in links_in(replies[calls[0]])} - shown.keys()
                replies |= {call: visitor.send(call) for call in sorted(linked)[:_LINKS_FOLLOWED]}
                shown |= {call: markers(readable(reply.content), call.url) for call, reply in replies.items()}
                repeated.append(calls[0])
        found, telling = set().union(*shown.values()), [*repeated, *filter(shown.get, shown)]
        assert unread <= NEVER_FOUND
        assert found >= {"zqxtitle", "zqxelsewhere", "zqxaro", "zqxdescriptionalone", "zqxgrouplist", "zqxgroupreason"}

        client.become("admin", "green", ["finance"])
        writes = [call for found in all_routes() if found[0] != "GET" for call in islice(visitor.calls(*found), 3)]
        writes.sort(key=lambda call: call.method == "DELETE" or "remove" in call.url)
        leaks = {
            call: markers(readable(visitor.send(call).content), str(call))
            for call in [*dict.fromkeys(telling), *writes]
        }
        assert {call: shown for call, shown in leaks.items() if shown} == {}
    assert watchlists.summary(db, "zqxgrouplist").suppliers == 3


def commands_with_a_clearance(command, words=()):
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands_with_a_clearance(inner, (*words, name))
    if any("--clearance" in parameter.opts and parameter.default == Tlp.RED for parameter in command.params):
        yield words, [parameter for parameter in command.params if parameter.required]


def test_no_command_message_or_dagster_event_shows_a_marker(store, db, cli, loopback, tmp_path):
    (tmp_path / "list.csv").write_bytes(SHEET)
    victim = column(db, "select victim_id from watchlist_matches where supplier = 'Orlop Marine'")[0]
    found = set()
    for words, required in commands_with_a_clearance(get_command(build_app())):
        given = {"file": tmp_path / "list.csv", "name": "vendors", "id": victim}
        arguments = [given.get(parameter.name, "norvale") for parameter in required]
        for clearance in ("amber", "green"):
            ran = cli(*words, *arguments, "--clearance", clearance)
            shown = {word for word in markers(ran.out + ran.err) if not word.startswith(GROUP_MARKER)}
            assert clearance == "amber" or not shown, words
            found |= shown
    assert {"zqxtitle", "zqxsable"} <= found

    assert drain(store).sent > len(CHANNEL_TYPES)
    assert markers(" ".join(request.body.decode() for request in loopback.requests)) == set()

    load(store, PUBLIC_SOURCE, [claim("Zqxgroupsupplier")])
    events = [event for job in ("resolve", "preview_resolve") for event in run_job(store, job).all_events]
    # Dagster's graph names every source that is declared, so that name cannot be kept from it.
    assert len(events) > 20 and markers(repr(events)) <= {AMBER_SOURCE}


def test_each_clearance_has_the_alerts_that_its_own_records_give(store, cli):
    def alerts(clearance):
        found = cli("watchlist", "alerts", "vendors", "--clearance", clearance, "--json").json
        return {(alert["tlp"], alert["title"].partition(":")[0]) for alert in found if alert["kind"] != "digest"}

    told_to_all = {("clear", "Supplier Norvale Freight"), ("clear", "Possible match for Tessaro Mills")}
    assert alerts("green") == told_to_all | {("clear", "Supplier Quillon Dental")}
    assert alerts("amber") >= told_to_all | {
        ("amber", "Correction for Tessaro Mills"),
        ("amber", "Supplier Orlop Marine"),
    }
    assert ("clear", "Supplier Quillon Dental") not in alerts("amber")
