"""A record can have a higher TLP marking than its source."""

import csv
import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from threatres.alerts.service.watchlists import set_channels
from threatres.channels.service.outbox import drain
from threatres.collect.store.scorecard import scorecard
from threatres.exports.editions.service import create_edition
from threatres.exports.formats.markings import TLP_2_IDS
from threatres.incidents.store.details import show
from threatres.incidents.store.overview import incident_sources
from threatres.model.access import Forbidden, owner_at
from threatres.model.decisions import Decider
from threatres.model.markings import Tlp
from threatres.review.service.decide import merge, unmerge
from threatres.review.service.ties import untie
from threatres.review.store.review_queue import history, queue
from threatres.store.clearance import reading_as
from threatres.store.database import column
from threatres_tests.alerts.scenario import NEW, changes, days_ago, filing
from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import text_of


def secret(**fields):
    return claim("Norvale Freight Zqx", days_ago(1), "zqxowl", **{"domain": "norvale.io", "tlp": "red"} | fields)


@pytest.fixture
def outputs(scenario, cli, tmp_path):
    """What each command gives at a clearance, in lower case."""
    sheet, page = tmp_path / "list.csv", tmp_path / "report.html"
    sheet.write_text("name,domain\nNorvale Freight,norvale.io\n")

    def at(clearance):
        commands = {
            "matches": ("watchlist", "matches", "suppliers"),
            "alerts": ("watchlist", "alerts", "suppliers"),
            "screen": ("screen", sheet),
            "search": ("search", "norvale"),
            "report": ("report", "suppliers", "-o", page),
        }
        shown = {name: cli(*words, "--clearance", clearance, "--json").out.lower() for name, words in commands.items()}
        return shown | {"page": page.read_text().lower()}

    return at


def leaking(shown):
    return [name for name, text in shown.items() if "zqx" in text]


@pytest.mark.parametrize("written", ["red", "TLP:RED", "members only"])
def test_only_a_cleared_channel_is_told_and_the_others_hear_that_they_missed_it(scenario, channels, received, written):
    scenario.workspace = channels(
        amber=("webhook", 'clearance = "amber"'), red=("webhook", 'clearance = "red"'), unstated="webhook"
    )
    set_channels(scenario.workspace, "suppliers", ["amber", "red", "unstated"])
    scenario.run()
    assert changes(scenario.after("index", secret(tlp=written), claim("Quillon Press", days_ago(1)))) == [NEW, NEW]
    drain(scenario.workspace)
    assert sorted(body["tlp"] for body in received("red")) == ["clear", "red"]
    assert [body["tlp"] for body in received("amber")] == ["clear"]
    assert [body["type"] for body in received("unstated")] == ["incident", "withheld"]
    assert "zqx" not in json.dumps([received("amber"), received("unstated")]).lower()
    assert [match.supplier for match in scenario.matches(Tlp.AMBER)] == ["Quillon Press"]


@pytest.mark.parametrize("has_restricted_source", [False, True])
def test_a_supplier_stays_a_hit_through_its_other_records(scenario, outputs, has_restricted_source):
    scenario.after("registry", filing("Norvale Freight", domain="norvale.io", reported=days_ago(2), occurred=""))
    if has_restricted_source:
        scenario.after("tipoff", claim("Norvale Freight", days_ago(1), domain="norvale.io"), tlp=Tlp.RED)
    scenario.after("index", secret())
    amber, red = outputs("amber"), outputs("red")
    assert leaking(amber) == []
    assert json.loads(amber["screen"])["hit"] == 1 and "norvale freight" in amber["matches"]
    assert {"search", "page"} <= set(leaking(red))
    for name in ("screen", "report"):
        assert (json.loads(amber[name])["tlp"], json.loads(red[name])["tlp"]) == ("clear", "red")


def test_a_record_of_a_hidden_source_hides_nothing_more_by_its_own_marking(scenario, outputs):
    scenario.after("registry", filing("Norvale Freight", domain="norvale.io"))
    scenario.after("tipoff", secret(), tlp=Tlp.AMBER)
    green = outputs("green")
    assert (leaking(green), json.loads(green["search"])["total"]) == ([], 1)
    assert leaking(outputs("amber")) == []


def test_a_source_with_a_hidden_record_still_counts_for_a_screening(scenario, cli, tmp_path):
    (sheet := tmp_path / "list.csv").write_text("name\nHalden School\n")

    def screened():
        return cli("screen", sheet, "--clearance", "amber", "--json").json | {"screened_at": None}

    scenario.after("index", claim("Quillon Press", days_ago(1)), tlp=Tlp.AMBER)
    before = screened()
    assert (before["clear"], before["tlp"]) == (1, "amber")
    scenario.after("index", secret(), tlp=Tlp.AMBER)
    scenario.after("tipoff", secret())
    assert screened() == before
    with reading_as(scenario.db, owner_at(Tlp.AMBER)):
        assert {"index", "tipoff"} & set(incident_sources(scenario.db)) == {"index"}


