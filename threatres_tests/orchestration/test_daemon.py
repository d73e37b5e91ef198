"""The real daemon and the UI's API. It is one test, because starting them takes longer than all that it checks."""

import csv
import json
import re
import time
from pathlib import Path

from threatres.collect.rules.periods import months
from threatres.store.database import value
from threatres.workspace import Workspace
from threatres_tests.loopback import Reply
from threatres_tests.orchestration.mirrors import START, TODAY, mirror_catalogues
from threatres_tests.orchestration.ui import running_ui
from threatres_tests.web.client import serving, text_of

EXAMPLE = Path(__file__).parents[2] / "examples/incidents_by_month.py"
SETTINGS = """
timeout_seconds = 2
schedule = "0 0 29 2 *"
[executor]
sensor_seconds = 1
[channels.operations]
type = "slack"
url_env = "OPS_URL"
[sources.partner]
tlp = "clear"
columns = { name = "Victim", reported = "Date" }
"""
REFUSING, HANGING, HALF_FAILING = "hibp", "cyberwatch", "ransomlook"
MONTHS = list(months(START.date(), TODAY.date()))
# Each source's colour in Dagster, and its cause.
FAULTS = {
    REFUSING: ("amber", "HTTP 403"),
    HANGING: ("red", "Timeout"),
    HALF_FAILING: ("amber", f"{MONTHS[1]:%Y-%m} failed"),
}


def test_faulty_sources_a_dropped_file_and_an_own_asset(workspace, db, loopback, configure, monkeypatch):
    monkeypatch.setenv("OPS_URL", f"{loopback.url}/ops")
    loopback.route("/ops", b"ok")
    mirror_catalogues(loopback, configure, live=FAULTS, extra=SETTINGS)
    loopback.route(f"/{REFUSING}/", Reply(status=403))
    loopback.route(f"/{HANGING}/", lambda _: time.sleep(30) or b"")
    loopback.route(f"/{HALF_FAILING}/api/posts/{MONTHS[1]:%Y/%m}", Reply(status=500))
    newest = {"post_title": "Ulmora Foods", "group_name": "nightjar", "discovered": str(TODAY)}
    loopback.route(f"/{HALF_FAILING}/api/recent", [newest])
    workspace = Workspace()
    (inbox := workspace.settings.folder("inbox") / "partner").mkdir()
    (inbox / "old.csv").write_text("Victim,Date\nNorvale Freight,2019-03-01\n")

    with running_ui(workspace, "--with", EXAMPLE) as ui:
        # One resolve for both arrivals keeps the test short.
        with ui.pausing("resolve_after_new_data"):
            ui.launch("collect")
            ui.wait_until(lambda: len(ui.runs()) > 1 and ui.is_idle())
        ui.wait_until(lambda: ui.last_update("incidents_by_month") and ui.is_idle() and operations_messages(loopback))
        assert not ui.failed_ticks()
        assert_each_fault_is_told(ui, workspace, operations_messages(loopback))
        assert_partitions_are_true(ui)
        assert_all_was_resolved_and_checked(ui, db)

    with (workspace.settings.home / "reports/incidents_by_month.csv").open() as file:
        counts = {row["month"]: int(row["incidents"]) for row in csv.DictReader(file)}
    assert counts["2019-03"] == 1 and sum(counts.values()) == value(db, "select count(*) from events") > 1
    assert not re.findall(r".*(?:Warning:|WARNING).*", ui.log.read_text())


def operations_messages(loopback):
    bodies = [json.loads(request.body) for request in loopback.requests if request.path == "/ops"]
    return "\n".join(block["text"]["text"] for body in bodies for block in body["blocks"])


def assert_each_fault_is_told(ui, workspace, messages):
    with serving(workspace) as client:
        needs_attention = text_of(client.get("/sources")).split("Last success")[1]
    for source, (colour, cause) in FAULTS.items():
        shown, text, _ = ui.check(f"raw/{source}", "health")
        assert shown == colour and cause in text, text
        assert re.search(rf"Failed: \w+ {source}\b.*{cause}", messages), messages
        assert re.search(rf"{workspace.registry.get(source).title} [^·]* · [^·]*{cause}", needs_attention), (
            needs_attention
        )
    assert "Recovered" not in messages
    assert ui.check("raw/partner", "health")[0] == "green"


def assert_partitions_are_true(ui):
    held_and_all = {REFUSING: (0, 1), HANGING: (0, 1), HALF_FAILING: (len(MONTHS) - 1, len(MONTHS)), "partner": (1, 1)}
    assert {
        source: tuple(ui.asset(f"raw/{source}")["partitionStats"].values()) for source in held_and_all
    } == held_and_all


def assert_all_was_resolved_and_checked(ui, db):
    assert [run["jobName"] for run in ui.runs() if run["status"] == "FAILURE"] == ["collect"]
    assert ui.last_update("event_clusters") < ui.last_update("incidents_by_month")
    assert value(db, "select count(*) from normalized") == value(db, "select count(*) from current_observations")
    (resolved,) = ui.asset("event_clusters")["assetMaterializations"]
    (run,) = [run for run in ui.runs() if run["runId"] == resolved["runId"]]
    assert {"key": "dagster/sensor_name", "value": "resolve_after_new_data"} in run["tags"]
    for name in ("collapse_ratio", "lineage", "no_threat_actor_infrastructure"):
        colour, text, run_id = ui.check("event_clusters", name)
        assert (colour, run_id) == ("green", run["runId"]), text
