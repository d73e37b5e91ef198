import csv
from datetime import UTC, date, datetime

import pytest

from threatres.model.access import owner_at
from threatres.model.decisions import Decider, Decision, Verdict
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.resolution.store import decisions
from threatres.review.service.correct import correct
from threatres.review.service.decide import undo
from threatres.screening.model import Supplier
from threatres.screening.rules.matching import MatchRule
from threatres.screening.rules.ties import Relation, Tie
from threatres.screening.service import matching
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import screen
from threatres.store.database import snapshot, value
from threatres.tables.writer import sheet_chunks
from threatres_tests.builders import claim, load, resolve

CATALOGUE = [
    claim("Norvale Freight Ltd", domain="norvale.io"),
    claim("NVF Logistik", "2025-02-01", "shrike", domain="www.norvale.io"),
    claim("quillonpress.com"),
    claim("Tessaro Holdings LLC d/b/a Orlop Marine"),
    claim("KVX"),
    claim("7Q"),
    claim("zv.tt"),
    claim("zw.com"),
    claim("Brindlewick Payroll on behalf of Zephyrine Labs"),
    claim("H****** M********"),
    claim("******* ****"),
    claim("Pellucid Tiling", domain="gmail.com"),
    claim("Dropbox", domain="dropbox.com"),
    claim("Global Services Group"),
    claim("Solutions"),
    claim("Family Medical Center"),
    claim("Ostrander Kilns AG"),
    claim("Wexcombe"),
    claim("Thornquist Valley Dialysis Partners - North Ridge"),
    claim("ABC Plumbing"),
    claim("Gallowglass Instrumen..."),
    claim("東京製鉄"),
    *(claim(name, domain="state.gov") for name in ("Harbour Pilots", "Lottery Fund", "Tax Tribunal", "Weights Lab")),
]
EXPECTED = [
    ("NORVALE FREIGHT, INC.", "", "hit"),
    ("Some Trading Name", "https://shop.norvale.io/", "hit"),
    ("", "pat@norvale.io", "hit"),
    ("Quillon Press", "", "hit"),
    ("Orlop Marine", "", "hit"),
    ("KVX", "", "hit"),
    ("7Q", "", "hit"),
    ("ZW", "", "hit"),
    ("Quillon Press Co.", "", "hit"),
    ("Ostrander Kilns", "", "hit"),
    ("Dropbox, Inc.", "dropbox.com", "hit"),
    ("東京製鉄", "", "hit"),
    ("Lottery Fund", "lottery.state.gov", "hit"),
    ("Norvale Freight", "harbourside.nz", "possible"),
    ("ZV", "", "possible"),
    ("Quillon Press Group", "", "possible"),
    ("Norvale Frieght", "", "possible"),
    ("Norvale Freight Europe", "", "possible"),
    ("Wexcombe Corportion", "", "possible"),
    ("KVX Deutschland GmbH", "", "possible"),
    ("Ostrander Kilns Group", "", "possible"),
    ("Wexcombe Technologies", "", "possible"),
    ("Brindlewick", "", "possible"),
    ("Brindlewick Payroll", "", "possible"),
    ("Zephyrine Labs", "", "possible"),
    ("Thornquist Valley Dialysis Partners - Eastbrook", "", "possible"),
    ("Halcyon Machinery Ltd", "", "possible"),
    ("Family Medical Center", "", "possible"),
    ("Gallowglass Instruments", "", "possible"),
    ("Fisheries Board", "fish.state.gov", "possible"),
    ("Marlowe Kiln", "pat@gmail.com", "clear"),
    ("Marlowe Kiln", "dropbox.com/s/abc", "clear"),
    ("Marlowe Freight", "", "clear"),
    ("Marlowe Solutions", "", "clear"),
    ("ABD Plumbing", "", "clear"),
    ("大阪製鉄", "", "clear"),
    ("Services", "marlowe.io", "clear"),
    ("Solutions", "", "unchecked"),
    ("Global", "", "unchecked"),
    ("LLC", "", "unchecked"),
    ("100234", "", "unchecked"),
    ("#VALUE!", "", "unchecked"),
    ("Dropbox.com/s/marlowe", "", "unchecked"),
    ("ZZ", "", "unchecked"),
    ("N/A", "", "unchecked"),
    ("", "pat@gmail.com", "unchecked"),
    ("Regional Health Services", "", "unchecked"),
]


def run(workspace, *suppliers, **options):
    rows = [supplier if isinstance(supplier, tuple) else (supplier, "") for supplier in suppliers]
    data = b"".join(sheet_chunks("csv", ["Supplier", "Website"], rows))
    return screen(workspace, data, **options)


def statuses(*arguments, **options):
    return [result.status for result in run(*arguments, **options).results]


