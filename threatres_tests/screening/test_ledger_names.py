"""Suppliers as ledgers type them. Every case is tried by look-ups and against the whole index, which must agree."""

from datetime import UTC, date, datetime

import pytest

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.search import search_events
from threatres.screening.model import read_supplier
from threatres.screening.rules.matching import why_unchecked
from threatres.screening.rules.readings import without_notes
from threatres.screening.service import spellings
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import screen
from threatres.store.database import snapshot
from threatres_tests.alerts.scenario import others
from threatres_tests.builders import claim, load, resolve

CATALOGUE = [
    *map(claim, ["Q Mobile Data Leak Dec-2021", "Brantow Permante", "tarnwick.edu", "Gessimar Bloomvale Hospital"]),
    *map(claim, ["Witchhova State University", "Witchova Lanes", "Witchova Bakery", "Witchova Tiles"]),
    claim("State Zarm Mutual Automobile Insurance Company"),
    *(claim(f"{first} Permanente") for first in ("Aldwick", "Corvane", "Dunmow")),
    claim("Kelmira Foundation Hospitals and The Zorvane Medical Group"),
    *map(claim, ["Norvale Freight Ltd", "Quillon", "Tessaro Mutual Insurance", "Wexcombe Diagnostics Laboratories"]),
    *map(claim, ["boehm-kaelte.de", "Grünwald Öfen", "Argomentis", "OOO Zvenimash", "RBX Paymorra", "Harris"]),
    *map(claim, ["KVX Financial", "Ostrander Hotels", "Summit Dental", "www.halcyonic...", "Orlop County", "AT&Z"]),
    *map(claim, ["J.R. Fenwarden Inc", "Ostrander Regal Inns", "Microsoft"]),
    *map(claim, ["M+A Brokers", "delaware.gov", "Orlop School Board (OH)", "Zivver-on Inc", "summit.co.uk"]),
    *map(claim, ["Vextol Obstetrics (Vextol)", "Drumlin & Company", "KVZ", "Harris International", "Tarn & Mill Bank"]),
    claim("Firma Oldercombe"),
    *map(claim, ["oskeldra.com \\ https://www.yarrowtide.com/", "wrenholt.com & summit.world"]),
    *map(claim, ["Ulvestad (Bramwick & Ferrolux)", "Ibbotsen Health System/J-K Tollgate Billing"]),
    claim("https://gofma.com/ First Marble Alliance Corp"),
    *map(claim, ["brixhollowmfg.com", "yelvertonfsinc.com", "theoxenfordkiln.com", "nwtvd.org", "jqvlaw.com"]),
    *map(claim, ["cullomwi.gov", "cityofstnevin-ny.gov", "tivertoncountyga.gov", "co.wemlow.mn.us", "nevada.gov"]),
    *map(claim, ["mason.k12.oh.us", "mairie-vauxelle.fr", "dornbyer.com", "porter.ru"]),
    *map(claim, ["Carter County", "Baxter County, Iowa"]),
    claim("Pellucom", domain="pellucom.is"),
    claim("Thornquist Valley Dialysis (TVD)", "2020-01-01"),
    claim("Thornquist Valley Dialysis", "2023-01-01", country="NZ", domain="kidneys.nz"),
    claim("Gallowglass Radio Instruments", domain="gri.com"),
    claim("ZQL"),
]
CASES = [
    ("State Zarm Insurance", "possible", "State Zarm Mutual Automobile Insurance Company"),
    ("Tarnwick University", "possible", "tarnwick.edu"),
    ("Gessimar", "possible", "Gessimar Bloomvale Hospital"),
    ("Witchova State University", "possible", "Witchhova State University"),
    ("Q-Mobile", "possible", "Q Mobile Data Leak Dec-2021"),
    ("Brantow Permanente", "possible", "Brantow Permante"),
    ("Kelmira Zorvane", "possible", "Kelmira Foundation Hospitals and The Zorvane Medical Group"),
    ("NORVALE FREIGHT #4471 - ACH (DO NOT USE)", "hit", "Norvale Freight Ltd"),
    ("ZZ NORVALE FREIGHT INC 0000418 REMIT TO", "hit", "Norvale Freight Ltd"),
    ("100233 - Norvale Freight", "hit", "Norvale Freight Ltd"),
    ("Marlowe Kiln / Norvale Freight", "hit", "Norvale Freight Ltd"),
    ("Marlowe Kiln (formerly Norvale Freight)", "hit", "Norvale Freight Ltd"),
    ("Marlowe Kiln dba Quillon", "hit", "Quillon"),
    ("Quillon, a Marlowe company", "hit", "Quillon"),
    ("Marlowe Kiln, a Quillon company", "possible", "Quillon"),
    ("Marlowe Kiln (Quillon)", "possible", "Quillon"),
    ("QUILLON.COM INC", "hit", "Quillon"),
    ("QUILLON LLC - PAYROLL TAXES", "hit", "Quillon"),
    ("FENWARDEN J R INC", "hit", "J.R. Fenwarden Inc"),
    ("MSFT *E0400", "hit", "Microsoft"),
    *(
        (typed, "hit", "Drumlin & Company")
        for typed in ("DRUMLIN & COMPANY/MN", "DRUMLIN & CO \\DE\\", "Drumlin & Co/ADR")
    ),
    ("Marlowe Kiln Inc/KVZ", "possible", "KVZ"),
    ("YT Works\tyarrowtide.com", "possible", "oskeldra.com"),
    ("Yarrowtide Ltd", "possible", "oskeldra.com"),
    ("SW Works\tsummit.world", "possible", "wrenholt.com & summit.world"),
    ("FERROLUX INC", "possible", "Ulvestad (Bramwick & Ferrolux)"),
    ("JK Tollgate Billing", "possible", "Ibbotsen Health System/J-K Tollgate Billing"),
    *((f"{address} KVX Financial", "hit", "KVX Financial") for address in ("M/s", "Messrs.", "Fa.")),
    *((f"Marlowe Kiln{joint}KVX Financial", "possible", "KVX Financial") for joint in (":", " FBO ", " on behalf of ")),
    ("Marlowe Kiln c/o Harris International", "possible", "Harris International"),
    ("Tarn u. Mill Bank", "hit", "Tarn & Mill Bank"),
    ("FIRST MARBLE ALLIANCE", "possible", "https://gofma.com First Marble Alliance Corp"),
    ("Firma Oldercombe", "hit", "Firma Oldercombe"),
    ("Marlowe Group / KVZ", "hit", "KVZ"),
    ("Norvale Freight, IN", "hit", "Norvale Freight Ltd"),
    ("Quillon U", "possible", "Quillon"),
    ("Zivver-On", "hit", "Zivver-on Inc"),
    ("Zivver Inc", "possible", "Zivver-on Inc"),
    ("Vextol AG", "hit", "Vextol Obstetrics (Vextol)"),
    ("Vextol Holdings", "possible", "Vextol Obstetrics (Vextol)"),
    ("Summit Companies", "possible", "summit.co.uk"),
    ("Ostrander Regal Inns Leeds", "possible", "Ostrander Regal Inns"),
    ("Quillon Scribeline", "possible", "Quillon"),
    ("Marlowe Quillon", "possible", "Quillon"),
    ("Paymorra", "possible", "RBX Paymorra"),
    ("Norvale Freight - Chicago", "possible", "Norvale Freight Ltd"),
    ("TESSARO MUT INS CO - LOCKBOX", "hit", "Tessaro Mutual Insurance"),
    ("NORVALE FRT SVCS", "possible", "Norvale Freight Ltd"),
    ("WEXCOMBE DIAGNOSTICS LABORATOR", "possible", "Wexcombe Diagnostics Laboratories"),
    ("WEXCMOBE DIAG LABS #12", "possible", "Wexcombe Diagnostics Laboratories"),
    ("KVX Insurance", "possible", "KVX Financial"),
    ("Ostrander Marina Leeds", "possible", "Ostrander Hotels"),
    ("AT&Z Mobility", "possible", "AT&Z"),
    ("Harris Systems", "possible", "Harris"),
    ("Böhm Kälte GmbH", "hit", "boehm-kaelte.de"),
    ("Gruenwald Oefen", "hit", "Grünwald Öfen"),
    ("JSC Argomentis", "hit", "Argomentis"),
    ("Zvenimash", "hit", "OOO Zvenimash"),
    ("GRI", "hit", "Gallowglass Radio Instruments"),
    ("Zephyr Quartz Labs\tzql.com", "hit", "ZQL"),
    ("Zephyr Quartz Labs\tzql.edu", "possible", "ZQL"),
    ("Pellucom\tpellucom.com", "hit", "Pellucom"),
    ("Pellucom\tpellucomgroup.co.uk", "hit", "Pellucom"),
    ("Brixhollow Manufacturing Co.", "possible", "brixhollowmfg.com"),
    ("Yelverton Freight Services", "possible", "yelvertonfsinc.com"),
    ("The Oxenford Kiln", "possible", "theoxenfordkiln.com"),
    ("North West Tarn Valley Dairies", "possible", "nwtvd.org"),
    ("Jessop, Quayle & Voss Law", "possible", "jqvlaw.com"),
    *((town, "possible", "cullomwi.gov") for town in ("Borough of Cullom", "CULLOM, CITY OF", "City of Cullom, WI")),
    ("City of St. Nevin", "possible", "cityofstnevin-ny.gov"),
    ("Tiverton County, Georgia", "possible", "tivertoncountyga.gov"),
    ("County of Wemlow", "possible", "co.wemlow.mn.us"),
    ("Mason City School District 7", "possible", "mason.k12.oh.us"),
    ("Ville de Vauxelle", "possible", "mairie-vauxelle.fr"),
    *((name, None, None) for name in ("City of Cullom, Texas", "Cullom School District", "Town of Mason")),
    *((name, None, None) for name in ("Mason Schools, Iowa", "City of Nevada", "Town of Porter")),
    ("Dornby Electrical Repairs", None, None),
    ("County of Carter", "possible", "Carter County"),
    ("Baxter County, Iowa", "hit", "Baxter County, Iowa"),
    ("Orlop County", "hit", "Orlop County"),
    ("Halcyonic", "possible", "www.halcyonic..."),
    ("\x1b[1;31mQuillon\x1b[0m\0\x1b[K", "hit", "Quillon"),
    *((name, None, None) for name in ("Zephyr Quartz Labs", "Summit Materials", "Harris & Quill LLP", "KVX Plumbing")),
    *((name, None, None) for name in ("Orlop", "Marlowe Kiln - Freight", "Marlowe Kiln (Summit)", "Marlowe Freight")),
    *((f"Marlowe Kiln Inc {place}", None, None) for place in ("/MA/", "/ Delaware", "(OH)", "- OH")),
]


