"""The catalogues that need more than one plain request, and a whole default run against all of them."""

import json

import pytest

from threatres.collect.rules.periods import months
from threatres.store.database import column, value
from threatres_tests.incidents.catalogues import services
from threatres_tests.incidents.catalogues.services import DAY, TODAY
from threatres_tests.loopback import Reply
from threatres_tests.tables.files import as_csv, as_html

LAST_YEAR = TODAY.replace(year=TODAY.year - 1, month=1, day=1)


def stored(db, field="name"):
    return column(db, "select fields -> %s from current_observations order by 1", [field])


def test_a_default_run_meets_every_known_fault_and_exits_with_0(workspace, db, loopback, configure, cli):
    configure(services.serve_everything(loopback))
    ran = cli("run", "--json")
    assert (ran.code, ran.json["errors"], ran.json["published"]) == (0, [], True), ran.err

    status = cli("status", "--json")
    live = {name: health for name, health in status.json["sources"].items() if health["mode"] == "live"}
    troubled = {name: health["state"] for name, health in live.items() if health["state"] != "ok"}
    assert (status.code, troubled) == (0, {"comparitech": "degraded", "mt_doj": "blocked", "ransomfeed": "degraded"})
    assert sum(health["group"] == "incidents" for health in live.values()) == 18
    assert live["comparitech"]["missing_periods"] == ["2023-07", "2024-10"]
    assert live["comparitech"]["records"] == len(list(months(TODAY.replace(2018, 1, 1), TODAY))) - 2
    for warning in ("2024-10 failed", "100 of the 1,100 records", "export-data.php", "`threatres import mt_doj FILE`"):
        assert warning in ran.out + ran.err

    # Straight afterwards, only the claim feeds are due.
    loopback.requests.clear()
    assert cli("collect").code == 0
    assert sorted(path.split("/")[1] for path in loopback.paths()) == ["ransomfeed", "ransomlook", "ransomwatch"]

    loopback.requests.clear()
    assert cli("collect", "hibp", "mt_doj", "--force").code == 0
    assert {path.split("/")[1] for path in loopback.paths()} == {"hibp", "mt_doj"}


@pytest.mark.parametrize("starts_at_front_page", [False, True])
def test_hhs_gives_open_cases_daily_and_its_archive_weekly(poll, loopback, db, wait, import_file, starts_at_front_page):
    loopback.route("/", services.HhsPortal(starts_at_front_page=starts_at_front_page))
    loaded, _, health = poll("hhs_ocr")
    assert (loaded.errors, health.state, stored(db)) == ([], "ok", ["Norvale Health", "Quillon Clinic"])
    assert not poll("hhs_ocr").asked
    for days, periods in ((1, ["latest"]), (6, ["latest", "history"])):
        wait(days=days)
        assert [(result.period, result.outcome) for result in poll("hhs_ocr").loaded.periods] == [
            (period, "unchanged") for period in periods
        ]
    assert import_file("hhs_ocr", as_csv([services.HHS_HEADER, *services.HHS_OPEN, *services.HHS_ARCHIVE])).added == 0


@pytest.mark.parametrize(("failing_request", "cause"), [(1, "without the portal's form"), (2, "An error occurred")])
def test_an_hhs_error_page_with_status_200_is_a_failure(poll, loopback, failing_request, cause):
    loopback.route("/", *[services.HhsPortal()] * failing_request, b"<html><title>An error occurred</title></html>")
    assert cause in poll("hhs_ocr").loaded.errors[0]


def test_texas_keeps_only_what_its_page_shows_and_builds_up_history(poll, loopback, workspace, db, import_file):
    services.serve_texas(loopback, reports := [services.TEXAS_REPORT])
    assert poll("tx_ag").health.state == "ok"
    (fields,) = column(db, "select fields from observations")
    assert (fields["name"], fields["reported"], fields["residents"]) == ("Tarnwick Oil & Gas", str(TODAY), 566)
    assert fields["data_types"] == ["Government-issued ID number (e.g. passport, ID)", "Medical Information"]
    assert services.UNPUBLISHED.encode() not in workspace.archive.get(*workspace.archive.stored())

    page = [["Entity or Individual Name", "Date Published at OAG Website"], ["Tarnwick Oil & Gas", DAY]]
    whole_reply = json.dumps([{"statusCode": 200, "result": reports}])
    assert [import_file("tx_ag", saved).added for saved in (as_html(page), whole_reply)] == [0, 0]
    reports[0] = reports[0] | {"Id": "a49000000000002AAA"}
    assert poll("tx_ag", force=True).health.records == 2


def test_texas_reports_a_failure_inside_a_good_reply(poll, loopback):
    services.serve_texas(loopback, [])
    loopback.route("/datasecuritybreachreport/apexremote", [{"statusCode": 402, "type": "exception"}])
    assert "status 402" in poll("tx_ag").loaded.errors[0]


