"""Each reader sees an incident as the records that they may see give it."""

import json

import pytest

from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.store.clearance import reading_as
from threatres.store.database import column
from threatres.store.reader_views import stored_columns
from threatres_tests.builders import claim, load, resolve

DOMAIN = "norvalefreight.com"
SUPPLIERS = {"file": ("list.csv", b"name\nNorvale Freight\n")}


def add_public(workspace):
    filed = {"name": "NORVALE FREIGHT GMBH", "domain": DOMAIN, "reported": "2024-03-04"}
    load(workspace, "registry", [filed | {"affected": 900}, filed | {"reported": "2022-01-05"}], kind="notice")
    resolve(workspace)


def add_restricted(workspace, source="paidfeed", tlp=Tlp.AMBER, **fields):
    """It would change the title, date, actor, country, sector, type, count of records and confidence."""
    stated = {"domain": DOMAIN, "country": "IS", "sector": "Shipping", "data_types": ["Passwords"]} | fields
    rows = [
        claim("Norvale Freight", "2024-03-01", "greyowl", **stated),
        claim("Norvale Freight", "2019-01-01", **stated),
    ]
    load(workspace, source, rows, tlp=tlp, reliability="A", redistributable=False)
    resolve(workspace, accept=True)


def everything_about_norvale(client):
    events = client.api("/events", q="norvale")["results"]
    return {
        "events": events,
        "details": [client.api(f"/events/{event['id']}") for event in events],
        "victim": client.api(f"/victims/{events[0]['victim_id']}"),
        "export": client.api("/export", format="json")["events"],
        "changes": [client.api("/changes", type=entity_type) for entity_type in ("event", "victim")],
        "filtered": [
            client.api("/events", **wanted)["total"] for wanted in ({"country": "IS"}, {"type": "ransomware"})
        ],
        "screened": client.post("/api/v1/screen", params={"as_of": "2024-03-04"}, files=SUPPLIERS).json()["results"],
    }


def without_placements(seen):
    """A hidden record can be the one through which a visible record was first joined, and the rule is then blank."""
    if isinstance(seen, dict):
        return {
            key: without_placements(value) for key, value in seen.items() if key not in ("rule", "matched", "evidence")
        }
    return list(map(without_placements, seen)) if isinstance(seen, list) else seen


def test_a_hidden_record_changes_nothing_that_a_reader_sees(client, workspace):
    add_public(workspace)
    client.become("viewer", "green")
    before = everything_about_norvale(client)
    assert len(before["events"]) == 2 and before["screened"][0]["status"] == "hit"

    add_restricted(workspace)
    assert without_placements(everything_about_norvale(client)) == without_placements(before)
    add_restricted(workspace, "redfeed", Tlp.RED)
    assert without_placements(everything_about_norvale(client)) == without_placements(before)

    client.become("viewer", "amber")
    joined = client.event("norvale")
    assert (joined["id"], joined["sources"]) == (before["events"][0]["id"], ["paidfeed", "registry"])
    assert (joined["victim"], joined["actor"], joined["confidence"]) == ("Norvale Freight", "greyowl", "high")


def test_a_change_to_a_visible_record_reaches_the_reader(client, workspace):
    add_public(workspace)
    add_restricted(workspace)
    client.become("viewer", "green")
    since = client.api("/changes")["next_changed_since"]
    load(workspace, "leakindex", [claim("Norvale Freight", "2024-03-02", "greyowl", domain=DOMAIN)])
    resolve(workspace, accept=True)
    event = client.event("norvale")
    assert (event["sources"], event["date"]) == (["leakindex", "registry"], "2024-03-02")
    assert [change["id"] for change in client.api("/changes", changed_since=since)["results"]] == [event["id"]]


def test_raising_a_marking_hides_at_once_and_the_next_resolve_shows_the_rest(workspace, db):
    add_public(workspace)
    add_restricted(workspace, tlp=Tlp.CLEAR)
    db.execute("update sources set tlp = 'amber' where name = 'paidfeed'")
    with reading_as(db, owner_at(Tlp.GREEN)):
        assert column(db, "select sources from events") == [["registry"]]
        resolve(workspace)
        assert column(db, "select sources from events") == [["registry"]] * 2


@pytest.mark.parametrize("wanted", [{"format": "stix"}, {"format": "json", "shareable": True}])
def test_a_restricted_source_does_not_make_a_filed_incident_unshareable(client, workspace, wanted):
    def shared():
        exported = client.api("/export", **wanted)
        objects = [item for item in exported.get("objects", ()) if item["type"] != "note"]
        return without_placements(objects or [exported["tlp"], exported["events"]])

    add_public(workspace)
    before = shared()
    add_restricted(workspace)
    assert shared() == before and "NORVALE" in json.dumps(before)
    assert "amber" not in client.get("/api/v1/export", params=wanted).text.lower()


def test_the_lower_tables_have_every_column(db):
    columns = stored_columns(db)
    for table in ("entities", "events"):
        assert set(columns[table]) <= set(columns[f"lower_{table}"]), "add the column to both tables"


@pytest.mark.parametrize(
    ("setting", "option"),
    [
        ('tlp = "amber"', "--clearance=green"),
        ('tlp = "TLP:AMBER"\ntypo = 1', "--clearance=green"),
        ("redistributable = false", "--shareable"),
    ],
)
def test_a_sources_terms_in_the_settings_count_before_any_resolve(
    workspace, db, configure, cli, tmp_path, setting, option
):
    (posts := tmp_path / "posts.json").write_text(
        '[{"post_title": "Norvale Freight", "group_name": "nightjar", "discovered": "2024-03-01 10:00:00"}]'
    )
    assert cli("import", "ransomwatch", str(posts)).code == 0
    resolve(workspace)
    export = "export", option, "-o", str(tmp_path / "out.csv"), "--json"
    assert cli(*export).json["events"] == 1
    configure(f"[sources.ransomwatch]\n{setting}")
    assert cli(*export).json["events"] == 0
    # This workspace read the settings before they changed.
    resolve(workspace)
    query = "select (tlp, redistributable) <> ('clear', true) from sources where name = 'ransomwatch'"
    assert column(db, query) == [True]