def test_each_kind_of_match_before_and_after_resolution(workspace):
    load(workspace, "index", CATALOGUE)
    suppliers = [row[:2] for row in EXPECTED]
    for _ in ("imported", "resolved"):
        found = statuses(workspace, *suppliers)
        assert [(*supplier, status) for supplier, status in zip(suppliers, found, strict=True)] == EXPECTED
        resolve(workspace)


def test_a_hit_lists_every_event_of_the_victim_and_since_limits_them(workspace):
    disclosed_late = {"name": "Orlop Marine", "occurred": "2021-05", "reported": "2025-01-10"}
    load(workspace, "index", [*CATALOGUE[:3], claim("Norvale Freight Europe", "2025-06-01")])
    load(workspace, "registry", [disclosed_late, {"name": "Wexcombe"}], "notice")
    resolve(workspace)
    [whole] = run(workspace, "Norvale Freight").results
    assert (whole.events, whole.latest_event, whole.event_dates) == (2, "2025-02-01", ["2025-02-01", "2024-03-01"])
    assert (whole.actors, whole.sources, len(whole.event_ids)) == (["nightjar", "shrike"], ["index"], 2)
    assert whole.also_possible == ["Norvale Freight Europe (2025-06-01)"]
    recent = run(workspace, "Norvale Freight", "Orlop Marine", "Wexcombe", "Quillon Press", since=date(2025, 1, 1))
    assert [(result.status, result.events) for result in recent.results] == [
        ("hit", 1),
        ("hit", 1),
        ("hit", 1),
        ("clear", 0),
    ]
    assert "before 2025-01-01" in recent.results[-1].reason


def test_nothing_is_clear_on_an_empty_or_stale_store(workspace):
    assert statuses(workspace, "Marlowe Kiln") == ["unchecked"]
    load(workspace, "index", CATALOGUE[:1], as_of=datetime(2024, 3, 2, tzinfo=UTC))
    stale = run(workspace, "Norvale Freight", "Marlowe Kiln")
    assert [result.status for result in stale.results] == ["hit", "unchecked"]
    assert "--as-of 2024-03-02" in stale.results[1].reason
    knowing = run(workspace, "Marlowe Kiln", as_of=date(2024, 3, 2))
    assert knowing.results[0].status == "clear" and "index (2024-03-02)" in knowing.notes[2]
    with pytest.raises(Refusal, match="no period"):
        run(workspace, "Marlowe Kiln", as_of=date(2024, 3, 2), since=date(2025, 1, 1))


def test_a_record_that_is_not_published_still_counts_in_its_present_version(workspace):
    load(workspace, "index", [claim("Norvale Freight", key="1")])
    resolve(workspace)
    load(workspace, "index", [claim("Quillon Press", key="1"), claim("Orlop Marine")])
    found = run(workspace, "Norvale Freight", "Quillon Press", "Orlop Marine").results
    assert [result.status for result in found] == ["clear", "hit", "hit"]
    assert "not yet resolved" in found[1].reason and not found[1].event_ids


def test_nothing_above_the_clearance_shows(workspace):
    load(workspace, "index", [claim("Norvale Freight", domain="norvale.io")])
    load(workspace, "tipoff", [claim("Hushed Name", domain="norvale.io"), claim("Orlop Marine")], tlp=Tlp.AMBER)
    resolve(workspace)
    suppliers = ("Norvale Freight", "Orlop Marine", "Marlowe Kiln")
    whole = run(workspace, *suppliers)
    assert [result.status for result in whole.results] == ["hit", "hit", "clear"] and whole.notes[0].startswith(
        "TLP:AMBER"
    )
    assert run(workspace, "Marlowe Kiln").summary.tlp == "amber"
    green = run(workspace.for_reader(owner_at(Tlp.GREEN)), *suppliers)
    assert [result.status for result in green.results] == ["hit", "clear", "clear"]
    assert (green.results[0].event_ids, green.results[0].sources) == (whole.results[0].event_ids, ["index"])
    assert "Hushed" not in str(green) and "tipoff" not in str(green)
    assert green.notes[0].startswith("TLP:CLEAR")


def test_the_command_keeps_the_rows_and_columns_and_writes_no_formula(workspace, cli, tmp_path):
    load(workspace, "index", [claim('=HYPERLINK("x")', domain="norvale.io")])
    given, first, second = (tmp_path / name for name in ("in.csv", "first.xlsx", "second.csv"))
    given.write_text("Vendor;status;Web\nNorvale;active;norvale.io\n;paused;\nMarlowe Kiln;007;\n")
    assert cli("screen", given, "-o", first, "--json").json["hit"] == 1
    assert cli("screen", first, "-o", second).code == 0
    rows = list(csv.DictReader(second.read_text("utf-8-sig").splitlines()))
    assert cli("screen", given, "-o", second).code == 0 and "Norvale;active;norvale.io;hit;" in second.read_text()
    assert list(rows[0])[:5] == ["Vendor", "original_status", "Web", "status", "reason"]
    assert [(row["original_status"], row["status"]) for row in rows] == [
        ("active", "hit"),
        ("paused", "unchecked"),
        ("007", "clear"),
    ]
    assert rows[0]["matched_names"].startswith("'=") and "Screened by threatres at" in rows[0]["about_this_file"]
    assert "is the sheet being read" in cli("screen", given, "-o", given).err


