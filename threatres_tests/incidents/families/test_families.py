"""Who is in a family, from lists, records and decisions, and what each interface says of it."""

import json
from datetime import date

import pytest

from threatres.incidents.families.store.details import family_of_victim
from threatres.model.access import owner_at
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.model.groups import ORGANISATIONS
from threatres.model.ids import record_id
from threatres.model.markings import Tlp
from threatres.operations.service.redaction import redact
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.review.service import decide, ties
from threatres.screening.service.screen import screen
from threatres.store.clearance import reading_as
from threatres.store.database import value
from threatres_tests.builders import claim, load, load_listings, resolve_with_ties

ANN = Decider("ann")
LAST_YEAR = date.today().year - 1


def tied(relation, name, key="", since="", until=""):
    return StatedTie(Relation(relation), name, key, since, until)


GROUP = {
    "norvale": Listing(
        "Norvale Data Freight", websites=["ndf.com"], ties=[tied("subsidiary", "Quillo Labs", "quillo")]
    ),
    "quillo": Listing(
        "Quillo Labs", websites=["quillolabs.com"], ties=[tied("parent", "Norvale Data Freight", "norvale")]
    ),
    "tessaro": Listing("Tessaro", ties=[tied("parent", "Norvale Data Freight", "norvale", "2016")]),
}


def fill(workspace, names, listings=GROUP, source="ror"):
    load(workspace, "tracker", [claim(name) if isinstance(name, str) else name for name in names])
    load_listings(workspace, source, listings)
    resolve_with_ties(workspace)


def victim(db, name):
    query = """select entity_id from members m join normalized n on n.seq = m.observation
        where entity_type = 'victim' and name = %s"""
    return value(db, query, [name])


def family(db, name):
    """What each relative with an incident is to the victim, without the source."""
    members = family_of_victim(db, victim(db, name))
    return {member.name: member.relation.partition(", according")[0] for member in members if member.events}


def screened(workspace, *suppliers):
    return screen(workspace, "\n".join(["Supplier", *suppliers]).encode()).results


def test_a_family_has_parents_subsidiaries_and_their_siblings(workspace, db):
    fill(workspace, ["Norvale Data Freight Holdings", "quillolabs.com", "Tessaro GmbH", "Tessaro Bakery"])
    assert family(db, "quillolabs.com") == {
        "Norvale Data Freight Holdings": "its parent",
        "Tessaro GmbH": "a subsidiary of Norvale Data Freight since 2016, its parent",
    }
    assert family(db, "Norvale Data Freight Holdings") == {
        "quillolabs.com": "its subsidiary",
        "Tessaro GmbH": "its subsidiary since 2016",
    }
    assert family(db, "Tessaro Bakery") == {}
    assert not audit_lineage(workspace).violations


def test_a_supplier_that_no_catalogue_names_reaches_its_family(workspace):
    renamed = Listing("Quillo Labs", ties=[tied("former_name", "Wicket Software", until=f"{LAST_YEAR}-06-30")])
    load_listings(workspace, "sec_names", {"1": renamed})
    load_listings(
        workspace, "datenanfragen", {"1": Listing("Quillo Labs Ireland Ltd", ties=[tied("brand", "Zipwick")])}
    )
    fill(workspace, ["Quillo Labs"])
    suppliers = ["Wicket Software Inc", "Zipwick", "NDF", "ndf.com", "Tessaro", "Tessaro Services USA", "Harrowgate"]
    *found, stranger = screened(workspace, *suppliers)
    assert [result.other_events[0].reason.partition(", according")[0] for result in found] == [
        f"its later name since {LAST_YEAR}-06-30",
        "its owner or operator",
        "its subsidiary",
        "its subsidiary",
        "a subsidiary of Norvale Data Freight, its parent since 2016",
        "if it is Tessaro, a subsidiary of Norvale Data Freight, its parent since 2016",
    ]
    assert {(result.status, result.events, len(result.other_event_ids)) for result in found} == {("possible", 0, 1)}
    assert stranger.status == "clear"


def test_initials_match_a_name_where_a_list_ties_them_by_a_domain(workspace):
    institute = Listing("Tarnwick Institute of Surveying", websites=["tis.edu"], sector="Education")
    unconfirmed = Listing("Wicket Bay Orchards", acronyms=["WBO"], websites=["wicketbay.com"])
    fill(workspace, ["NDF", institute.name, unconfirmed.name], GROUP | {"tis": institute, "wbo": unconfirmed})
    spelled_out, initials, unknown = screened(workspace, "Norvale Data Freight", "TIS", "WBO")
    assert "the same organisation, listed as Norvale Data Freight" in spelled_out.reason
    assert "perhaps the same organisation, listed as Tarnwick Institute of Surveying" in initials.reason
    assert not unknown.other_events