@pytest.mark.parametrize("few_suppliers", [1000, 0], ids=["looked up", "whole"])
def test_each_way_of_typing_a_supplier(workspace, db, monkeypatch, few_suppliers):
    monkeypatch.setattr(spellings, "FEW_SUPPLIERS", few_suppliers)
    load(workspace, "index", CATALOGUE)
    resolve(workspace)
    found = []
    for typed, _, _ in CASES:
        name, *domains = typed.split("\t")
        with snapshot(db):
            supplier = read_supplier([name], domains)
            best = next(iter(SupplierMatcher(db, [supplier]).findings(supplier)), None)
        found.append((typed, best and best.status, best and best.matched.name))
    assert found == CASES


@pytest.mark.parametrize(
    "name", ["3Q Company", "Studio 54", "Wire Works", "Old Orlop Lines", "Bach", "Reach Remit Ltd"]
)
def test_a_name_is_not_taken_for_a_note(name):
    assert without_notes(name) == name


def test_the_dot_of_a_legal_form_does_not_make_a_name_a_sentence():
    assert why_unchecked(read_supplier(["KVX the marble works Inc."])) is None


def test_a_domain_that_a_title_lists_is_found_by_search_and_joins_no_victim(workspace, db):
    load(workspace, "index", [claim("oskeldra.com \\ yarrowtide.com"), claim("Tarn Works", domain="yarrowtide.com")])
    resolve(workspace)
    found = search_events(db, EventFilter("yarrowtide.com"), limit=5)
    assert [[hit.victim for hit in hits] for hits in (found.results, found.text_matches)] == [
        ["Tarn Works"],
        ["oskeldra.com"],
    ]


