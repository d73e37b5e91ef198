"""Sources' own words become one type of incident, a few types of data, and a unit."""

import pytest

from threatres.model.records import Report
from threatres.normalize.incident_types import DATA_TYPES, INCIDENT_TYPES
from threatres.normalize.reports import normalize
from threatres.sources import cells


def read(kind="notice", **fields):
    return normalize(Report("1", "registry", kind, "Norvale Freight", **fields))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"kind": "claim", "description": "We found a misconfigured server."}, "ransomware"),
        ({"kind": "claim", "incident_type": "Hacking"}, "hacking"),
        ({"cause": "Hacking/IT Incident"}, "hacking"),
        ({"cause": "Cyberattack", "description": "Ransomware"}, "ransomware"),
        (
            {"cause": "Unauthorized Access/Disclosure", "description": "A nurse impermissibly accessed files."},
            "insider",
        ),
        ({"cause": "Improper Disposal"}, "exposure"),
        ({"cause": "Theft", "description": "A laptop was stolen. Staff now get phishing training."}, "lost_or_stolen"),
        ({"cause": "DDoS"}, "other"),
        ({"cause": "Theft or Mistake"}, ""),
        ({"kind": "directory", "description": "A misconfigured database was found."}, "exposure"),
        ({}, ""),
    ],
)
def test_the_type_comes_from_the_cause_and_then_the_description(fields, expected):
    assert read(**fields).incident_type == expected


def test_the_vocabularies_read_their_own_words():
    assert [read(incident_type=name).incident_type for name in INCIDENT_TYPES] == list(INCIDENT_TYPES)
    assert [read(data_types=[name]).data_types for name in DATA_TYPES] == [(name,) for name in DATA_TYPES]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('["Passwords", "IP addresses", "Usernames"]', ("credentials",)),
        ("['Email addresses', 'Partial credit card data']", ("contact_details", "payment_card")),
        ("SSN; Medical history | Driver’s license", ("health", "national_id")),
        ("Email messages, N/A", ("messages",)),
        ("[not a list", ()),
    ],
)
def test_a_list_of_data_is_read_however_it_is_written(cell, expected):
    assert read(data_types=cells.items(cell)).data_types == expected


def test_a_total_has_the_stated_unit_or_that_of_its_kind():
    assert read(affected=9).affected_unit == "people"
    assert read("directory", affected=9).affected_unit == "rows"
    assert read("directory", affected=9, affected_unit="Users").affected_unit == "accounts"
    assert read("press", affected=9).affected_unit == read().affected_unit == ""