def test_a_brand_leads_to_the_family_unless_it_is_an_everyday_word(workspace):
    brands = [tied("brand", name) for name in ("Zipwick Mail", "Zipwick Chat", "Orion")]
    fill(workspace, ["Zipwick", "Orion"], {"1": Listing("Harrowgate", ties=brands)}, "datenanfragen")
    exact, longer, partnership = screened(workspace, "Harrowgate", "HARROWGATE DRUG CORP", "Harrowgate Harris LLP")
    assert [other.reason.rpartition(": ")[2] for other in exact.other_events] == ['"Zipwick"']
    assert longer.other_events[0].reason.startswith("if it is Harrowgate, its brand")
    assert partnership.status == "clear"


def test_the_first_word_of_a_listed_name_leads_to_its_family(workspace, cli):
    renamed = Listing("Quillo Health", ties=[tied("former_name", "Zipwick", until=str(LAST_YEAR))])
    everyday = Listing("Orion Health", ties=[tied("subsidiary", "Zipwick")])
    fill(workspace, ["Zipwick"], {"1": renamed, "2": everyday})
    short, other_arm, stranger = screened(workspace, "Quillo", "Quillo Insurance Co", "Orion")
    assert "if it is Quillo Health, its former name" in short.reason and other_arm.status == "possible"
    assert stranger.status == "clear"
    assert "Zipwick" in cli("search", "Quillo", "--family").out


def test_the_same_initials_for_another_name_are_not_the_listed_organisation(workspace, db):
    panel = Listing("Wicket Quay Zoning Panel", websites=["wqzp.gov"], ties=[tied("parent", "Norvale")])
    fill(workspace, ["Norvale", "WQZP", "Western Quarry Zinc Producers"], {"1": panel})
    assert list(family(db, "Norvale")) == ["WQZP"]
    decide.merge(db, [victim(db, "WQZP"), victim(db, "Western Quarry Zinc Producers")], ANN)
    resolve_with_ties(workspace)
    assert family(db, "Norvale") == {}


def test_a_name_counts_only_within_its_dates(workspace, db):
    listings = {
        "1": Listing("Norvale", named_since="2004-01-01", ties=[tied("former_name", "Tarnwick", "", "1995", "2004")]),
        "2": Listing("Quillo", ties=[tied("former_name", "Tessaro", "", "2010", "2023")]),
        "3": Listing("Tessaro", named_since="2023-01-01", ties=[tied("former_name", "Wicket", "", "2020", "2023")]),
        "4": Listing("Harrowgate", ties=[tied("former_name", "Zipwick", "", "2010", "2023")]),
    }
    fill(workspace, ["Norvale", "Tarnwick", "Quillo", "Tessaro", "Harrowgate", "Zipwick"], listings, "sec_names")
    assert family(db, "Harrowgate") == {"Zipwick": "its former name until 2023"}
    # One name was given up long ago, and another filer has taken the other.
    assert [family(db, name) for name in ("Norvale", "Tarnwick", "Quillo", "Tessaro")] == [{}] * 4


@pytest.mark.parametrize(
    ("listed", "record"),
    [
        (Listing("Quillo", country="DE"), claim("Quillo", country="BR")),
        (Listing("Quillo", region="OR"), claim("Quillo", region="TX")),
        (Listing("Quillo", websites=["quillo-labs.com"]), claim("Quillo", domain="quillobakery.com")),
        (Listing("Community Hospital", region="OR"), claim("Community Hospital")),
        (Listing("State of Quillo", websites=["quillo.gov"]), claim("Tarnwick Town", domain="tarnwick.quillo.gov")),
    ],
)
def test_a_namesake_or_a_tenant_is_not_the_listed_organisation(workspace, db, listed, record):
    fill(workspace, ["Norvale", record], {"1": listed._replace(ties=[tied("parent", "Norvale")])})
    assert family(db, "Norvale") == family(db, record["name"]) == {}


def test_a_family_stops_at_a_sale_a_joint_venture_and_a_very_large_parent(workspace, db):
    agencies = [tied("subsidiary", f"Agency {letter}{number}") for letter in "ABCD" for number in range(8)]
    listings = {
        "1": Listing("Quillo", ties=[tied("parent", "Norvale", until="2019"), tied("subsidiary", "Zipwick")]),
        "2": Listing("Tessaro", ties=[tied("parent", "Norvale"), tied("subsidiary", "Zipwick")]),
        "3": Listing("Wicket Republic", ties=[tied("subsidiary", "Quillo"), tied("subsidiary", "Tarnwick"), *agencies]),
    }
    fill(workspace, ["Quillo", "Norvale", "Tessaro", "Zipwick", "Tarnwick"], listings)
    assert family(db, "Quillo") == {"Norvale": "its parent until 2019", "Zipwick": "its subsidiary"}


