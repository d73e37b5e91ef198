from datetime import date, timedelta

import pytest

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.search import search_events
from threatres.model.access import User
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import ACTORS
from threatres.model.markings import Tlp
from threatres.resolution.service.audit import audit_lineage
from threatres.review.service import decide
from threatres.review.service.applying import apply
from threatres.review.store import review_queue
from threatres.store.clearance import reading_as
from threatres.store.database import column
from threatres.threats.model.threats import ClaimingGroup, ThreatValue
from threatres.threats.model.unification import UnificationRule
from threatres.threats.service.unification import edit_contributor, preview_rule, run_on_existing, save_rule
from threatres.threats.store.threats import actors_named, find_threats, threat_details
from threatres.threats.store.unification import current_rule
from threatres_tests.builders import claim, load, resolve
from threatres_tests.threats.helpers import ANALYST, CLEAR, RED, bundle, feed, sizes, stix

ACTOR = "threat-actor"


def titles_seen_by(db, user):
    with reading_as(db, user):
        return sorted(threat.title for threat in find_threats(db))


def test_a_contributor_keeps_its_data_and_its_id_and_joins_one_entity_only(workspace, db):
    moth, wren = feed(workspace, "a", stix("Moth", country="AA"), stix("Wren"), reliability="A")
    alone = threat_details(db, moth)
    (other,) = feed(workspace, "b", stix("Owl", "Moth", country="BB"))
    whole = threat_details(db, other)
    assert (alone.status, whole.status, whole.id) == ("standalone", "unified", alone.id)
    contributors = [(record.id, record.status, record.fields["country"]) for record in whole.contributors]
    assert contributors == [(moth, "contributing", "AA"), (other, "contributing", "BB")]
    assert ThreatValue("country", "AA", "a", moth) in whole.values
    assert [conflict.attribute for conflict in whole.conflicts] == ["country"]
    with pytest.raises(Refusal, match="already contributes"):
        decide.merge(db, [other, wren], ANALYST)
    apply(workspace, decide.merge(db, [wren, whole.id], ANALYST).scope)
    assert threat_details(db, wren).id == whole.id


def test_only_contributors_can_be_edited_and_the_entity_follows(workspace, db):
    (moth,) = feed(workspace, "a", stix("Moth", country="AA", labels=["old"]), reliability="A")
    feed(workspace, "b", stix("Moth", country="BB"))
    (owl,) = feed(workspace, "c", stix("Owl"))
    whole = threat_details(db, moth).id
    with pytest.raises(Refusal, match="cannot be edited"):
        edit_contributor(workspace, whole, {"country": "ZZ"}, ANALYST)
    edit_contributor(workspace, moth, {"country": "ZZ", "tags": None}, ANALYST)
    edit_contributor(workspace, moth, {"aliases": ["Owl"]}, ANALYST)
    feed(workspace, "a", stix("Moth", country="AB", labels=["old"], description="revised"))
    edited = threat_details(db, owl)
    assert (edited.id, edited.golden["country"], edited.golden["description"]) == (whole, "ZZ", "revised")
    assert "tags" not in edited.golden
    assert [value.source for value in edited.values if value.attribute == "country"] == ["edits"]
    first = edited.contributors[0]
    assert (first.fields["country"], first.edit["author"]) == ("AB", "analyst")
    assert audit_lineage(workspace, rehash=True).violations == 0
    edit_contributor(workspace, moth, {}, ANALYST, revert=True)
    assert (threat_details(db, moth).golden["country"], threat_details(db, owl).status) == ("AB", "standalone")
    for bad in ({"tlp": "clear"}, {"name": ""}, {"confidence": 101}, {"start_time": "01/02/2024"}, {"colour": "red"}):
        with pytest.raises(Refusal):
            edit_contributor(workspace, owl, bad, ANALYST)