def test_a_hidden_record_does_not_date_its_source(scenario, cli, tmp_path):
    (sheet := tmp_path / "list.csv").write_text("name\nHalden School\n")
    scenario.after("archive", claim("Quillon Press", "2021-05-04"), secret(), is_file=True)
    amber, red = (cli("screen", sheet, "--clearance", level, "--json").json for level in ("amber", "red"))
    assert (amber["stale_sources"]["archive"], "archive" in red["current_sources"]) == ("2021-05-04", True)
    with reading_as(scenario.db, owner_at(Tlp.AMBER)):
        assert column(scenario.db, "select last_seen from sightings where source = 'archive'") == [None]
        assert "archive" not in [score.source for score in scorecard(scenario.db)]


@pytest.mark.parametrize("marked", [{"tlp": Tlp.AMBER}, {}], ids=["by its source", "by itself"])
@pytest.mark.parametrize("listed", ["Zqxalias Polymers,", "Unrelated Name,zqxnorvale.com"])
def test_a_hidden_record_gives_a_supplier_no_other_name(scenario, marked, listed):
    scenario.watch(f"name,domain\n{listed}\n")
    scenario.after("index", claim("Halden Plastics", days_ago(9)))
    other_names = {"alias": "Zqxalias Polymers", "domain": "zqxnorvale.com"} | ({} if marked else {"tlp": "amber"})
    scenario.after("tipoff", claim("Halden Plastics", days_ago(2), **other_names), **marked)
    assert [match.status for match in scenario.matches(Tlp.AMBER)] == ["hit"]
    assert scenario.matches(Tlp.GREEN) == scenario.alerts(Tlp.GREEN) == []


def test_a_match_through_a_marked_name_has_that_marking_and_leaves_the_weaker_match(scenario):
    scenario.watch("name\nHalden Plastics Group Europe\n")
    scenario.after("index", claim("Halden Plastics", days_ago(9), country="US", domain="halden.us"))
    (before,) = scenario.matches(Tlp.GREEN)
    elsewhere = {"alias": "Halden Plastics", "country": "DE", "domain": "hpge.de"}
    scenario.after("tipoff", claim("Halden Plastics Group Europe", days_ago(900), **elsewhere), tlp=Tlp.AMBER)
    assert [match.reason for match in scenario.matches(Tlp.GREEN)] == [before.reason]
    assert column(scenario.db, "select tlp::text from watchlist_matches where reason ~ 'another name of'") == ["amber"]


def test_the_pages_show_the_visible_incidents_of_a_supplier_with_a_hidden_record(scenario, client):
    scenario.after("registry", filing("Norvale Freight", occurred=days_ago(9), reported=days_ago(2), affected=900))
    scenario.after("index", claim("Norvale Freight", days_ago(8), "greyowl"))
    scenario.after("mirror", claim("Norvale Freight", days_ago(8), "greyowl"))
    scenario.after("tipoff", claim("Norvale Freight", days_ago(700), "zqxowl", tlp="red"))
    client.become("viewer", "amber")
    page = client.get("/watchlists/suppliers/suppliers/norvalefreight")
    assert all(words in text_of(page) for words in ("1 incident of its own", "claimed by Greyowl", "900"))
    card = LexborHTMLParser(client.get("/").text).css(".briefs a")
    assert [link.text() for link in card] == ["Norvale Freight"]
    links = {link.attributes["href"] for link in (*card, *LexborHTMLParser(page.text).css("a[href^='/id/']"))}
    assert {client.get(link, follow_redirects=True).status_code for link in links} == {200}


def test_merging_an_organisation_with_a_hidden_record_is_refused_with_the_cause(scenario):
    scenario.after("index", claim("Norvale Freight", days_ago(8)), claim("Quillon Press", days_ago(8)))
    scenario.after("tipoff", claim("Norvale Freight", days_ago(8)), tlp=Tlp.RED)
    victims = column(scenario.db, "select id from entities where type = 'victim' and title ~ 'Norvale|Quillon'")
    with reading_as(scenario.db, owner_at(Tlp.AMBER)), pytest.raises(Forbidden, match="all of its records"):
        merge(scenario.db, victims, Decider("ada"))


