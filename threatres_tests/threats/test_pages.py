import pytest
from selectolax.lexbor import LexborHTMLParser

from threatres.model.groups import ACTORS
from threatres.model.markings import Tlp
from threatres.resolution.service.resolve import resolve_group
from threatres_tests.builders import load
from threatres_tests.web.client import text_of

RULE = {"enabled": "on", "owning_group": "everyone", "reliability": "B", "criterion": "1"}


@pytest.fixture
def feed(workspace):
    def add(source, name, tlp=Tlp.CLEAR, **fields):
        record = {"type": "threat-actor", "name": name, "description": "An invented ransomware group.", **fields}
        load(workspace, source, [record], "reference", group=ACTORS, tlp=tlp)
        resolve_group(workspace, ACTORS, accept=True)

    return add


def titles(client):
    return [threat["title"] for threat in client.api("/entities")["results"]]


def test_an_entity_shows_its_contributors_and_its_alias_finds_its_victims(client, incidents, feed):
    feed("atlas", "Nightjar", aliases=["Dusk Heron"], country="AQ")
    feed("almanac", "Night-Jar", aliases=["Group 77"], country="BV")
    [entity] = client.api("/entities", q="dusk heron")["results"]
    listing = client.get("/entities?q=heron")
    assert "Dusk Heron, Group 77" in text_of(listing) and f'href="/entities/{entity["id"]}"' in listing.text
    shown = text_of(client.get(f"/id/{entity['id']}"))
    for words in ("Unified from 2 records", "Dusk Heron atlas", "Group 77 almanac", "Contributors 2", "2 incidents"):
        assert words in shown
    assert client.api("/events", q="Dusk Heron")["total"] == client.api("/events", actor="group 77")["total"] == 2
    assert entity["id"] in client.get(f"/events/{client.event('quillon')['id']}").text


def test_a_unified_entity_needs_its_owning_group(client, incidents, feed):
    client.submit("/settings", **RULE | {"owning_group": "cti"})
    feed("atlas", "Nightjar", aliases=["Dusk Heron"])
    feed("almanac", "Nightjar")
    [entity] = client.api("/entities")["results"]
    for groups, sees in ((["desk"], False), (["cti"], True)):
        client.become("admin", groups=groups)
        assert (client.get(f"/entities/{entity['id']}").status_code == 200) is sees
        assert bool(titles(client)) is bool(client.api("/changes", type="threat-actor")["results"]) is sees
        assert bool(client.api("/events", q="Dusk Heron")["total"]) is sees
        assert (client.post("/api/v1/rule/preview").status_code == 200) is sees


def test_a_restricted_alias_finds_nothing(client, incidents, feed):
    feed("paidfeed", "Nightjar", Tlp.AMBER, aliases=["Dusk Heron"])
    assert client.api("/events", q="Dusk Heron")["total"] == 2
    client.become("admin", "green")
    assert (titles(client), client.api("/events", q="Dusk Heron")["total"]) == ([], 0)
    assert "paidfeed" not in text_of(client.get("/settings"))
    assert client.submit("/settings/preview", **RULE).status_code == 403


def test_the_rule_is_previewed_before_it_runs(client, feed):
    client.put("/api/v1/rule", json={"enabled": False})
    feed("atlas", "Nightjar")
    feed("almanac", "Night-Jar")
    edited = RULE | {"1.types": ["threat-actor", "tool"], "1.preferred_source": "almanac", "1.custom_half_life": ""}
    preview = client.submit("/settings/preview", **edited)
    assert "Would merge Night-Jar + Nightjar" in text_of(preview)
    assert (len(titles(client)), client.api("/rule")["enabled"]) == (2, False)

    fields = {}
    for field in LexborHTMLParser(preview.text).css('[action="/settings/run"] :is([checked], [selected], [required])'):
        name = (field.parent if field.tag == "option" else field).attributes["name"]
        fields.setdefault(name, []).append(field.attributes.get("value") or field.text() or "on")
    client.submit("/settings/run", **fields)
    assert titles(client) == ["Night-Jar"]
    assert client.api("/rule")["criteria"][0]["types"] == ["threat-actor", "tool"]


def test_only_an_admin_edits_the_rule_and_a_bad_one_is_refused(client):
    assert "custom_tlp is needed" in client.submit("/settings", **RULE | {"1.tlp_mode": "custom"}).text.lower()
    client.become("analyst")
    assert client.submit("/settings", **RULE).status_code == client.put("/api/v1/rule", json={}).status_code == 403
