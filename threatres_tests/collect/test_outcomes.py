"""What becomes of each period: unchanged lists, old periods that fail, and services that refuse programs."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from threatres.collect.client import FetchFailed, SourceClient
from threatres.collect.rules import periods
from threatres.collect.service.collect import collect
from threatres.collect.service.health import period_outcomes, status
from threatres.collect.settings import CollectSettings
from threatres.sources.declaration import Endpoint
from threatres.store.database import value
from threatres.workspace import Workspace
from threatres_tests.loopback import Reply

NOW = datetime.now(UTC)
MONTHS = list(periods.months((NOW - timedelta(days=220)).date(), NOW.date()))
PATHS = [f"/api/posts/{month:%Y/%m}" for month in MONTHS]
POSTS = [{"post_title": "Norvale", "group_name": "nightjar", "discovered": f"{NOW:%F}"}]


def outcomes(loaded):
    return {period.period: period.outcome for period in loaded.periods}


@pytest.fixture
def ransomlook(loopback):
    loopback.route("/api/recent", POSTS)
    loopback.route("/api/posts/", [])
    return loopback


def test_an_old_month_that_fails_is_a_warning_with_back_off(poll, ransomlook, wait, db):
    bad = f"{MONTHS[1]:%Y-%m}"
    ransomlook.route(PATHS[1], Reply(status=500), Reply(status=500), POSTS)
    loaded, asked, health = poll("ransomlook")
    assert (loaded.errors, loaded.outcome, asked[1:], health.missing_periods) == ([], "warning", PATHS, [bad])
    assert (health.state, health.coverage.state, list(health.problems)) == ("degraded", "current", ["periods"])
    assert f"{bad} failed: 127.0.0.1 answered HTTP 500" in health.problems["periods"]
    assert period_outcomes(db, "ransomlook")[bad] == next(period for period in loaded.periods if period.period == bad)

    loaded, asked, _ = poll("ransomlook")
    assert (asked, outcomes(loaded)) == (["/api/recent"], {"latest": "unchanged", bad: "warning"})
    requests_for_it = []
    for hours in (1, 1, 3):
        wait(hours=hours)
        requests_for_it.append(poll("ransomlook").asked.count(PATHS[1]))
    assert requests_for_it == [1, 0, 1]
    assert (period_outcomes(db, "ransomlook")[bad].records, poll("ransomlook").health.state) == (1, "ok")


def test_a_service_that_fails_every_month_is_left_alone_and_fails_the_run(poll, ransomlook):
    ransomlook.route("/api/posts/", Reply(status=503))
    loaded, asked, _ = poll("ransomlook")
    assert (loaded.outcome, asked[1:]) == ("failed", PATHS[:3])
    assert "3 periods in a row" in loaded.errors[0]


def test_a_good_old_month_does_not_make_a_dead_source_fresh(poll, ransomlook, wait, db):
    poll("ransomlook", MONTHS[-1])
    wait(days=2)
    configured = Workspace()
    loaded = collect(configured, configured.registry.get("ransomlook"), MONTHS[0], MONTHS[0], lambda _: None)
    assert (loaded.outcome, status(configured, db).sources["ransomlook"].state) == ("ok", "stale")


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(b"<html>Forbidden</html>", 403),
        Reply(b"<!DOCTYPE html><html><head><title>Just a moment...</title></head></html>"),
        Reply(status=503, headers={"cf-mitigated": "challenge"}),
    ],
    ids=["403", "challenge page", "challenge header"],
)
def test_a_refusal_is_blocked_and_retried_rarely(poll, loopback, wait, refusal):
    loopback.route("/", refusal, refusal, POSTS)
    loaded, asked, health = poll("ransomwatch")
    assert (loaded.errors, loaded.outcome, len(asked), health.state) == ([], "blocked", 1, "blocked")
    assert "`threatres import ransomwatch FILE`" in health.problems["blocked"]
    assert "Mozilla" not in loopback.requests[0].headers["User-Agent"]
    seen = []
    for hours in (23, 1, 48, 24):
        wait(hours=hours)
        loaded, asked, health = poll("ransomwatch")
        seen.append((len(asked), loaded.outcome))
    assert seen == [(0, "blocked"), (1, "blocked"), (0, "blocked"), (1, "ok")]
    assert health.state == "ok"


def test_force_waits_for_no_back_off(poll, loopback):
    loopback.route("/", Reply(status=403), POSTS)
    poll("ransomwatch")
    assert poll("ransomwatch", force=True).loaded.outcome == "ok"


def test_a_source_that_worked_and_stays_blocked_is_stale_until_a_file_stands_in(poll, loopback, wait, import_file):
    loopback.route("/", POSTS, Reply(status=403))
    poll("ransomwatch")
    assert poll("ransomwatch").health.coverage.state == "current"
    wait(days=3)
    health = poll("ransomwatch").health
    assert (health.state, health.coverage.state) == ("blocked", "stale")
    import_file("ransomwatch", f"post_title,group_name,discovered\nQuillon,nightjar,{NOW - timedelta(days=2):%F}")
    assert poll("ransomwatch").health.coverage.state == "current"


def test_a_refused_key_is_a_failure(poll, loopback, monkeypatch):
    monkeypatch.setenv("FEED_KEY", "invented")
    loopback.route("/", Reply(status=403))
    own = f'url = "{loopback.url}/feed"\nheaders_env = {{ X-Key = "FEED_KEY" }}\ncolumns = {{ name = "victim" }}'
    assert poll("feed", own=own).loaded.outcome == "failed"


@pytest.mark.parametrize(
    ("validator", "condition", "version"),
    [("ETag", "If-None-Match", 'W/"1"'), ("Last-Modified", "If-Modified-Since", "Wed, 01 May 2024 10:00:00 GMT")],
)
def test_an_unchanged_list_is_not_sent_again(poll, loopback, workspace, db, wait, validator, condition, version):
    def answer(request):
        return (
            Reply(status=304) if request.headers.get(condition) == version else Reply(POSTS, 200, {validator: version})
        )

    loopback.route("/", answer)
    assert poll("ransomwatch").loaded.outcome == "ok"
    for _ in range(2):
        wait(days=2)
        loaded, _, health = poll("ransomwatch")
        assert loopback.requests[0].headers[condition] == version
        assert (loaded.outcome, loaded.records, health.state) == ("unchanged", 1, "ok")

    # A payload that is lost from the archive is asked for whole.
    (payload,) = workspace.archive.stored()
    workspace.archive.path(payload).unlink()
    poll("ransomwatch")
    assert workspace.archive.stored() == {payload}
    assert value(db, "select times_seen from sightings") == 4


def test_a_list_that_goes_back_to_an_earlier_state_has_changed(poll, loopback):
    first, second = ([{"post_title": "Norvale", "group_name": "n", "description": text}] for text in "ab")
    loopback.route("/api/recent", first, second, first, first)
    loopback.route("/api/posts/", [])
    assert [outcomes(poll("ransomlook", MONTHS[-1]).loaded)["latest"] for _ in range(4)] == [*["ok"] * 3, "unchanged"]


def test_a_slow_export_gets_its_time_unless_the_settings_say_otherwise(loopback):
    loopback.route("/", lambda _: time.sleep(0.3) or b"[]")
    endpoint = Endpoint(loopback.url, ("127.0.0.1",), 0, timeout_seconds=5)
    assert SourceClient(endpoint, CollectSettings(), ()).get(loopback.url) == b"[]"
    for declared, settings in ((0.05, {}), (5, {"timeout_seconds": 0.05})):
        client = SourceClient(replace(endpoint, timeout_seconds=declared), CollectSettings(attempts=1, **settings), ())
        with pytest.raises(FetchFailed, match="Timeout"):
            client.get(loopback.url)