def test_switching_the_rule_off_keeps_unified_entities_and_still_allows_merging_by_hand(workspace, db):
    assert current_rule(db).admits("vulnerability", "anything")
    moth, wren, kite = feed(workspace, "a", stix("Moth"), stix("Wren"), stix("Kite"))
    feed(workspace, "b", stix("Moth"), stix("Lark"))
    save_rule(db, UnificationRule(enabled=False), "admin")
    # A new record that would match, a revision that would match, and one that no longer would.
    (late,) = feed(workspace, "c", stix("Wren"))
    feed(workspace, "b", stix("Renamed", key="Moth"), stix("Lark", "Kite"))
    assert [threat_details(db, id).status for id in (moth, wren, kite)] == ["unified", "standalone", "standalone"]
    decide.merge(db, [wren, late], ANALYST)
    decide.unmerge(db, [moth], ANALYST)
    apply(workspace, ACTORS)
    assert [threat_details(db, id).status for id in (moth, wren)] == ["standalone", "unified"]
    with pytest.raises(Refusal, match="off"):
        run_on_existing(workspace, "admin")


def test_switching_the_rule_on_affects_only_new_records_until_it_is_run_on_existing_data(workspace, db):
    save_rule(db, UnificationRule(enabled=False), "admin")
    for source in "ab":
        feed(workspace, source, stix("Moth"))
    save_rule(db, UnificationRule(), "admin")
    for source in "cd":
        feed(workspace, source, stix("Wren"))
    assert preview_rule(workspace).types[ACTOR].would_merge == 1
    apply(workspace, ACTORS)
    assert sizes(db, ACTOR) == [1, 1, 2]
    run_on_existing(workspace, "admin")
    assert sizes(db, ACTOR) == [2, 2]


def test_new_terms_reach_existing_entities_only_when_run_and_the_owning_group_hides_them(workspace, db):
    moth, wren, kite = feed(workspace, "a", stix("Moth"), stix("Wren"), stix("Kite"), reliability="A")
    feed(workspace, "b", stix("MOTH"))
    with pytest.raises(Refusal, match="no source typo"):
        save_rule(db, UnificationRule(criteria=[{"preferred_source": "typo"}]), "admin")
    save_rule(db, UnificationRule(owning_group="intel", criteria=[{"preferred_source": "b"}]), "admin")
    apply(workspace, decide.merge(db, [wren, kite], ANALYST).scope)
    outsider = User("outsider", groups=())
    assert titles_seen_by(db, outsider) == ["Moth"]
    run_on_existing(workspace, "admin")
    assert titles_seen_by(db, outsider) == []
    with reading_as(db, User("insider", groups=("intel",))):
        assert threat_details(db, moth).title == "MOTH"


def test_unmarked_data_is_amber_and_nothing_shows_above_a_clearance(workspace, db):
    (own,) = feed(workspace, "own", stix("Kite"))
    moth, wren, secret = stix("Moth", "Dusk"), stix("Wren"), stix("Owl", "Dusk", object_marking_refs=[RED])
    relationships = [
        stix(verb, type="relationship", relationship_type=verb, source_ref=moth["id"], target_ref=wren["id"], **marked)
        for verb, marked in {"uses": {"object_marking_refs": [CLEAR]}, "funds": {"object_marking_refs": [RED]}}.items()
    ]
    ids = feed(workspace, "public", moth, wren, secret, *relationships, tlp=Tlp.CLEAR)
    assert [threat_details(db, id).tlp for id in (own, *ids[:3])] == ["amber", "clear", "clear", "red"]
    reader = User("reader", clearance=Tlp.GREEN)
    assert titles_seen_by(db, reader) == ["Moth", "Wren"]
    with reading_as(db, reader):
        assert [(link.type, link.title) for link in threat_details(db, ids[0]).links] == [("uses", "Wren")]
        with pytest.raises(NotFound):
            threat_details(db, ids[2])
    with workspace.connect(reader) as limited:
        assert len(review_queue.queue(db)) == 1
        assert (review_queue.queue(limited), review_queue.open_counts(limited)) == ([], {})
        action = decide.unmerge(db, [ids[0], ids[2]], ANALYST)
        assert (len(review_queue.history(db)), review_queue.history(limited)) == (1, [])
        with pytest.raises(NotFound):
            decide.merge(limited, ids[1:3], ANALYST)
        with pytest.raises(NotFound):
            decide.undo(limited, action.id, ANALYST)


