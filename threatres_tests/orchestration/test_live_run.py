"""`threatres run`, against a loopback server that replays the formats and the faults."""

import json

import dagster as dg

from threatres.collect.rules.periods import months
from threatres.orchestration.instance import open_instance
from threatres.store.database import column, value
from threatres_tests.loopback import Reply
from threatres_tests.orchestration.mirrors import START, TODAY, mirror_catalogues

MONTHS = [f"/ransomlook/api/posts/{month:%Y/%m}" for month in months(START.date(), TODAY.date())]


def stored(db):
    return dict(db.execute("select source, count(*) from current_observations group by 1").fetchall())


def test_a_first_run_brings_in_the_history_and_a_second_adds_nothing(workspace, db, loopback, configure, cli):
    offered = mirror_catalogues(loopback, configure)
    first = cli("run", "--json")
    assert first.code == 0, first.err
    assert stored(db) == {source: len(rows) for source, rows in offered.items()}
    assert loopback.paths("/ransomlook/api/posts") == MONTHS
    assert first.json["events_created"] == first.json["events_total"] < first.json["observations_total"]
    for check in ("collapse_ratio", "lineage", "no_threat_actor_infrastructure"):
        assert first.json["checks"][check]["passed"]

    loopback.requests.clear()
    second = cli("run", "--json").json
    assert loopback.paths("/ransomlook") == ["/ransomlook/api/recent"]
    assert loopback.paths("/ransomfeed") == ["/ransomfeed/offset/500"]
    assert (second["observations_processed"], second["events_total"]) == (0, first.json["events_total"])
    with open_instance(workspace) as instance:
        assert [run.job_name for run in instance.get_runs()] == ["resolve", "collect"] * 2
        recorded = instance.get_latest_materialization_event(dg.AssetKey("event_clusters")).asset_materialization
        assert recorded.metadata["reduction_percent"].value == first.json["reduction_percent"]


def test_each_fault_fails_its_own_source_and_no_other(workspace, db, loopback, configure, cli, incident_assets_only):
    offered = mirror_catalogues(loopback, configure)
    loopback.route("/hibp/", b"[]")
    loopback.route("/cyberwatch/", b"<html><head><title>504 Gateway Time-out</title></head></html>")
    loopback.route("/wa_ag/", json.dumps(offered["wa_ag"]).encode()[:-40])
    loopback.route("/ransomware_live/v2/recent", Reply(status=429))
    post = {"group_name": "nightjar", "discovered": "the other day"}
    loopback.route(
        "/ransomwatch/", [*offered["ransomwatch"], post | {"post_title": " "}, post | {"post_title": "Ulmora"}]
    )
    ran = cli("run", "--json")
    assert ran.code == 1
    causes = {"cyberwatch": "HTML", "hibp": "empty list", "ransomware_live": "429", "wa_ag": "truncated"}
    failures = {error.split()[0]: error for error in ran.json["errors"] if " failed: " in error}
    assert failures.keys() == causes.keys()
    assert all(cause in failures[source] and failures[source] in ran.err for source, cause in causes.items())
    assert stored(db).keys() == ran.json["sources"].keys() == offered.keys() - causes.keys()
    assert column(db, "select reason from quarantine") == ["no name"]
    undated = value(db, "select fields from observations where fields ->> 'name' = 'Ulmora'")
    assert undated == {"name": "Ulmora", "actor": "nightjar"}
    assert ran.json["published"]
    error_page = value(db, "select payload from fetches where source = 'cyberwatch'")
    assert b"504" in workspace.archive.get(error_page)
