from dataclasses import replace
from hashlib import sha256
from itertools import product

import pytest

from threatres.incidents.service import parts, resolver
from threatres.orchestration.graph import build_definitions
from threatres.resolution.rules.gate import ResultChange, suspicion
from threatres.resolution.settings import GateSettings
from threatres.review.service import decide
from threatres.review.service.applying import apply
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.orchestration.jobs import run_job
from threatres_tests.threats.helpers import ANALYST, entity_of

pytestmark = pytest.mark.usefixtures("incident_assets_only")

TREES = ["Alder", "Birch", "Cedar", "Hazel", "Larch", "Maple", "Rowan", "Willow"]
NAMES = [f"{tree}{place} Freight" for tree, place in product(TREES, ["brook", "stone", "haven"])]
NARROW = "[resolve]\nname_window_days = 5"


def fill(workspace, names=NAMES):
    for source, day in {"a": "2024-03-01", "b": "2024-03-21"}.items():
        load(workspace, source, [claim(name, day) for name in names])
    assert not resolve(workspace).held_because


def events(db):
    return value(db, "select count(*) from events")


def everything(db):
    tables = column(db, "select tablename from pg_tables where schemaname = 'threatres'")
    return {table: column(db, f"select (t.*)::text from {table} t order by 1") for table in tables}


@pytest.mark.parametrize(
    ("changes", "suspect"),
    [
        ({}, False),
        ({"events_after": 400}, True),
        ({"events_after": 600}, True),
        ({"events_after": 400, "new_inputs": 100}, False),
        ({"reduction_after": 95}, True),
        ({"reduction_after": 95, "new_source": True}, False),
        ({"reduction_after": 95, "reduction_before": 94}, False),
        ({"events_after": 400, "upgraded": True}, False),
        ({"reduction_after": 95, "new_source": True, "upgraded": True}, True),
        ({"reduction_after": 95, "shared_records": 5}, False),
    ],
)
def test_what_is_suspect(changes, suspect):
    assert (
        bool(suspicion(ResultChange(1000, 500, 500, 0, False, 50, 50)._replace(**changes), GateSettings())) is suspect
    )


def test_a_jump_fails_the_check_and_waits_until_it_is_accepted(workspace, db, configure, cli):
    fill(workspace)
    later = configure(NARROW)
    first = cli("resolve", "--json")
    assert (first.code, first.json["published"], first.json["checks"]["collapse_ratio"]["passed"]) == (1, False, False)
    assert "that made 24 events now make 48" in first.err
    assert "watchlist_alerts" not in first.json["assets"]
    assert resolve(later).held_because
    load(later, "a", [claim("Dusk Holdings")])
    assert "is waiting" in cli("resolve").err
    assert events(db) == 24
    assert cli("resolve", "--accept", "--json").json["published"]
    assert (events(db), resolve(later).held_because) == (49, None)


def test_a_ratio_out_of_bounds_is_held_until_the_job_releases_it(workspace, db, configure):
    fill(workspace)
    bounded = configure("[gate]\nmax_reduction_percent = 60")
    load(bounded, "a", [claim(name, "2024-03-02") for name in NAMES])
    held = run_job(bounded, "resolve")
    failed = [check for check in held.get_asset_check_evaluations() if not check.passed]
    assert [(check.check_name, "outside the bounds" in check.description) for check in failed] == [
        ("collapse_ratio", True)
    ]
    made = {event.asset_key.path[0]: event.materialization for event in held.get_asset_materialization_events()}
    assert made["event_clusters"].metadata["published"].value is False
    assert "watchlist_alerts" in made
    assert value(db, "select sum(records) from events") == 48
    assert run_job(bounded, "accept_held_result").success
    assert value(db, "select sum(records) from events") == 72


def test_a_first_run_a_new_source_and_a_decision_are_not_suspect(workspace, db, configure):
    bounded = configure("[gate]\nmax_reduction_percent = 10")
    fill(bounded)
    load(bounded, "c", [claim(name) for name in NAMES])
    assert not resolve(bounded).held_because
    load(workspace, "d", [claim(name, f"{year}-06-01") for name in NAMES[:2] for year in range(2010, 2020)])
    resolve(bounded, accept=True)
    # One merge of victims joins ten pairs of events.
    merged = decide.merge(db, [entity_of(db, "victim")[name] for name in NAMES[:2]], ANALYST)
    assert apply(configure(""), merged.scope) is None


def test_new_settings_wait_for_acceptance_however_little_they_regroup(workspace, db, configure):
    fill(workspace, NAMES[:1])
    assert not resolve(configure("[resolve]\nname_window_days = 25")).held_because
    assert (
        "the settings changed, which would regroup published records (event: 1 split)"
        in resolve(configure(NARROW)).held_because
    )
    assert events(db) == 1
    assert not resolve(configure("")).held_because


def test_status_and_every_page_say_that_a_result_is_held(workspace, configure, cli, client):
    fill(workspace, NAMES[:1])
    resolve(configure(NARROW))
    status = cli("status", "--json")
    assert status.code == 1 and "has been held since" in status.err and status.json["held"][0]["group"] == "incidents"
    client.become("viewer", "green")
    assert all("held for review" in client.get(path).text for path in ("/", "/watchlists"))
    resolve(configure(""))
    assert cli("status", "--json").json["held"] == [] and "held for review" not in client.get("/").text