def test_an_alias_that_a_source_or_a_person_gave_is_a_hit(workspace, db):
    load(workspace, "index", [claim("Norvale Freight", alias="Orlop Marine")])
    resolve(workspace)
    record = value(db, "select record_id from normalized")
    decisions.record(db, INCIDENTS, [Decision("victim", Verdict.ALIAS, record, value="Quillon Press", author="test")])
    assert statuses(workspace, "Orlop Marine", "Quillon Press") == ["hit", "hit"]
    supplier = Supplier(("Quillon Press",), ())
    with snapshot(db):
        assert [finding.rule for finding in SupplierMatcher(db, [supplier]).findings(supplier)] == [MatchRule.ALIAS]


def test_a_corrected_name_is_a_hit_until_it_is_undone(workspace, db):
    load(workspace, "index", [claim("******* *****")])
    resolve(workspace)
    action = correct(db, value(db, "select victim_id from events"), [("name", "Quillon Press")], Decider("ann"))
    assert statuses(workspace, "Quillon Press") == ["hit"]
    undo(db, action.id, Decider("ann"))
    assert statuses(workspace, "Quillon Press") == ["clear"]


def test_a_name_that_many_victims_have_is_only_possible(workspace):
    load(
        workspace, "index", [claim("Orlop Marine", f"{2010 + at}-01-01", domain=f"harbour{at}x.io") for at in range(8)]
    )
    resolve(workspace)
    assert statuses(workspace, "Orlop Marine", ("Orlop Marine", "harbour3x.io")) == ["possible", "hit"]


def test_a_blank_row_keeps_its_place_and_no_heading_comes_twice(workspace):
    load(workspace, "index", [claim("Norvale Freight")])
    sheet = (
        b"Review,,,\nVendor,status,original_status,about_this_file\nMarlowe Kiln,a,b,c\n,,,\n \nNorvale Freight,,,\n"
    )
    screening = screen(workspace, sheet)
    assert [result.status for result in screening.results] == ["clear", "unchecked", "hit"]
    assert screening.header[1:5] == [
        "original_original_status",
        "original_status",
        "original_about_this_file",
        "status",
    ]


def test_screening_a_result_again_takes_no_victims_domain_for_the_suppliers(workspace):
    load(workspace, "index", [claim("quillonpress.com")])
    first = run(workspace, "Quillon Press Group")
    again = screen(workspace, b"".join(sheet_chunks("csv", first.header, first.rows, first.notes)))
    assert (again.header, again.rows, again.results[0].status) == (first.header, first.rows, "possible")


def test_other_incidents_follow_a_suppliers_own_with_how_each_is_related(workspace):
    others = [claim("Norvale Freight Europe", "2025-06-01"), claim("Tessaro Holdings", "2023-02-01")]
    load(workspace, "index", [claim("Norvale Freight"), claim("Quillon Press", "2022-01-05"), *others])
    resolve(workspace)
    sheet = b"""Supplier,Parent company,Former name
Norvale Freight,Tessaro Holdings,
Marlowe Kiln,Tessaro Holdings,
Marlowe Kiln,n/a,Quillon Press
Tessaro Holdings,Tessaro Holdings,
"""
    both, child, renamed, parent = screen(workspace, sheet).results
    assert [(other.date, other.relation) for other in both.other_events] == [
        ("2025-06-01", "possible match"),
        ("2023-02-01", "family"),
    ]
    assert (both.status, both.events, len(both.other_event_ids)) == ("hit", 1, 2) and "2025-06-01" in both.reason
    assert (child.status, child.event_ids, child.other_event_ids) == ("possible", [], parent.event_ids)
    assert 'its parent, as the sheet says: "Tessaro Holdings"' in child.reason
    assert (renamed.status, renamed.latest_event, parent.other_events) == ("hit", "2022-01-05", [])


def test_a_customers_other_incidents_did_not_come_through_the_supplier(workspace, db, monkeypatch):
    load(workspace, "index", [claim("Orlop Marine", "2021-01-01", "shrike"), claim("Orlop Marine")])
    resolve(workspace)
    record = value(db, "select record_id from normalized where actor = 'shrike'")
    tie = Tie(Supplier(("Marlowe Kiln",)), Relation.THROUGH, "its customer", record)
    monkeypatch.setattr(matching, "find_ties", lambda *_: [tie])
    [result] = run(workspace, "Marlowe Kiln").results
    assert (result.status, [other.date for other in result.other_events]) == ("possible", ["2021-01-01"])
