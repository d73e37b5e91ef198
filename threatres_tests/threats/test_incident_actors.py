"""An actor is one entity across its versions, and reaches its incidents under every name."""

from threatres.threats.store.threats import find_threats, threat_details
from threatres_tests.builders import claim, load, resolve
from threatres_tests.threats.helpers import feed, groups, stated, stix, unified


def test_only_a_known_group_has_versions():
    names = ("LockBit", "LockBit 2.0", "lockbit5", "LockBit 3.0 Ransomware", "APT 1", "APT 2", "Nightjar", "Nightjar 2")
    found = groups(unified(*(stated("feed", name, type="malware") for name in names)))
    assert sorted(map(len, found)) == [1, 1, 1, 1, 4]


def test_an_entity_of_several_versions_is_not_named_after_one(workspace, db):
    feed(workspace, "vendor", stix("LockBit 2.0"), reliability="A")
    feed(workspace, "galaxy", stix("LockBit"), stix("lockbit3"))
    assert [threat.title for threat in find_threats(db, "lockbit3")] == ["LockBit"]


def test_a_state_actor_reaches_what_reports_attribute_to_it_and_no_claim(workspace, db, client):
    feed(workspace, "vendor", stix("Amber Heron", "Marsh Owl", "Nightjar", description="It spies on ministries."))
    stories = [claim("Norvale Freight", actor="Marsh Owl"), claim("Quillon Clinic", actor="Amber Heron (a.k.a. X12)")]
    load(workspace, "news", stories, kind="press")
    load(workspace, "index", [claim("Brindle Weavers", actor="nightjar")])
    resolve(workspace)
    (spy,) = find_threats(db, "marsh owl")
    assert [group.actor for group in threat_details(db, spy.id).claims] == ["amberheron", "marshowl"]
    for wanted in ({"actor": "Marsh Owl"}, {"q": "Amber Heron"}):
        found = client.api("/events", **wanted)["results"]
        assert sorted(event["victim"] for event in found) == ["Norvale Freight", "Quillon Clinic"]
    assert client.api(f"/events/{found[0]['id']}")["threat_entities"][0]["id"] == spy.id


def test_a_known_group_does_not_get_the_victims_of_its_successor(workspace, client):
    feed(workspace, "galaxy", stix("DarkSide", "BlackMatter", "Dusk Moth", type="malware", description="Ransomware."))
    load(workspace, "index", [claim("Norvale Freight", actor="blackmatter")])
    resolve(workspace)
    totals = [client.api("/events", actor=name)["total"] for name in ("DarkSide", "BlackMatter", "Dusk Moth")]
    assert totals == [0, 1, 1]
