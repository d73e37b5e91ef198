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


def fields_of(page):
    """What a browser would send for the rule's form."""
    fields = {}
    for field in LexborHTMLParser(page.text).css('[action="/settings"] :is(input, select)'):
        given = field.attributes
        if field.tag == "select":
            fields[given["name"]] = (field.css_first("[selected]") or field.css_first("option")).attributes["value"]
        elif given.get("type") != "checkbox" or "checked" in given:
            fields.setdefault(given["name"], []).append(given.get("value", "on") or "")
    del fields["csrf"]
    return fields


def titles(client):
    return [threat["title"] for threat in client.api("/entities")["results"]]


def test_an_entity_shows_its_contributors_and_its_alias_finds_its_victims(client, incidents, feed):
    feed("atlas", "Nightjar", aliases=["Dusk Heron"], country="AQ")
    feed("almanac", "Night-Jar", aliases=["Group 77"], country="BV")
    [entity] = client.api("/entities", q="dusk heron")["results"]
    listing = client.get("/entities?q=heron")
    assert "Dusk Heron, Group 77" in text_of(listing) and f'href="/entities/{entity["id"]}"' in listing.text
    shown = text_of(client.get(f"/id/{entity['id']}"))
    opening = shown.partition("Records 2")[0]
    for words in ("An invented ransomware group.", "Incidents 2", "Dusk Heron", "Norvale Freight", "Quillon Dental"):
        assert words in opening
    assert "Dusk Heron atlas" in shown and "Group 77 almanac" in shown
    assert client.api("/events", q="Dusk Heron")["total"] == client.api("/events", actor="group 77")["total"] == 2
    assert entity["id"] in client.get(f"/events/{client.event('quillon')['id']}").text


def test_a_unified_entity_needs_its_owning_group(client, incidents, feed):
    client.put("/api/v1/rule", json={"owning_group": "cti"})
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

    client.submit("/settings/run", **fields_of(preview))
    assert titles(client) == ["Night-Jar"]
    assert client.api("/rule")["criteria"][0]["types"] == ["threat-actor", "tool"]


def test_only_an_admin_edits_the_rule_and_a_bad_one_is_refused(client):
    refused = client.submit("/settings", **RULE | {"1.tlp_mode": "custom"})
    assert "Criterion 1: “Marking” is custom, so “Custom marking” is needed" in refused.text
    assert (refused.status_code, fields_of(refused)["1.tlp_mode"]) == (400, "custom")
    client.become("analyst")
    assert client.submit("/settings", **RULE).status_code == client.put("/api/v1/rule", json={}).status_code == 403


def test_the_preview_shows_changed_values_and_a_later_edit_is_previewed_before_it_runs(client, feed):
    feed("almanac", "Night-Jar")
    feed("atlas", "Nightjar")
    [title] = titles(client)
    source, other_title = ("atlas", "Nightjar") if title == "Night-Jar" else ("almanac", "Night-Jar")
    preview = client.submit("/settings/preview", **RULE | {"1.preferred_source": source})
    assert f"{title} Threat actor: becomes {other_title}" in text_of(preview)
    assert "Changed titles 1 Changed markings 0" in text_of(preview)

    again = client.submit("/settings/run", **fields_of(preview) | {"1.tlp_mode": "custom", "1.custom_tlp": "amber"})
    assert "nothing was saved or run" in text_of(again) and "TLP:CLEAR becomes TLP:AMBER" in text_of(again)
    assert client.api("/rule")["criteria"][0]["preferred_source"] is None

    client.submit("/settings/run", **fields_of(again))
    assert [(found["title"], found["tlp"]) for found in client.api("/entities")["results"]] == [(other_title, "amber")]
    assert client.post("/api/v1/rule/preview").json()["changed_values"] == []


def test_a_group_that_no_account_is_in_is_refused(client):
    client.become("admin", groups=["intel"])
    for path in ("/settings", "/settings/preview", "/settings/run"):
        refused = client.submit(path, **RULE | {"owning_group": "intl"})
        assert refused.status_code == 400 and "did you mean intel?" in refused.text
    assert client.post("/api/v1/rule/preview", json={"owning_group": "intl"}).status_code == 400
    assert "Saved." in text_of(client.submit("/settings", **RULE | {"owning_group": "intel"}))


def test_a_criterion_is_added_and_removed_and_an_old_tab_undoes_neither(client):
    old_tab = fields_of(client.get("/settings"))
    added = fields_of(client.submit("/settings/add", **old_tab)) | {"2.types": "tool"}
    assert "Saved." in text_of(client.submit("/settings", **added))
    assert "nothing changed" in text_of(client.submit("/settings", **added))
    assert client.submit("/settings", **old_tab).status_code == 409
    assert [criterion["types"] for criterion in client.api("/rule")["criteria"]] == [[], ["tool"]]
    client.submit("/settings", **fields_of(client.get("/settings")) | {"1.remove": "on"})
    assert [criterion["types"] for criterion in client.api("/rule")["criteria"]] == [["tool"]]