def release_narrower_rules(monkeypatch):
    """Stands for a release whose rules part the two claims that `fill` makes on each name."""
    resolve = parts.resolve_proposals
    monkeypatch.setattr(resolver, "RULES_VERSION", resolver.RULES_VERSION + 1)
    monkeypatch.setattr(
        parts,
        "resolve_proposals",
        lambda proposals, rules, *rest: resolve(proposals, replace(rules, name_window_days=5), *rest),
    )


@pytest.mark.parametrize(
    ("settings", "logged_by_first_release"),
    [
        ("", None),
        ("", "(3, Rules(domain_window_days=90, name_window_days=30, disabled=()))"),
        (
            '[resolve]\nname_window_days = 25\ndisabled_rules = ["sequence", "coarse_date"]',
            "(3, Rules(domain_window_days=90, name_window_days=25, disabled=('coarse_date', 'sequence')))",
        ),
    ],
)
def test_new_rules_publish_unless_a_setting_changed_too(
    workspace, db, configure, monkeypatch, settings, logged_by_first_release
):
    fill(configure(settings))
    if logged_by_first_release:
        digest = sha256(logged_by_first_release.encode()).hexdigest()
        db.execute("update resolves set settings = null, rules = %s", [digest])
    release_narrower_rules(monkeypatch)
    assert resolve(configure("[resolve]\ndomain_window_days = 80")).held_because
    assert events(db) == 24
    restored = configure(settings)
    assert resolve(restored).figures["upgrade"] == "new rules regrouped published records (event: 24 split)"
    assert events(db) == 48
    assert "upgrade" not in resolve(restored).figures


def test_new_rules_are_held_outside_the_bounds(workspace, configure, monkeypatch):
    bounded = configure("[gate]\nmin_reduction_percent = 20")
    fill(bounded)
    release_narrower_rules(monkeypatch)
    assert "outside the bounds" in resolve(bounded).held_because


def test_a_dry_run_changes_nothing_and_shows_what_would(workspace, db, configure, cli):
    fill(workspace)
    load(workspace, "c", [claim(name, "2024-03-04") for name in NAMES[:3]])
    narrow, before = configure(NARROW), everything(db)
    preview = cli("resolve", "--dry-run", "--json").json["groups"]["incidents"]["types"]["event"]
    assert [preview[f"would_{verb}"] for verb in ("merge", "split", "add")] == [0, 24, 3]
    assert preview["by_source"]["b"] == {"before": 24, "after": 0}
    assert [sum(count[when] for count in preview["by_rule"].values()) for when in ("before", "after")] == [48, 6]
    assert sorted(pair["left"]["name"] for pair in preview["sample"]) == sorted(NAMES[:3])
    assert f"the weakest evidence, {preview['weakest_rule']}" in cli("resolve", "--dry-run").out
    (output,) = (e for e in run_job(narrow, "preview_resolve").all_events if e.is_successful_output)
    page = output.step_output_data.metadata["preview"].value
    assert "| event | 24 | 48 | 0 | 24 | 0 | 3 |" in page and f"`{NAMES[0]}` (" in page
    assert everything(db) == before
    resolve(narrow, accept=True)
    configure("")
    assert cli("resolve", "--dry-run", "--json").json["groups"]["incidents"]["types"]["event"]["would_merge"] == 24


def test_a_sharp_change_of_input_asks_for_the_sample_until_it_is_read(workspace, db, cli):
    fill(workspace)
    load(workspace, "a", [claim("Dusk Holdings")])
    assert not resolve(workspace).sample_due
    load(workspace, "c", [claim(name, day) for name in NAMES for day in ("2024-03-02", "2022-01-01")])
    ran = cli("resolve", "--json")
    check = ran.json["checks"]["event_clusters_sample"]
    assert (ran.code, ran.json["published"], check["passed"]) == (0, True, False)
    assert "most of all c (+48)" in check["description"]
    load(workspace, "a", [claim("Dawn Holdings")])
    assert resolve(workspace).sample_due
    resolve(workspace, accept=True)
    assert not resolve(workspace).sample_due


def test_the_weekly_audit_compares_with_a_whole_run_and_other_runs_do_not(workspace, db, cli):
    fill(workspace, NAMES[:2])
    assert "same_as_a_whole_run" not in cli("resolve", "--json").json["checks"]
    db.execute("delete from events")
    (check,) = run_job(workspace, "audit").get_asset_check_evaluations()
    assert (check.check_name, check.passed) == ("same_as_a_whole_run", False)
    assert "2 rows of events would change" in check.description
    assert not db.execute("select from events").fetchall()


def test_broken_lineage_fails_the_check_the_weekly_job_and_the_command(workspace, db, cli):
    fill(workspace, NAMES[:2])
    assert cli("resolve").code == 0
    db.execute("update entities set golden = golden || '{\"actor\": \"invented\"}' where type = 'event'")
    ran = cli("resolve", "--json")
    assert (ran.code, ran.json["checks"]["lineage"]["passed"]) == (1, False)
    assert "every golden value" in ran.err
    assert cli("audit", "--json").json["violations"] == 2
    schedule = build_definitions(workspace).resolve_schedule_def("weekly_audit")
    assert schedule.cron_schedule.split()[2:] == ["*", "*", "0"]
    assert not run_job(workspace, schedule.job_name).success