def test_half_life_decays_the_rank_and_nothing_else(workspace, db):
    seen = f"{date.today() - timedelta(days=100)}T12:00:00Z"
    feed(
        workspace,
        "a",
        *(stix(f"Moth {days}", last_seen=seen, x_half_life=days, confidence=80) for days in (1, 50, 100)),
    )
    found = find_threats(db, "moth")
    assert [threat.title for threat in found] == ["Moth 100", "Moth 50", "Moth 1"]
    assert [threat.relevance for threat in found] == pytest.approx([0.5, 0.25, 0], abs=0.01)
    assert threat_details(db, found[-1].id).golden["confidence"] == 80


def test_an_alias_finds_a_groups_victims_and_their_events_keep_its_name(workspace, db):
    load(workspace, "leaks", [claim("Alder Freight", actor="Nightjar"), claim("Birch Mills", actor="Wren")])
    resolve(workspace)
    before = column(db, "select (e.*)::text from events e order by id")
    gang, family, spies = feed(
        workspace,
        "a",
        stix("Grey Moth", "Nightjar", description="Extorts manufacturers."),
        stix("Nightjar Ransomware", "Duskcrypt", type="malware"),
        stix("Kite", "Wren", description="Spies on embassies."),
    )
    assert sorted(column(db, "select entity_id from event_entities")) == sorted(
        threat_details(db, id).id for id in (gang, family)
    )
    for alias in ("grey-moth", "Duskcrypt"):
        found = search_events(db, EventFilter(text=alias), 10).results
        assert [(event.victim, event.actor) for event in found] == [("Alder Freight", "nightjar")]
    assert actors_named(db, "Kite") == ["kite"], "a leak site goes by its other name"
    with reading_as(db, User("guest", clearance=Tlp.CLEAR, groups=())):
        assert actors_named(db, "Duskcrypt") == []
    apply(workspace, decide.alias(db, spies, "Wren", ANALYST).scope)
    assert threat_details(db, spies).claims == [ClaimingGroup("wren", 1)]
    assert column(db, "select (e.*)::text from events e order by id") == before


def test_a_revoked_object_leaves_its_entity(workspace, db):
    for source in "ab":
        feed(workspace, source, stix("Moth"))
    feed(workspace, "a", stix("Moth", revoked=True))
    assert (sizes(db, ACTOR), column(db, "select reason from skips")) == ([1], ["revoked or deprecated"])


def test_a_human_unmerge_survives_reimport_replay_and_rebuild(workspace, db, cli, tmp_path):
    (file := tmp_path / "bundle.json").write_bytes(bundle(stix("Moth")))
    for source in "ab":
        feed(workspace, source, stix("Moth"))
    assert cli("entities", "import", file, "--source", "My Feed").code == 0
    (whole,) = cli("entities", "show", "moth", "--json").json["matches"]
    assert {"id", "type", "title", "aliases"} <= whole.keys()
    (leaving,) = (record["id"] for record in whole["contributors"] if record["source"] == "my_feed")
    parts = cli("unmerge", whole["id"], leaving, "--reason", "a namesake", "--json").json["entities"]
    assert (parts[0]["id"], [part["records"] for part in parts]) == (whole["id"], [2, 1])
    file.write_bytes(bundle(stix("Moth", description="revised")))
    for command in (["entities", "import", file, "--source", "my_feed"], ["replay"], ["resolve", "--rebuild"]):
        ran = cli(*command)
        assert ran.code == 0, ran.err
        assert column(db, "select id from entities order by records desc") == [part["id"] for part in parts]
    assert "something else" in cli("entities", "import", file, "--source", "hibp").err
