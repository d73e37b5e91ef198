import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import inf

import pytest

from threatres.collect.model import SourceActivity
from threatres.collect.rules.coverage import staleness
from threatres.collect.rules.periods import LATEST
from threatres.collect.service import health
from threatres.collect.service.load import Loader
from threatres.collect.settings import HealthSettings
from threatres.collect.store.fetches import Fetch, payloads_of
from threatres.collect.store.scorecard import scorecard
from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.screening.service.coverage import coverage
from threatres.store.clearance import reading_as
from threatres_tests.builders import claim, load, resolve

NOW = datetime.now(UTC)


def posts(count=20, day=NOW, **changes):
    usual = {"group_name": "nightjar", "discovered": f"{day:%F}"}
    return [{"post_title": f"Firm {n}"} | usual | changes for n in range(count)]


@pytest.fixture
def reply(workspace, db):
    """Take rows as a reply from ransomwatch, and return its health."""

    def receive(rows, when=NOW):
        loader = Loader(workspace, db, workspace.registry.get("ransomwatch"), lambda _: None)
        loader.receive(json.dumps(rows).encode(), Fetch("ransomwatch", LATEST, "posts.json", as_of=when), "latest")
        return health.status(workspace, db).sources["ransomwatch"]

    return receive


@pytest.mark.parametrize(
    ("rows", "aspect", "problem"),
    [
        (posts(8), "volume", "8 records, where 20 are usual"),
        (posts(90), "volume", "90 records"),
        (posts(discovered="soon"), "fill", "only 0 of 20 records in posts.json have reported"),
        (posts(13) + posts(group_name="")[13:], "fill", "65% of records have actor, where 100% is usual"),
        (posts(sector="retail"), "fields", "sector"),
        (posts() + posts(5, post_title=""), "quarantine", "5 of 25 rows"),
        ([], "fetch", "an empty list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_aspect_fails_alone_and_recovers(reply, rows, aspect, problem):
    assert reply(posts()).state == "ok"
    degraded = reply(rows)
    assert (degraded.state, list(degraded.problems)) == ("degraded", [aspect])
    assert problem in degraded.problems[aspect]
    assert reply(posts(21)).problems == {}


def test_a_list_that_answers_but_has_frozen_is_stale(reply):
    assert "no new record since" in reply(posts(day=NOW - timedelta(days=90))).problems["freshness"]
    assert reply(posts()).state == "ok"


def test_a_catalogue_that_declares_no_fresh_days_goes_stale_without_new_records(workspace):
    quiet = SourceActivity("vcdb", as_of=NOW, last_reply=NOW, last_new_record=NOW - timedelta(days=91))
    vcdb = workspace.registry.get("vcdb")
    assert "no new record" in staleness(vcdb, quiet, NOW, HealthSettings())
    assert not staleness(replace(vcdb, fresh_days=inf), quiet, NOW, HealthSettings())


def test_status_fails_only_for_a_source_that_should_be_fresh(reply, workspace, configure, cli):
    reply(posts() + posts(1, post_title=""), when=NOW - timedelta(days=3))
    ran = cli("status", "--json")
    found = ran.json["sources"]["ransomwatch"]
    assert (ran.code, found["records"], found["quarantined"]) == (1, 20, 1)
    assert "ransomwatch is stale" in ran.err and "hhs_ocr" not in ran.json["stale"]
    configure("[collect]\noffline = true")
    assert cli("status").code == 0
    assert "no name" in cli("status", "ransomwatch").out


def test_a_store_that_only_imports_shows_real_coverage_and_needs_no_setting(import_file, configure, cli):
    assert "not collected yet" in cli("status").err
    import_file("ransomwatch", json.dumps(posts(day=datetime(2019, 5, 1)) + posts(day=datetime(2021, 2, 3))))
    import_file("ransomlook", json.dumps(posts()))
    for settings in ("", "[collect]\noffline = true"):
        configure(settings)
        ran = cli("status", "--json")
        old, recent, unused = (ran.json["sources"][name] for name in ("ransomwatch", "ransomlook", "hibp"))
        assert (ran.code, old["state"], recent["state"], unused["state"]) == (0, "history", "ok", "empty")
        assert [health["coverage"]["state"] for health in (old, recent, unused)] == ["history", "current", "none"]
        assert [old["coverage"][end][:10] for end in ("first_record", "newest_record")] == ["2019-05-01", "2021-02-03"]
    assert "history only  2019-05-01    2021-02-03" in cli("status").out
    configure("[collect]\noffline = true\n[sources.ransomwatch]\nfresh_days = 30")
    ran = cli("status")
    assert (ran.code, "ransomwatch is stale: no new record since 2021-02-03" in ran.err) == (1, True)


def test_a_refused_import_is_a_problem_until_a_later_import(import_file, reply, workspace, db, wait):
    import_file("ransomwatch", "Jo Example,secret\n1,2", name="wrong.csv")
    wait(hours=2)
    found = reply(posts())
    assert (found.state, list(found.problems)) == ("degraded", ["import"])
    assert found.problems["import"].startswith("wrong.csv was refused") and "Jo Example" not in found.problems["import"]
    assert health.status(workspace, db).problems_first[0][0] == "ransomwatch"
    import_file("ransomwatch", json.dumps(posts()))
    assert reply(posts()).state == "ok"


def test_a_polled_source_is_current_while_it_is_fresh(reply, workspace, db):
    frozen = NOW - timedelta(days=90)
    reply(posts(day=frozen))
    assert coverage(workspace, db, None).stale == {"ransomwatch": frozen.date()}
    reply(posts())
    assert coverage(workspace, db, None).current == {"ransomwatch": NOW.date()}


@pytest.mark.parametrize(("age", "current"), [(2, True), (9, False)])
def test_a_file_of_a_source_that_was_never_polled_is_current_for_a_week(workspace, db, tmp_path, age, current):
    (file := tmp_path / "posts.json").write_text(json.dumps(posts(day=NOW - timedelta(days=age))))
    Loader(workspace, db, workspace.registry.get("ransomwatch"), lambda _: None).import_files([file])
    assert bool(coverage(workspace, db, None).current) is current


def test_a_restricted_source_is_not_named_below_its_marking(workspace, db, configure):
    configured = configure('[sources.feed]\ncolumns = { name = "Victim" }')
    load(configured, "feed", [claim("Norvale")])
    resolve(configured)
    for clearance, shown in ((Tlp.GREEN, False), (Tlp.AMBER, True)):
        with reading_as(db, owner_at(clearance)):
            assert ("feed" in health.status(configured, db).sources) is shown
            assert bool(coverage(configured, db, None).credits) is bool(scorecard(db)) is shown


def test_the_scorecard(workspace, db):
    copied = claim("Norvale Freight", "2024-03-01T10:00:01")
    load(workspace, "ransomwatch", [copied, claim("Quillon Press", "2024-03-01"), claim("Tessel Mills")])
    load(workspace, "ransomfeed", [copied, claim("Quillon Press", "2024-03-05")])
    resolve(workspace)
    figures = ("events", "only_here", "first", "median_lead_days", "copied", "mostly_from")
    assert {score.source: [getattr(score, name) for name in figures] for score in scorecard(db)} == {
        "ransomwatch": [3, 1, 1, 2, 0, None],
        "ransomfeed": [2, 0, 0, -2, 1, "ransomwatch"],
    }


def test_a_replay_counts_records_as_the_first_reading_did(reply, workspace, db):
    reply(posts() + posts(3))
    loader = Loader(workspace, db, workspace.registry.get("ransomwatch"), lambda _: None)
    loader.replay(payloads_of(db, "ransomwatch"))
    assert (loader.loaded.records, loader.loaded.added) == (20, 0)
