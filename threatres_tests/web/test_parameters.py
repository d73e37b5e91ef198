"""A misspelt parameter or value is refused with a suggestion, and never answered as if it were not there."""

import re
from uuid import uuid4

import pytest

from threatres_tests.builders import claim, load, resolve


def test_every_api_route_refuses_an_unknown_parameter(client):
    paths = client.app.openapi()["paths"]
    assert len(paths) > 20
    for path, operations in paths.items():
        for method in operations:
            reply = client.request(method, re.sub(r"{\w+}", str(uuid4()), path), params={"colour": "red"})
            assert (reply.status_code, reply.json()["detail"][:21]) == (400, "no parameter 'colour'"), (method, path)


def test_a_misspelling_is_refused_with_the_nearest_name(client, incidents):
    for address, cause in [
        ("/api/v1/events?contry=DE", "did you mean country?"),
        ("/search?contry=DE", "did you mean country?"),
        ("/api/v1/events?since=2024-01-01&since=2025-01-01", "since takes one value"),
        ("/api/v1/events?actor=nihgtjar", "did you mean nightjar?"),
        ("/api/v1/export?actor=nihgtjar", "did you mean nightjar?"),
        ("/api/v1/events?country=Germny", "did you mean DE?"),
        ("/api/v1/events?source=regsitry", "did you mean registry?"),
        ("/api/v1/changes?type=vicitm", "did you mean victim?"),
        ("/api/v1/review?type=evnt", "did you mean event?"),
        ("/api/v1/entities?type=malwre", "did you mean malware?"),
        ("/api/v1/alerts?watchlist=nobody", "nobody"),
    ]:
        reply = client.get(address)
        assert reply.status_code in (400, 404) and cause in reply.text, address


def test_an_unknown_field_in_a_body_is_refused(client):
    in_json = client.post("/api/v1/unmerge", json={"ids": [str(uuid4())], "reasn": "a namesake"})
    in_form = client.post("/api/v1/screen", files={"file": ("s.csv", b"Name\nNorvale\n")}, data={"colour": "red"})
    assert "no field 'reasn'" in in_json.json()["detail"] and "no field 'colour'" in in_form.json()["detail"]


@pytest.fixture
def three_incidents(workspace):
    rows = [
        claim("Brindle Water", "2024-01-01", affected=20, data_types=["Passwords"]),
        claim("Quillon Dental", "2024-02-01", affected=5 * 10**9, incident_type="Lost laptop"),
        claim("norvale freight", "2024-03-01"),
    ]
    load(workspace, "index", rows)
    resolve(workspace)


def test_sorting_and_filtering_agree_in_pages_of_the_api_and_in_exports(client, cli, three_incidents):
    for parameters, initials in [
        ({"sort": "date"}, "nQB"),
        ({"sort": "oldest"}, "BQn"),
        ({"sort": "affected"}, "QBn"),
        ({"sort": "victim"}, "BnQ"),
        ({"min_affected": 21}, "Q"),
        ({"type": "lost_or_stolen"}, "Q"),
        ({"data": "credentials"}, "B"),
    ]:
        paged, cursor = [], {}
        while cursor is not None:
            page = client.get("/api/v1/events", params=parameters | cursor | {"limit": 2}).json()
            paged, cursor = paged + page["results"], page["next_cursor"] and {"cursor": page["next_cursor"]}
        exported = client.get("/api/v1/export", params=parameters | {"format": "json"}).json()["events"]
        options = [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
        for events in (paged, exported, cli("search", *options, "--json").json["results"]):
            assert "".join(event["victim"][0] for event in events) == initials, parameters
