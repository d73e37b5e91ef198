"""A person's correction lasts, is shown as one, and can be undone."""

import json

import pytest

from threatres.incidents.model.corrections import read_values
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import stix_objects

NORVALE = claim("Norvale Freight", domain="norvalefreight.com", country="FR", sector="Shipping")


@pytest.fixture
def event(workspace, client):
    load(workspace, "index", [NORVALE])
    resolve(workspace)
    return client.event("norvale")


def test_a_correction_outlasts_new_records_and_a_rebuild_and_can_be_undone(workspace, cli, client, event):
    typed = ("date=12 Feb 2024", "affected=1.2m", "country=Germany", "sector=", "name=Norvale <b>", "data=health")
    cli("correct", event["id"], *typed, "--reason", "its own letter", "--author", "ada")
    later = json.loads(cli("correct", event["id"], "country=IS", "--json").out)["decision"]
    load(workspace, "registry", [NORVALE | {"affected": 5, "actor": ""}], kind="notice", reliability="A")
    resolve(workspace, accept=True)
    cli("resolve", "--rebuild")

    shown = client.api(f"/events/{event['id']}")
    values = [shown[name] for name in ("victim", "date", "affected", "country", "sector", "data_types", "records")]
    assert values == ["Norvale <b>", "2024-02-12", 1_200_000, "IS", None, ["health"], 2]
    assert shown["corrected"] == ["affected", "country", "data_types", "date", "sector"]
    assert (shown["golden"]["affected"], shown["provenance"]["affected"]) == (1_200_000, None)
    page = client.get(f"/events/{event['id']}").text
    assert "its own letter" in page and "Norvale <b>" not in page
    assert "its own letter" in cli("show", event["victim_id"]).out
    assert "1,200,000" in stix_objects(workspace, "incident")[0]["description"]
    assert cli("audit").code == 0

    cli("decisions", "undo", later)
    assert client.api("/events", country="DE")["total"] == 1


def test_a_search_finds_a_corrected_name(cli, client, event):
    assert client.api("/events", q="Quillon Press")["total"] == 0
    cli("correct", event["victim_id"], "name=Quillon Press")
    assert client.event("Quillon Press")["id"] == event["id"]


def test_a_correction_is_marked_like_the_records_that_its_author_sees(workspace, client, event):
    def correct(clearance, **values):
        client.become("analyst", clearance)
        reply = client.post("/api/v1/correct", params={"wait": 60}, json={"id": event["id"], "values": values})
        assert reply.json()["applied"]

    load(workspace, "paidfeed", [NORVALE], tlp=Tlp.AMBER)
    resolve(workspace, accept=True)
    correct("amber", affected="7000")
    correct("green", country="DE")
    shown = client.api(f"/events/{event['id']}")
    assert (shown["country"], shown["affected"], len(shown["corrections"])) == ("DE", None, 1)
    assert [decision["right"] for decision in client.api("/decisions")] == ["country=DE"]
    client.become("viewer", "amber")
    assert client.event("norvale")["corrected"] == ["affected", "country"]


def test_corrections_travel_in_a_file_of_decisions(cli, event, tmp_path):
    cli("correct", event["victim_id"], "country=DE", "sector=Health care")
    file = tmp_path / "decisions.json"
    cli("decisions", "export", "-o", file)
    written = file.read_text()
    file.write_text(written.replace(json.loads(written)["decisions"][0]["action"], event["id"]))
    assert json.loads(cli("decisions", "import", file, "--json").out)["added"] == 2
    file.write_text(written.replace("Healthcare", "Magic"))
    assert "Magic" in cli("decisions", "import", file).err
    assert "belongs to an incident" in cli("correct", event["victim_id"], "date=2024").err


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ([("date", "03/04/2024")], "not a clear date"),
        ([("date", "2024-02-31")], "not a clear date"),
        ([("date", "2098-01-01")], "future|not a clear date"),
        ([("contry", "DE")], "country"),
        ([("affected", "lots")], "not a count"),
        ([("type", "ransomeware")], "ransomware"),
        ([("name", "")], "needs a letter"),
        ([("type", "insider"), ("incident_type", "other")], "twice"),
    ],
)
def test_a_doubtful_value_is_refused(typed, cause):
    with pytest.raises(Refusal, match=cause):
        read_values(typed)
