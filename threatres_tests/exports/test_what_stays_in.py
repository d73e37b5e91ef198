"""Exports leave out descriptions, leak-site addresses, restricted values and higher markings."""

from types import SimpleNamespace

import pytest

from threatres.collect.boundary import why_forbidden
from threatres.collect.store.fetches import add_leak_hosts
from threatres.exports.sharing import permitted_value
from threatres.incidents.model.declarations import EventField
from threatres.model.markings import Tlp
from threatres.model.records import RECORD_FIELDS, CellType, Report
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import all_text, csv_rows, stix_objects

TEXT_FORMATS = ("csv", "json", "stix", "misp")
FREE_TEXT_FIELDS = [
    name
    for name, field in RECORD_FIELDS.items()
    if field.cell is CellType.TEXT and name not in ("not_a_victim", "actor")
]


def in_every_text_field(text):
    """The fields of a record that states `text` wherever it can, including in fields that are added later."""
    return {name: [text] if isinstance(Report._field_defaults[name], tuple) else text for name in FREE_TEXT_FIELDS}


def test_every_text_field_is_scrubbed(workspace):
    load(workspace, "index", [claim("Harrowgate Mills", **in_every_text_field("Stolen nightjarblog.onion/files"))])
    resolve(workspace)
    for form in TEXT_FORMATS:
        text = all_text(workspace, form)
        assert "Stolen [address removed]" in text and "nightjarblog" not in text


def test_every_text_field_of_a_restricted_source_is_withheld(workspace):
    load(workspace, "open", [claim("Harrowgate Mills")])
    secret = claim("Harrowgate Mills", **in_every_text_field("Confidential bank"))
    load(workspace, "closed", [secret], redistributable=False, reliability="A")
    resolve(workspace)
    for form in ("stix", "misp"):
        shared = all_text(workspace, form)
        assert "Confidential" not in shared and "Finance" not in shared
        assert "Finance" in all_text(workspace, form, {"include_restricted": True})


def test_a_shared_value_must_be_stated_by_a_permitted_record():
    records = [SimpleNamespace(cause="Theft", taken=["email"]), SimpleNamespace(cause="Phishing", taken=None)]
    cause, taken = EventField("", name="cause"), EventField("", name="taken", is_list=True)
    assert permitted_value(cause, "Phishing", records) == "Phishing"
    assert permitted_value(cause, "Insider", records) == "Theft"
    assert permitted_value(taken, ["email", "health"], records) == ["email"]
    assert permitted_value(EventField("", name="inferred"), "Healthcare", records) is None


def test_descriptions_and_leak_sites_go_out_in_no_format(workspace, db):
    claims = [
        claim("Harrowgate Mills", description="the password is hunter2", domain="nightjar-leaks.su"),
        claim("Quillon Clinic, see nightjarblog.onion/quillon now", sector="http://nightjar-leaks.su/x"),
    ]
    load(workspace, "index", claims)
    add_leak_hosts(db, "index", ["nightjar-leaks.su"])
    resolve(workspace)
    for form in TEXT_FORMATS:
        text = all_text(workspace, form, {"include_restricted": True})
        assert "Harrowgate Mills" in text
        assert "Quillon Clinic" in text
        assert [secret for secret in ("hunter2", ".onion", "nightjar-leaks") if secret in text] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Acme hxxp://abc[.]ONION:80/files", "Acme [address removed]"),
        ("Acme (blog.leaks.example/a)", "Acme ([address removed]"),
        ("Acme magnet:?xt=urn:btih:0", "Acme [address removed]"),
        ("Acme https://files.example/d/abc#key part 2", "Acme https://files.example part 2"),
        ("Acme S.A./Acme Ltd. acme.example", "Acme S.A./Acme Ltd. acme.example"),
        ("Red Onion Inc.", "Red Onion Inc."),
    ],
)
def test_addresses_in_text(text, expected):
    assert without_leak_addresses(text, lambda host: why_forbidden(host, {"leaks.example"})) == expected


@pytest.fixture
def mixed(workspace):
    load(workspace, "open", [claim("Harrowgate Mills", "2024-03-05")])
    richer = claim("Harrowgate Mills Ltd", "2024-03-02", domain="hgmills.co.uk", country="GB", sector="Farming")
    only = [claim("Quillon Clinic", actor="kestrel"), claim("Harrowgate Mills Ltd", "2020-01-09", "kestrel")]
    load(workspace, "closed", [richer | {"affected": 4321}, *only], redistributable=False, reliability="A")
    resolve(workspace)
    return workspace


@pytest.mark.parametrize("form", ["stix", "misp"])
def test_sharing_leaves_out_each_value_that_only_a_restricted_source_gave(mixed, form):
    restricted = ("Ltd", "2024-03-02", "hgmills", '"GB"', "Agriculture", "4,321", "Quillon", "kestrel", "closed.")
    text = all_text(mixed, form)
    assert "Harrowgate Mills: claimed by nightjar, 2024-03-05".lower() in text.lower()
    assert [value for value in restricted if value.lower() in text.lower()] == []
    assert "3 records. They alone stated 2 incidents, and 6 values" in text
    whole = all_text(mixed, form, {"include_restricted": True})
    assert [value for value in restricted if value.lower() not in whole.lower()] == []


def test_sheets_keep_restricted_rows_and_mark_them(mixed):
    rows = csv_rows(mixed)
    assert [row["redistributable"] for row in rows] == ["false"] * 3
    assert "Not for redistribution" in rows[0]["about_this_file"]


@pytest.fixture
def marked(workspace):
    load(workspace, "open", [claim("Harrowgate Mills")])
    secret = claim("Harrowgate Mills Ltd", "2021-06-01", "kestrel", domain="hgmills.co.uk", country="GB")
    load(workspace, "partner", [secret], tlp=Tlp.AMBER, reliability="A")
    resolve(workspace)
    return workspace


def test_nothing_above_the_clearance_goes_out(marked):
    for form in TEXT_FORMATS:
        text = all_text(marked, form, clearance=Tlp.GREEN).lower()
        assert "harrowgate mills" in text
        assert [secret for secret in ("ltd", "kestrel", "hgmills", "partner", "amber") if secret in text] == []


def test_an_object_marked_clear_holds_nothing_from_a_marked_source(marked):
    objects = stix_objects(marked)
    (amber,) = (stix_object["id"] for stix_object in objects if stix_object.get("name") == "TLP:AMBER")
    open_text = str(
        [stix_object for stix_object in objects if stix_object.get("object_marking_refs") != [amber]]
    ).lower()
    assert [secret for secret in ("ltd", "kestrel", "hgmills", "partner") if secret in open_text] == []
    assert "kestrel" in str(objects).lower()


def test_a_row_that_reveals_a_marked_incident_carries_its_marking(marked):
    (row,) = csv_rows(marked, source=("open",))
    assert (row["repeat_victim"], row["tlp"], "TLP:AMBER" in row["about_this_file"]) == ("true", "amber", True)
    (row,) = csv_rows(marked, clearance=Tlp.CLEAR)
    assert (row["repeat_victim"], row["tlp"]) == ("false", "clear")


def test_shared_files_do_not_reveal_the_filter(marked):
    assert all("rrowgate mil" not in all_text(marked, form, text="rrowgate mil") for form in ("stix", "misp"))
