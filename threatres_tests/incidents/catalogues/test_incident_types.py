"""The catalogues that say what happened, or what was taken, are read for it."""

import json
from importlib import import_module

import pytest

from threatres.model.records import Report
from threatres.normalize.reports import normalize

NAME = "Norvale Freight"
VERIS = {"incident_id": "1", "victim": {"victim_id": NAME}}
DISCLOSED = {"confidentiality": {"data_total": 9, "data": [{"variety": "Payment"}, {"variety": "Unknown"}]}}
ROWS = [
    (
        "hibp",
        {"Name": "N", "Title": NAME, "PwnCount": 9, "DataClasses": ["Passwords", "Phone numbers"]},
        ("", ("contact_details", "credentials"), "accounts"),
    ),
    (
        "ma_ocabr",
        {"Breach Number": "2024-1", "Reporting Organization Name": NAME}
        | {"SSN Breached": "Yes", "Medical Records Breached": "No", "Financial Account Breached": "YES"},
        ("", ("bank_account", "national_id"), ""),
    ),
    (
        "de_ag",
        {"company_name": NAME, "date_of_breach": "2024-01-02", "date_of_notice": "2024-03-04", "total_affected": "9"}
        | {"information_breached": "SSN, Medical history"},
        ("", ("health", "national_id"), "people"),
    ),
    (
        "hhs_ocr",
        {
            "Name of Covered Entity": NAME,
            "State": "OR",
            "Breach Submission Date": "03/04/2024",
            "Type of Breach": "Loss",
        },
        ("lost_or_stolen", ("health",), ""),
    ),
    (
        "vcdb",
        VERIS | {"action": {"hacking": {}, "malware": {"variety": ["Ransomware"]}}, "attribute": DISCLOSED},
        ("ransomware", ("payment_card",), "rows"),
    ),
    ("vcdb", VERIS | {"action": {"error": {"variety": ["Loss"]}}}, ("lost_or_stolen", (), "")),
    ("vigilante", {"dump_name": NAME, "breach_date": "2019", "hashing_algorithm": "MD5"}, ("", ("credentials",), "")),
    ("vigilante", {"dump_name": NAME, "breach_date": "2019", "hashing_algorithm": "no passwords"}, ("", (), "")),
]


@pytest.mark.parametrize(("name", "row", "expected"), ROWS)
def test_type_data_and_unit(name, row, expected):
    source = import_module(f"threatres.incidents.catalogues.{name}").SOURCE
    (record,) = source.parse(json.dumps([row]).encode()).records
    read = normalize(Report("1", name, source.kind, **record.fields))
    assert (read.incident_type, read.data_types, read.affected_unit) == expected
