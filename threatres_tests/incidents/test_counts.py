import csv
import io
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from threatres.exports.editions.service import create_edition
from threatres.incidents.counts.model import CountBy
from threatres.model.markings import Tlp
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import csv_rows
from threatres_tests.threats.helpers import feed, stix
from threatres_tests.web.client import text_of


def total_behind(client, link):
    return client.get(f"/api/v1/events?{link.attributes['href'].partition('?')[2]}").json()["total"]


def test_every_figure_equals_the_search_that_it_links_to(client, workspace, incidents):
    filings = [{"name": "Halvira Foods (via Quillon Hosting)", "occurred": "2022-01-20"}]
    load(workspace, "filings", filings, kind="notice")
    resolve(workspace)
    for by in [*(f"by={grouping}" for grouping in CountBy), "by=month&by=actor", "by=quarter&country=CZ"]:
        links = LexborHTMLParser(client.get(f"/counts?{by}").text).css("td a")
        assert links and [int(link.text()) for link in links] == [total_behind(client, link) for link in links], by
    for by in ("month", "year"):
        bars = LexborHTMLParser(client.get(f"/?by={by}").text).css("[data-chart] a")
        drawn = [int(bar.attributes["aria-label"].split()[-2]) for bar in bars]
        assert sum(drawn) >= 5 and drawn == [total_behind(client, bar) for bar in bars]


def test_the_command_the_api_and_the_sheet_agree_and_time_the_filings(cli, client, db, workspace, incidents):
    counted = cli("count", "--by", "year", "--json").json
    assert counted == client.api("/count", by="year")
    assert [(row["group"]["year"], row["incidents"]) for row in counted["rows"]] == [
        *(("2022", 1), ("2023", 1), ("2024", 2), ("2025", 1))
    ]
    total = counted["total"]
    assert (total["incidents"], total["victims"], total["claims"]) == (5, 4, 4)
    assert (total["confirmed_later"], total["confirmed_later_percent"], total["median_days_to_filing"]) == (1, 25, 3)
    rows = list(csv.DictReader(io.StringIO(client.get("/api/v1/count?by=year&format=csv").text.lstrip("\ufeff"))))
    assert [row["incidents"] for row in rows] == ["1", "1", "2", "1"] and "trend" in rows[0]["about_this_file"]
    assert "only one of year" in cli("count", "--by", "year", "--by", "month").err

    create_edition(db, "first")
    load(workspace, "leakindex", [claim("Latecomer Mills")])
    resolve(workspace)
    assert cli("count", "--by", "year", "--edition", "first", "--json").json == counted | {"edition": "first"}
    assert "1 (20.0%)" in cli("count").out


def test_a_breach_at_a_vendor_can_count_once(cli, workspace):
    filings = [claim(f"{name} (via Quillon Hosting)") for name in ("Halvira Foods", "Belmora Steel")]
    load(workspace, "filings", filings, kind="notice")
    resolve(workspace)
    totals = [cli("count", *flag, "--json").json["total"]["incidents"] for flag in ((), ["--vendor-once"])]
    assert totals == [2, 1]


def test_a_filter_says_what_it_could_not_judge_everywhere(cli, client, workspace, incidents):
    sentence = "1 more incident meets the rest of the search and has no known sector, so it was left out."
    wanted = {"actor": "nightjar", "sector": "Transportation"}
    assert sentence in text_of(client.get("/search", params=wanted))
    assert (
        sentence in client.api("/events", **wanted)["caveats"] and sentence in client.api("/count", **wanted)["caveats"]
    )
    assert sentence in cli("search", "--actor", "nightjar", "--sector", "Transportation").out
    assert sentence in csv_rows(workspace, **{name: (text,) for name, text in wanted.items()})[0]["about_this_file"]
    march = client.api("/events", since="2022-03-01", until="2022-03-31")
    assert march["total"] == 0 and "only a year or a month" in march["caveats"][0]
    assert client.api("/events", since="2022-03-01", until="2023-01-31")["total"] == 1


def test_a_group_is_counted_with_its_aliases_and_an_edition_keeps_them(cli, db, workspace, incidents):
    def counted(*options):
        rows = cli("count", "--by", "actor", "--json", *options).json["rows"]
        return {row["group"]["actor"]: row["incidents"] for row in rows}

    create_edition(db, "before")
    feed(
        workspace, "feed", stix("Nightjar", "Coldfinch", type="malware", description="It is ransomware."), tlp=Tlp.CLEAR
    )
    create_edition(db, "after")
    assert counted() == {"coldfinch": 4, None: 1}
    assert cli("search", "--actor", "coldfinch", "--json").json["total"] == 4
    for clearance in ("red", "green"):
        assert counted("--edition", "after", "--clearance", clearance) == counted()
        assert counted("--edition", "before", "--clearance", clearance) == {"coldfinch": 2, "nightjar": 2, None: 1}
    assert "Coldfinch" in cli("count", "--by", "actor").out


def test_a_bad_parameter_is_named_once_in_plain_words(client):
    page = client.get("/counts?by=year&since=xx").text
    assert "Since: write it as YYYY-MM-DD" in page and page.lower().count("since: ") == 1
    assert "By: Input should be" in client.get("/counts?by=bogus").text


def test_an_upgraded_store_times_its_filings_before_it_is_resolved_again(cli, db, incidents):
    counted = cli("count", "--json").json
    migration = (Path(__file__).parents[2] / "sql" / "042_days_to_filing.sql").read_text()
    db.execute("update events set days_to_filing = null")
    assert cli("count", "--json").json != counted
    db.execute(migration[migration.index("update events") :])
    assert cli("count", "--json").json == counted