def test_a_hidden_record_does_not_spell_a_group_for_others(scenario, cli):
    hidden = [claim(name, days_ago(1), "DuskOWL", tlp="red") for name in ("Halden School", "Tarn Foundry")]
    scenario.after("index", claim("Quillon Press", days_ago(1), "Duskowl"), *hidden)
    (event,) = cli("search", "quillon", "--clearance", "amber", "--json").json["results"]
    assert event["actor_name"] == "Duskowl"


def test_an_edition_hides_it_too(scenario, cli, tmp_path):
    scenario.after("index", secret())
    create_edition(scenario.db, "first")
    for clearance in ("red", "amber"):
        cli("export", "--edition", "first", "--clearance", clearance, "-o", tmp_path / "out.json")
        assert ("zqx" in (tmp_path / "out.json").read_text().lower()) == (clearance == "red")


def test_raising_a_records_marking_does_not_call_its_alert_void(scenario):
    scenario.after("index", secret(key="one", tlp="clear"))
    scenario.after("index", secret(key="one"))
    assert scenario.matches(Tlp.AMBER) == []
    assert [alert.kind for alert in scenario.alerts(Tlp.AMBER)] == ["incident"]


def test_only_a_visible_record_ties_a_customer_to_its_vendor(scenario):
    through = "It was hit through its payroll vendor, {}, last winter."
    scenario.after(
        "registry",
        filing("Halden School", description=through.format("Quillon Press")),
        filing("Halden School", reported="2024-03-21", description=through.format("Tessaro Mills"), tlp="red"),
    )
    assert {match.supplier for match in scenario.matches()} == {"Quillon Press", "Tessaro Mills"}
    assert {match.supplier for match in scenario.matches(Tlp.AMBER)} == {"Quillon Press"}


@pytest.mark.parametrize("options", [(), ("--shareable",)])
def test_an_export_gives_the_records_marking_to_all_of_its_victims_incidents(scenario, cli, tmp_path, options):
    earlier = filing("Norvale Freight", domain="norvale.io", reported="2019-03-01", occurred="")
    scenario.after("registry", earlier, filing("Quillon Press"))
    scenario.after("index", secret())
    assert json.loads(cli("export", "-o", tmp_path / "out.csv", "--json", *options).out)["tlp"] == "red"
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        markings = [("Norvale" in row["victim"], row["tlp"]) for row in csv.DictReader(file)]
    assert (markings.count((True, "red")), set(markings)) == (2, {(True, "red"), (False, "clear")})


def test_every_stix_object_that_tells_of_the_record_has_its_marking(scenario, cli, tmp_path):
    scenario.after("index", secret(), claim("Quillon Press", days_ago(1)))
    cli("export", "--format", "stix", "-o", tmp_path / "out.json")
    objects = json.loads((tmp_path / "out.json").read_text())["objects"]
    markings = {found["type"]: found["object_marking_refs"] for found in objects if "zqx" in json.dumps(found).lower()}
    assert markings == {kind: [TLP_2_IDS[Tlp.RED]] for kind in ("identity", "incident", "intrusion-set")}
    assert [TLP_2_IDS[Tlp.CLEAR]] in [found.get("object_marking_refs") for found in objects]


def test_search_and_show_give_the_records_marking(scenario, cli):
    scenario.after("index", secret())
    (event,) = json.loads(cli("search", "norvale", "--json").out)["results"]
    shown = [json.loads(cli("show", event[key], "--json").out)["tlp"] for key in ("id", "victim_id")]
    assert [event["tlp"], *shown] == ["red"] * 3


def test_the_totals_count_what_each_reader_may_see(scenario, cli):
    scenario.after("index", secret(key="one"), claim("Quillon Press", days_ago(1)))
    scenario.after("index", secret(key="one", description="Revised."))
    scenario.after("tipoff", claim("Tessaro Mills", days_ago(1)), tlp=Tlp.AMBER)
    totals = [cli("stats", "--clearance", level, "--json").json for level in ("green", "amber", "red")]
    for name in ("observations_total", "victims_total"):
        assert [found[name] - totals[0][name] for found in totals] == [0, 1, 2]


def test_a_raised_marking_hides_at_once_and_in_editions(scenario, cli, tmp_path):
    scenario.after("index", secret(key="one", tlp="clear"))
    create_edition(scenario.db, "first")
    load(scenario.workspace, "index", [secret(key="one")])
    for options in ((), ("--edition", "first")):
        for clearance in ("red", "amber"):
            summary = cli("export", *options, "--clearance", clearance, "-o", tmp_path / "out.json", "--json").json
            is_shown = "zqx" in (tmp_path / "out.json").read_text().lower()
            assert (is_shown, summary["tlp"]) == ((True, "red") if clearance == "red" else (False, "clear"))