def test_a_platform_that_many_titles_mention_is_still_a_brand(workspace):
    accounts = [claim(f"{other['name']} Chirrup account") for other in others(45, "2024-03-01")]
    load(workspace, "index", [*accounts, claim("Chirrup", domain="chirrup.com")])
    [result] = screen(workspace, b"Chirrup Payments Ltd\n").results
    assert (result.status, result.matched_names) == ("possible", ["Chirrup"])


def test_a_name_that_has_lost_a_letter_is_not_called_clear():
    assert "lost a letter" in why_unchecked(read_supplier(["Gr?nwald ?fen"]))


def test_the_reason_for_a_listed_domain_does_not_hold_the_records_own_against_it(workspace):
    load(workspace, "index", [claim("oskeldra.com \\ yarrowtide.com")])
    resolve(workspace)
    [result] = screen(workspace, b"Name,Website\nYT Works,yarrowtide.com\n").results
    assert result.reason == 'its domain is one of several in a record\'s title: "oskeldra.com"'


def test_initials_bring_in_the_name_that_a_record_ties_them_to(workspace):
    load(workspace, "index", [CATALOGUE[-4]])
    load(workspace, "other", [claim("Thornquist Valley Dialysis", "2023-01-01", "shrike")])
    [result] = screen(workspace, b"TVD\n").results
    assert (result.status, result.event_dates) == ("possible", ["2023-01-01", "2020-01-01"])