def test_only_new_observations_are_read_and_only_current_ones_count(workspace, db):
    fill(workspace, ["Norvale Data Freight", "Tessaro"])
    load(workspace, "tracker", [claim("Zipwick, a subsidiary of Tessaro")])
    load_listings(workspace, "ror", {"tessaro": Listing("Tessaro")})
    figures = resolve_group(workspace, ORGANISATIONS).figures
    assert (figures["listings_processed"], figures["ties_created"]) == (1, 1)
    assert resolve_group(workspace, ORGANISATIONS).figures["listings_processed"] == 0
    assert not resolve_with_ties(workspace).held_because
    (member,) = family_of_victim(db, victim(db, "Tessaro"))
    assert (member.relation, member.ties[0].source) == ("its subsidiary, according to a record in tracker", "tracker")


def test_a_reader_follows_no_tie_that_is_hidden(configure, workspace, db):
    workspace = configure('[sources.ror]\ntlp = "amber"')
    fill(workspace, ["Norvale Data Freight", "Tessaro"])
    assert family(db, "Tessaro")
    with reading_as(db, owner_at(Tlp.GREEN)):
        assert family_of_victim(db, victim(db, "Tessaro")) == []
    assert screen(workspace, b"Supplier\nQuillo Labs").summary.tlp is Tlp.AMBER
    assert screened(workspace.for_reader(owner_at(Tlp.GREEN)), "Quillo Labs")[0].status == "clear"


def test_a_redaction_takes_a_name_out_of_the_ties(workspace, db, cli, tmp_path):
    rows = [{"slug": "quillo", "name": "Quillo", "runs": ["Ann Vale Consulting"]}]
    (file := tmp_path / "quillo.json").write_text(json.dumps(rows[0]))
    assert cli("import", "datenanfragen", file).code == 0
    resolve_group(workspace, ORGANISATIONS)
    assert value(db, "select right_name from ties") == "Ann Vale Consulting"
    redact(workspace, record_id("datenanfragen", "quillo"), ["tie_name"], ANN)
    assert not value(db, "select count(*) from ties")
    resolve_group(workspace, ORGANISATIONS)
    assert value(db, "select name from listings") == "Quillo"
    assert not value(db, "select count(*) from ties t where t::text ilike '%vale%'")


def test_a_person_ties_unties_and_undoes(workspace, db):
    fill(workspace, ["Norvale Data Freight", "Tessaro", "Zipwick"])
    norvale, tessaro, zipwick = (victim(db, name) for name in ("Norvale Data Freight", "Tessaro", "Zipwick"))
    decide.unmerge(db, [tessaro, zipwick], ANN)
    ties.tie(db, tessaro, Relation.SUBSIDIARY, f"https://threatres.example/victims/{zipwick}", ANN, since="2020-05")
    assert family(db, "Zipwick") == {
        "Tessaro": "its parent since 2020-05",
        "Norvale Data Freight": "the parent of Tessaro since 2016, its parent since 2020-05",
    }
    assert value(db, "select count(*) from decisions_in_force where verdict = 'different'") == 1

    untied = ties.untie(db, norvale, tessaro, ANN)
    assert (family(db, "Norvale Data Freight"), list(family(db, "Zipwick"))) == ({}, ["Tessaro"])
    assert not screened(workspace, "Norvale Data Freight")[0].other_events
    decide.undo(db, untied.id, ANN)
    assert len(family(db, "Norvale Data Freight")) == 2

    ties.untie(db, zipwick, tessaro, ANN)
    assert family(db, "Zipwick") == {}


@pytest.mark.parametrize(
    ("other", "dates", "cause"),
    [
        ("", {}, "give the other organisation's"),
        ("Community Health", {}, "many organisations"),
        ("Wicket", {"since": "May 2020"}, "not a date"),
        ("Wicket", {"since": "2020-13"}, "not a date"),
        ("Wicket", {"since": "2021", "until": "2020-12"}, "ends"),
    ],
)
def test_a_tie_that_could_mean_nothing_is_refused(workspace, db, other, dates, cause):
    fill(workspace, ["Tessaro"])
    with pytest.raises(Refusal, match=cause):
        ties.tie(db, victim(db, "Tessaro"), Relation.PARENT, other, ANN, **dates)