def test_no_vendor_is_named_or_inferred_from_a_record_that_is_hidden(scenario, cli, tmp_path):
    def filings(names, occurred, vendor="", **fields):
        return [filing(name, occurred=occurred, vendor=vendor, **fields) for name in names]

    words = ("Alder", "Brisk", "Corvo", "Dunmow", "Ember", "Fallow", "Garrow", "Hythe", "Inver", "Jessop")
    scenario.after(
        "registry",
        *filings(["Halden School", "Tarn Foundry"], "2024-02-06", "Zqxsoft", tlp="red"),
        *filings([f"{word} Dental" for word in words], "2024-02-06"),
        *filings(["Brindle Weavers"], "2023-11-07", "Ledgerwisp"),
        *filings(["Harrowgate Mills", "Kestrel Marine"], "2023-11-07", "Ledgerwisp Zqx Payroll", tlp="red"),
        filing("Zqxsoft", occurred="2024-02-06", tlp="red"),
    )
    listed = {level: cli("vendors", "list", "--clearance", level, "--json").out.lower() for level in ("amber", "red")}
    assert "zqxsoft" in listed["red"] and "ledgerwisp" in listed["amber"] and "zqx" not in listed["amber"]
    cli("export", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert {row["tlp"] for row in csv.DictReader(file) if "zqx" in str(row).lower()} == {"red"}


def test_a_hidden_record_bears_out_no_vendor_for_a_public_one(scenario, cli):
    def vendors(level):
        return {
            found["vendor"]: found for found in cli("vendors", "list", "--clearance", level, "--json").json["results"]
        }

    words = ("Alder", "Brisk", "Corvo", "Dunmow", "Ember", "Fallow", "Garrow", "Hythe", "Inver", "Jessop")
    scenario.after(
        "registry",
        filing("Halden School (Quillonix)", occurred="2023-11-02"),
        filing("Brindle Weavers", occurred="2024-02-06", vendor="Datevend"),
        *(filing(f"{word} Dental", occurred="2024-02-06") for word in words),
    )
    before = vendors("green")
    hidden = [
        filing("Tarn Foundry", occurred="2023-11-02", vendor="Quillonix"),
        filing("Kestrel Marine", occurred="2024-02-06", vendor="Datevend"),
    ]
    load(scenario.workspace, "tipoff", hidden, "notice", tlp=Tlp.AMBER)
    scenario.run()
    assert vendors("green") == before and list(before) == ["Datevend"]
    assert vendors("amber").keys() == {"Datevend", "Quillonix"}


def test_a_near_miss_quotes_no_hidden_record_or_decision(scenario):
    def shown(level):
        with reading_as(scenario.db, owner_at(Tlp(level))):
            ids = column(scenario.db, "select id from entities where title ~ 'Corvane'")
            return repr([*(show(scenario.db, id) for id in ids), queue(scenario.db)])

    domains = {"Corvane Dental": "zqxcorvane.com", "Corvane Dental Partners": "zqxpartners.com"}
    for source, name in zip(("index", "mirror"), domains, strict=True):
        scenario.after(source, claim(name, days_ago(20), "greyowl"))
    hidden = [
        filing(name, domain=domains[name], occurred="", reported=f"{year}-03-01")
        for year, name in enumerate(domains, 2015)
    ]
    load(scenario.workspace, "tipoff", hidden, "notice", tlp=Tlp.AMBER)
    resolve(scenario.workspace, accept=True)
    assert "domains disagree: zqx" in shown("amber")
    assert "kept apart" in shown("green") and "zqx" not in shown("green")

    victims = column(scenario.db, "select id from entities where type = 'victim' and title ~ 'Corvane'")
    unmerge(scenario.db, victims, Decider("ada", "zqx told us"))
    resolve(scenario.workspace, accept=True)
    assert "zqx told us" in shown("amber") and "zqx" not in shown("green")


def test_untying_what_a_hidden_record_may_state_is_hidden(scenario):
    scenario.after("index", claim("Brantow Logistics", days_ago(20)), claim("Kelmira Foods", days_ago(30)))
    scenario.after("tipoff", claim("Brantow Logistics, a subsidiary of Kelmira Foods", days_ago(20)), tlp=Tlp.AMBER)
    victims = column(scenario.db, "select id from entities where type = 'victim' and title ~ '^(Brantow|Kelmira)'")
    untie(scenario.db, *victims, Decider("ada", "sold"))
    for level, reasons in ((Tlp.AMBER, ["sold"]), (Tlp.GREEN, [])):
        with reading_as(scenario.db, owner_at(level)):
            assert [decision.reason for decision in history(scenario.db)] == reasons