def test_a_title_that_runs_two_names_of_the_supplier_together_is_found(workspace):
    load(workspace, "index", [claim("KVX (formerly known as Quillon)", "2020-01-01"), claim("KVX Quillon")])
    [result] = screen(workspace, b"KVX\n").results
    assert [other.date for other in result.other_events] == ["2024-03-01"]


def test_a_filing_for_a_supplier_brings_in_only_that_incident(workspace):
    others = [{"name": "Brindlewick Payroll", "reported": f"201{year}-05-01"} for year in range(3)]
    filed = {"name": "Brindlewick Payroll on behalf of Zephyrine Labs", "reported": "2022-05-01"}
    load(workspace, "registry", [*others, filed], "notice")
    resolve(workspace)
    results = screen(workspace, b"Zephyrine Labs\nZEPHYRINE LABS #2001\nZephyrine\nBrindlewick Payroll\n").results
    assert [result.events + len(result.other_events) for result in results] == [1, 1, 1, 4]


def test_clear_says_which_kinds_of_source_are_current_and_a_tiny_source_is_not_enough(workspace):
    filings = [{"name": f"Orlop Yard {number}", "reported": "2024-01-05"} for number in range(120)]
    load(workspace, "registry", filings, "notice", as_of=datetime(2024, 3, 2, tzinfo=UTC))
    load(workspace, "index", [claim("Quillon")])
    [today] = screen(workspace, b"Marlowe Kiln\n").results
    assert today.status == "unchecked" and "index, with too few records" in today.reason
    [then] = screen(workspace, b"Marlowe Kiln\n", as_of=date(2024, 3, 2)).results
    assert then.status == "clear"
    assert "current: filings through 2024-03-02 (1 source); not covered: leak-site claims, press" in then.reason