def test_a_tie_by_command_is_shown_and_travels_in_a_file(workspace, db, cli, tmp_path, new_database, monkeypatch):
    fill(workspace, ["Zipwick", "Tessaro", "Norvale Data Freight"])
    assert (
        cli("tie", victim(db, "Zipwick"), "parent", "Wicket Holdings", "--since", "2021", "--author", "ann").code == 0
    )
    assert "its parent since 2021, according to a decision by ann" in cli("show", victim(db, "Zipwick")).out
    assert "Incidents in its family" in cli("show", victim(db, "Tessaro")).out
    assert cli("decisions", "export", "-o", file := tmp_path / "decisions.json").code == 0

    monkeypatch.setenv("THREATRES_DATABASE_URL", new_database())
    fill(other := type(workspace)(), ["Zipwick"])
    assert cli("decisions", "import", file).code == 0
    assert "its subsidiary since 2021, according to a decision by ann" in screened(other, "Wicket")[0].reason


def test_the_page_and_the_api_show_and_change_a_family(workspace, db, client):
    fill(workspace, ["Norvale Data Freight", "Tessaro", "Zipwick"])
    norvale, tessaro, zipwick = (victim(db, name) for name in ("Norvale Data Freight", "Tessaro", "Zipwick"))
    assert "Family timeline" in client.get(f"/victims/{tessaro}").text
    assert client.post("/api/v1/untie", json={"victim": tessaro, "other": norvale}).status_code == 201
    assert "Family timeline" not in client.get(f"/victims/{tessaro}").text
    tie = {"victim": tessaro, "relation": "brand", "other": zipwick}
    assert client.post("/api/v1/tie", json=tie).status_code == 201
    (member,) = client.get(f"/api/v1/victims/{zipwick}").json()["family"]
    assert (member["victim_id"], member["ties"][0]["relation"], len(member["events"])) == (tessaro, "brand_owner", 1)


def test_the_parent_in_a_sheet_leads_to_its_other_names(workspace):
    fill(workspace, ["ndf.com"])
    (result,) = screen(workspace, b"Supplier,Parent\nZipwick - ACH,Norvale Data Freight").results
    assert result.other_events[0].reason == 'its parent, according to the sheet: "ndf.com"'


def test_a_search_widens_to_the_family_when_asked(workspace, cli, client):
    fill(workspace, ["Norvale Data Freight", claim("Tessaro", country="DE"), "Zipwick"])

    def found(**query):
        results = client.get("/api/v1/events", params=query).json()["results"]
        return [(hit["victim"], hit["family_tie"] and hit["family_tie"].partition(", according")[0]) for hit in results]

    own, subsidiary = ("Norvale Data Freight", None), ("Tessaro", "its subsidiary since 2016")
    assert found(q="Norvale") == found(q="Norvale", family=False) == [own]
    assert found(q="Norvale", family=True) == [own, subsidiary]
    assert found(q="Norvale", family=True, country="DE") == [subsidiary]
    # No catalogue names this one.
    assert found(q="quillolabs.com", family=True)[0] == ("Norvale Data Freight", "its parent")
    assert "Family: its subsidiary since 2016" in client.get("/search?q=Norvale&family=true").text
    assert "its parent since 2016" in cli("search", "Tessaro", "--family").out
    assert "Tessaro" in client.get("/api/v1/export?format=csv&q=Norvale&family=true").text


def test_a_list_fills_in_the_country_and_sector_that_no_record_states(configure, workspace, db):
    def inferred():
        query = """select title, country, sector from events e join entities v on v.id = e.victim_id
            where inferred <> '{}'"""
        return {title: (country, sector) for title, country, sector in db.execute(query)}

    namesakes = ["Zipwick", claim("Wicket Bay", country="BR"), claim("Orlop Yard", domain="orlopyard.com")]
    listed = ["tis.edu", "Quillo Labs", "City of Marlowe", claim("Tessaro Clinic", sector="Finance")]
    fill(workspace, [*namesakes, *listed], {"0": Listing("Norvale")})
    assert inferred() == {}
    names = ("Quillo Labs", "Zipwick", "Wicket Bay", "Orlop Yard", "Tessaro Clinic")
    listings = {name: Listing(name, country="DE", sector="Healthcare") for name in names}
    listings["tis"] = Listing("Tarnwick Institute", websites=["tis.edu"], country="US", sector="Education")
    listings["town"] = Listing("City of Marlowe", country="US", region="OH", sector="Government")
    load_listings(workspace, "ror", listings)
    resolve_with_ties(workspace)
    assert inferred() == {
        "tis.edu": ("US", "Education"),
        "Quillo Labs": ("DE", "Healthcare"),
        "City of Marlowe": (None, "Government"),
        "Tessaro Clinic": ("DE", "Finance"),
    }
    resolve_with_ties(configure('[sources.ror]\ntlp = "amber"'))
    assert inferred() == {}
