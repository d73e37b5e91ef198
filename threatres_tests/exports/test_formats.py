"""Each format, as its own parsers and validators read it."""

import io
import json
from datetime import date

import pytest
from pymisp import MISPEvent
from python_calamine import CalamineWorkbook
from stix2.confidence.scales import none_low_med_high_to_value

from threatres.exports.formats.stix import CONFIDENCE
from threatres.model.markings import Tlp
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import assert_valid_stix, csv_rows, exported, stix_objects


@pytest.fixture
def store(workspace):
    claims = [
        claim("Harrowgate Mills Ltd", domain="harrowgate-mills.co.uk", country="GB", sector="Textiles"),
        claim('=HYPERLINK("x") Société 株式会社', "2023-05-02", "kestrel"),
    ]
    load(workspace, "index", claims, credit="The Index", licence="CC BY 4.0")
    notices = [{"name": "Quillon Clinic", "occurred": "2022-07", "affected": 1200}, {"name": "Undated Joinery"}]
    load(workspace, "register", notices, "notice", credit="The Register", tlp=Tlp.AMBER_STRICT)
    resolve(workspace)
    return workspace


def test_csv_has_a_row_for_each_incident_with_credits_and_caveats(store):
    rows = csv_rows(store)
    assert [row["date"] for row in rows] == ["2024-03-01", "2023-05-02", "2022-07", ""]
    assert rows[0] | {"victim": "Harrowgate Mills Ltd", "domains": "harrowgate-mills.co.uk", "country": "GB"} == rows[0]
    assert rows[1]["victim"].startswith("'=")
    assert (rows[2]["affected"], rows[2]["tlp"]) == ("1200", "amber+strict")
    for note in ("The Index. Licence: CC BY 4.0", "The Register", "verif", "TLP:AMBER+STRICT"):
        assert note in rows[0]["about_this_file"]


def test_a_filter_narrows_the_rows_and_the_credits(store):
    (row,) = csv_rows(store, text="harrowgate")
    assert "text = harrowgate" in row["about_this_file"]
    assert "The Register" not in row["about_this_file"]


def test_xlsx_has_days_as_dates_and_months_as_text(store):
    book = CalamineWorkbook.from_filelike(io.BytesIO(exported(store, "xlsx")))
    header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[header.index("date")] for row in rows] == [date(2024, 3, 1), date(2023, 5, 2), "2022-07", ""]
    assert "The Index" in str(book.get_sheet_by_name("About", load_merged_cells=False).to_python())


def test_json_holds_each_record(store):
    document = json.loads(exported(store, "json", since=date(2024, 1, 1)))
    assert (document["events_total"], document["filter"]) == (1, {"since": "2024-01-01"})
    assert [source["credit"] for source in document["credits"]] == ["The Index"]
    assert document["caveats"]
    assert [(record["source"], record["reported"]) for record in document["events"][0]["observations"]] == [
        ("index", "2024-03-01")
    ]


@pytest.mark.parametrize(("version", "names"), [(2, {"CLEAR", "AMBER+STRICT"}), (1, {"WHITE", "RED"})])
def test_stix_is_valid_under_either_tlp(store, version, names):
    assert_valid_stix(exported(store, "stix", {"tlp_version": version}))
    markings = stix_objects(store, "marking-definition", {"tlp_version": version})
    assert {marking["name"].removeprefix("TLP:") for marking in markings} == names


def test_the_validator_can_fail(store):
    with pytest.raises(AssertionError):
        assert_valid_stix(exported(store, "stix").replace(b'"targets"', b'"Targets At"'))


def test_stix_ties_the_incident_to_its_victim_and_actor(store):
    objects = {stix_object["id"]: stix_object for stix_object in stix_objects(store, text="harrowgate")}
    ties = {
        (objects[link["source_ref"]]["type"], link["relationship_type"], objects[link["target_ref"]]["name"].lower())
        for link in objects.values()
        if link["type"] == "relationship"
    }
    assert ties == {
        ("incident", "targets", "harrowgate mills ltd"),
        ("incident", "attributed-to", "nightjar"),
        ("identity", "located-at", "united kingdom"),
    }
    assert list(CONFIDENCE.values()) == [none_low_med_high_to_value(band) for band in ("Low", "Med", "High")]


def test_namesakes_get_different_names_even_when_exported_apart(workspace):
    clinics = [claim("Summit Dental", domain="summit-dental.de", country="DE"), claim("Lone Forge")]
    load(workspace, "index", [*clinics, claim("Summit Dental", "2021-01-01", domain="summitsmiles.ca", country="CA")])
    resolve(workspace)
    names = [
        victim["name"] for code in ("DE", "CA") for victim in stix_objects(workspace, "organization", country=(code,))
    ]
    assert len(set(names)) == 2
    assert [victim["name"] for victim in stix_objects(workspace, "organization", text="lone forge")] == ["Lone Forge"]


def test_pymisp_loads_the_feed_and_derives_the_same_manifest(store):
    files = exported(store, "misp")
    manifest = json.loads(files["manifest.json"])
    assert (len(manifest), list(files)[-1]) == (4, "manifest.json")
    hashes = set()
    for uuid, entry in manifest.items():
        event = MISPEvent()
        event.load(files[f"{uuid}.json"].decode())
        derived = event.manifest[uuid]
        assert [tag["name"] for tag in derived.pop("Tag")] == [tag["name"] for tag in entry.pop("Tag")]
        assert derived == entry
        assert not any(attribute.to_ids for attribute in event.attributes)
        assert "Licence" in event.attributes[-1].value
        hashes |= {f"{digest},{uuid}" for digest in event.attributes_hashes("md5")}
    assert set() < set(files["hashes.csv"].decode().split()) <= hashes
    assert b"The Index" in files["about-this-feed.txt"]


def test_an_empty_result_is_a_valid_file(workspace):
    assert csv_rows(workspace) == []
    assert json.loads(exported(workspace, "json"))["events"] == []
    assert json.loads(exported(workspace, "misp")["manifest.json"]) == {}
    assert_valid_stix(exported(workspace, "stix"))


def test_victims_named_only_by_a_removed_address_keep_different_names(workspace):
    load(workspace, "index", [claim("firstmarket.onion"), claim("secondforum.onion", actor="kestrel")])
    resolve(workspace)
    assert len({victim["name"] for victim in stix_objects(workspace, "organization")}) == 2


def test_stix_has_what_opencti_reads_and_no_inferred_value(workspace):
    load(workspace, "index", [claim("Harrowgate Mills", "2024-03-05")])
    dump = {"name": "Quillon Games", "domain": "quillon.de", "description": "The leak affects 5,000 users."}
    load(workspace, "dumps", [dump | {"occurred": "2019-07"}], kind="directory")
    resolve(workspace)
    assert sorted(row["inferred"] for row in csv_rows(workspace)) == ["", "affected; country; incident_type"]
    assert_valid_stix(exported(workspace, "stix"))
    dumped, claimed = sorted(stix_objects(workspace, "incident"), key=lambda incident: incident["first_seen"])
    assert (claimed["first_seen"], claimed["incident_type"]) == ("2024-03-05T00:00:00.000Z", "ransomware")
    assert [reference["external_id"] for reference in claimed["external_references"]] == ["index"]
    assert dumped["first_seen"] == "2019-07-01T00:00:00.000Z"
    assert "incident_type" not in dumped and "5,000" not in dumped["description"]
    assert stix_objects(workspace, "location") == []
