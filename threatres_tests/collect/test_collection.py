"""Live collection from loopback: history, gaps and resuming."""

from datetime import UTC, datetime, timedelta

import pytest

from threatres.collect.rules import periods
from threatres.model.errors import Refusal
from threatres_tests.incidents.catalogues.replies import GRID
from threatres_tests.loopback import Reply

NOW = datetime.now(UTC)
MONTHS = list(periods.months((NOW - timedelta(days=220)).date(), NOW.date()))
PATHS = [f"/api/posts/{month:%Y/%m}" for month in MONTHS]


def posts(*numbers):
    return [{"post_title": f"Firm {n}", "group_name": "nightjar", "discovered": f"{NOW:%F}"} for n in numbers]


def test_a_429_in_month_5_resumes_at_month_5(poll, loopback):
    loopback.route("/api/recent", posts(1))
    loopback.route("/api/posts/", [])
    loopback.route(PATHS[4], Reply(status=429), [])
    loaded, asked, health = poll("ransomlook")
    assert ("429" in loaded.errors[0], asked[1:]) == (True, PATHS[:5])
    assert health.missing_periods == [f"{month:%Y-%m}" for month in MONTHS[4:]]
    loaded, asked, health = poll("ransomlook")
    assert (loaded.errors, asked[1:], health.state) == ([], PATHS[4:], "ok")


def test_a_gap_between_polls_is_filled_from_the_dated_api(poll, loopback):
    loopback.route("/api/recent", posts(1, 2), posts(2, 3), posts(6, 7))
    loopback.route("/api/posts/", posts(1, 2), Reply(status=503), posts(*range(1, 8)))
    assert [poll("ransomlook", MONTHS[-1])[1] for _ in range(2)] == [["/api/recent", PATHS[-1]], ["/api/recent"]]
    assert poll("ransomlook", MONTHS[-1])[2].missing_periods == [f"{NOW:%Y-%m}"]
    health = poll("ransomlook", MONTHS[-1])[2]
    assert (health.records, health.missing_periods) == (7, [])
    assert poll("ransomlook", MONTHS[-1])[1] == ["/api/recent"]


def test_without_a_dated_api_a_gap_is_filled_from_the_history(poll, loopback):
    loopback.route("/offset/500", posts(1), posts(3))
    loopback.route("/offset/1000", posts(1), posts(1, 2, 3))
    poll("ransomfeed")
    assert poll("ransomfeed")[2].records == 3


def test_sec_is_asked_by_dates_and_only_with_a_contact(poll, loopback, configure):
    assert configure("").registry.get("sec_8k").endpoint is None
    loopback.route("/LATEST/search-index", {"hits": {"total": {"value": 0}, "hits": []}})
    loaded, asked, _ = poll("sec_8k", MONTHS[-1], 'contact = "ops@example.org"')
    assert (loaded.errors, len(asked)) == ([], 2)
    assert f"enddt={NOW:%F}" in asked[0] and "ops@example.org" in loopback.requests[0].headers["User-Agent"]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("or_doj", GRID.encode()),
        ("ca_ag", b"Organization Name,Date(s) of Breach  (if known),Reported Date\nNorvale,n/a,12/31/2021\n"),
        ("de_ag", [{"company_name": "Norvale", "date_of_breach": "2021-05-06", "date_of_notice": "2021-12-07"}]),
        ("vcdb", [{"incident_id": "a", "victim": {"victim_id": "Norvale"}}]),
    ],
    ids=["or_doj", "ca_ag", "de_ag", "vcdb"],
)
def test_a_whole_list_takes_one_request(poll, loopback, name, reply):
    loopback.route("/", reply)
    loaded, asked, _ = poll(name)
    assert (loaded.errors, loaded.added, len(asked)) == ([], 1, 1)
    assert len(poll(name)[1]) == 0


def test_offline_asks_for_nothing(poll, loopback):
    with pytest.raises(Refusal, match="collection is off"):
        poll("hibp", more="offline = true")
    assert not loopback.requests