def test_indiana_follows_its_renamed_reports(poll, loopback, db, wait, import_file):
    old, new = f"Report-{LAST_YEAR.year}", f"Report-7_{TODAY.year}"
    services.serve_indiana(loopback, {"Report-2019": ["Too Old"], old: ["Ulmora Steel, Inc."], new: ["Norvale"]})
    assert (poll("in_ag", LAST_YEAR).health.state, stored(db)) == ("ok", ["Norvale", "Ulmora Steel, Inc."])

    wait(days=1)
    services.serve_indiana(loopback, {old: ["Ulmora Steel, Inc."], f"Report-8_{TODAY.year}": ["Belmora", "Norvale"]})
    loaded, asked, _ = poll("in_ag", LAST_YEAR)
    assert (loaded.added, [path.rpartition("/")[2] for path in asked]) == (1, ["", f"Report-8_{TODAY.year}.pdf"])

    extract = (
        f"Name of Company or Organization,Date of Notification,Date of Breach\nUlmoraSteelInc,6/13/{old[-4:]},3/19/2021"
    )
    assert (import_file("in_ag", extract).errors, len(stored(db))) == ([], 3)


def test_massachusetts_is_read_from_a_pdf_for_each_year(poll, loopback, db, wait):
    services.serve_massachusetts(loopback)
    assert poll("ma_ocabr", LAST_YEAR).health.state == "ok"
    assert stored(db, "source_id") == [f"{LAST_YEAR.year}-1413", f"{TODAY.year}-1413"]
    assert (stored(db)[0], stored(db, "data_types")[0]) == (
        "Belmora Bank",
        ["Social Security number", "Credit or debit card"],
    )
    wait(days=1)
    loopback.route("/doc/data-breach-report-", services.FORBIDDEN)
    loaded, asked, health = poll("ma_ocabr", LAST_YEAR)
    assert (loaded.errors, len(asked), health.state) == ([], 1, "blocked")
    assert "https://www.mass.gov/doc/data-breach-report-YYYY/download" in health.problems["blocked"]


def test_montana_says_when_its_page_has_only_the_first_rows(poll, loopback):
    header = ["BUSINESS NAME", "NOTIFICATION DOCUMENTS", "START OF BREACH", "END OF BREACH", "DATE REPORTED"]
    page = as_html([header, ["Norvale", "Letter", "02/03/2021", "02/05/2021", DAY]])
    loopback.route(
        "/", *(page + b'<script>t = {"defer_row_limit":%s}</script>' % limit for limit in (b"false", b"500"))
    )
    assert poll("mt_doj").health.problems == {}
    assert "only its first rows" in poll("mt_doj", force=True).health.problems["volume"]


def test_comparitech_fetches_only_the_months_that_changed(poll, loopback, wait):
    counts = {f"{month:%Y-%m}": 1 for month in months(LAST_YEAR, TODAY)}
    first, second, *_, last_month, this_month = counts
    services.serve_comparitech(loopback, counts)

    def asked_after(days):
        wait(days=days)
        asked = [path.rpartition("/")[2].removesuffix(".json") for path in poll("comparitech", LAST_YEAR).asked]
        # Early in a month, waiting makes the last one look as if it was fetched before its end.
        return [month for month in asked if month != last_month or not days]

    assert sorted(asked_after(0)) == [*counts, "manifest"]
    counts[second] = 2
    assert [asked_after(0), asked_after(1), asked_after(1)] == [
        [],
        ["manifest", this_month, second],
        ["manifest", this_month],
    ]
    assert first in asked_after(30)


def test_comparitech_loads_its_other_months_without_its_manifest_or_this_month(poll, loopback):
    counts = {f"{month:%Y-%m}": 1 for month in months(LAST_YEAR, TODAY)}
    services.serve_comparitech(loopback, counts, broken=[max(counts)])
    loopback.route("/data/incidents/observations/manifest", Reply(status=404))
    loaded, _, health = poll("comparitech", LAST_YEAR)
    assert ([error[:7] for error in loaded.errors], health.records) == ([max(counts)], len(counts) - 1)
    assert "index failed" in health.problems["periods"]


def test_ransomfeeds_export_fills_what_its_api_cannot_give(poll, loopback, db, import_file):
    claims = services.ransomfeed_claims(1100)
    services.serve_ransomfeed(loopback, [claim | {"country": "IT"} for claim in claims])
    health = poll("ransomfeed").health
    assert (health.state, health.records) == ("degraded", 1000)
    assert "100 of the 1,100 records" in health.problems["periods"]

    rows = [[claim["id"], "h", claim["victim"], claim["gang"], claim["date"], "g", ""] for claim in claims]
    export = as_csv([["id", "hash", "victim", "gang", "date", "guid", "descr"], *rows], "utf-8-sig", delimiter="^")
    assert import_file("ransomfeed", export).added == 100
    assert (poll("ransomfeed").health.state, len(stored(db))) == ("ok", 1100)
    assert value(db, "select count(*) from current_observations where fields ? 'country'") == 1000


@pytest.mark.parametrize(("contact", "is_live"), [("https://example.org", False), ("Ops (ops@example.org)", True)])
def test_the_sec_needs_an_email_address(configure, contact, is_live):
    assert bool(configure(f'[collect]\ncontact = "{contact}"').registry.get("sec_8k").endpoint) is is_live
