import json
from itertools import combinations

import psycopg
import pytest
from psycopg.rows import dict_row

from threatres.alerts.service.watchlists import import_watchlist
from threatres.model.decisions import Decider, Decision, Tier, Verdict
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.ids import record_id
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.resolution.store.decisions import Outranked, decisions_in_force, record
from threatres.resolution.store.resolves import last_run
from threatres.review.service import decide
from threatres.review.service.applying import apply
from threatres.review.store import review_queue
from threatres.store.database import column
from threatres_tests.builders import claim, load, resolve
from threatres_tests.threats.helpers import ANALYST, entity_of, feed, sizes, stix

ALDER, BIRCH = "Alder Freight", "Birch Mills"
MODEL = Decider("a model", "looks alike", Tier.HOSTED_MODEL)


def fill(workspace):
    """Two victims with one event each, which three sources report."""
    for source in "abc":
        load(
            workspace,
            source,
            [claim(ALDER, domain="alder.com", key="alder"), claim(BIRCH, domain="birch.com", key="birch")],
        )
    resolve(workspace)


@pytest.fixture
def victims(workspace, db):
    fill(workspace)
    return sorted(entity_of(db, "victim").values())


def applied(workspace, action):
    assert apply(workspace, action.scope) is None
    assert audit_lineage(workspace).violations == 0
    return action.id


def test_every_verdict_records_its_tier_author_reason_and_time(db, victims):
    decide.merge(db, victims, ANALYST)
    decide.unmerge(db, [record_id("a", "alder")], ANALYST)
    decide.alias(db, victims[0], "Dusk Holdings", ANALYST)
    decide.junk(db, record_id("c", "birch"), ANALYST)
    found = db.cursor(row_factory=dict_row).execute("select * from identity_verdicts").fetchall()
    assert all(row["author"] and row["reason"] and row["decided_at"] for row in found)
    human = {row["verdict"] for row in found if (row["tier"], row["author"], row["reason"]) == ("human", *ANALYST[:2])}
    assert human >= {"same", "different", "alias", "junk"}
    assert sum(row["tier"] == "automatic" for row in found) == 12


def test_the_database_refuses_each_lower_tier_and_any_rewriting(db):
    insert = """insert into decisions
        (action, scope, entity_type, verdict, left_record, right_record, tier, author, reason)
        values (gen_random_uuid(), 'incidents', 'victim', %s, %s, %s, %s, '', '')"""
    for lower, higher in combinations(Tier, 2):
        left, right = record_id(lower, higher), record_id(higher, lower)
        db.execute(insert, ["same", left, right, lower.value])
        db.execute(insert, ["different", left, right, higher.value])
        with pytest.raises(psycopg.Error, match="cannot overrule"):
            db.execute(insert, ["same", right, left, lower.value])
    assert {decision.verdict for decision in decisions_in_force(db)} == {"different"}
    for statement in ("update decisions set tier = 'automatic'", "delete from decisions", "truncate decisions"):
        with pytest.raises(psycopg.Error, match="append-only"):
            db.execute(statement)


def test_a_lower_tier_cannot_get_round_a_higher_one(db, victims):
    apart = decide.unmerge(db, victims, ANALYST)
    pinned = decide.alias(db, victims[0], "Dusk Holdings", ANALYST)
    anchors = column(db, "select anchor from entities where type = 'victim'")
    others = [min({record_id(source, key) for source in "abc"} - {*anchors}) for key in ("alder", "birch")]
    for attempt in (
        lambda: decide.merge(db, victims, MODEL),
        lambda: record(db, INCIDENTS, [Decision("victim", Verdict.SAME, *others, tier=MODEL.tier)]),
        lambda: decide.undo(db, apart.id, MODEL),
        lambda: decide.undo(db, pinned.id, MODEL),
        lambda: decide.alias(db, victims[1], "dusk-holdings", MODEL),
        lambda: decide.junk(db, victims[0], MODEL),
    ):
        with pytest.raises(Outranked):
            attempt()
    assert len(decisions_in_force(db)) == 2


@pytest.mark.parametrize("entity_type", ["victim", "event"])
def test_merge_unmerge_and_undo_keep_ids_and_whole_entities(workspace, db, victims, entity_type):
    before = entity_of(db, entity_type)
    merged = applied(workspace, decide.merge(db, list(before.values()), ANALYST))
    assert sizes(db, entity_type) == sizes(db, "victim") == [6]
    (absorbed,) = set(before.values()) - set(entity_of(db, entity_type).values())
    parted = applied(workspace, decide.unmerge(db, [absorbed], ANALYST))
    assert (entity_of(db, entity_type), sizes(db, entity_type)) == (before, [3, 3])
    applied(workspace, decide.undo(db, parted, ANALYST))
    assert sizes(db, entity_type) == [6]
    applied(workspace, decide.undo(db, merged, ANALYST))
    assert entity_of(db, entity_type) == before
    with pytest.raises(Refusal, match="undone already"):
        decide.undo(db, merged, ANALYST)


@pytest.mark.parametrize("entity_type", ["victim", "event"])
def test_whichever_record_is_taken_out_the_others_stay_together(workspace, db, victims, entity_type):
    for source in "abc":
        taken = applied(workspace, decide.unmerge(db, [record_id(source, "alder")], ANALYST, entity_type))
        assert sizes(db, entity_type) == [1, 2, 3]
        assert review_queue.queue(db) == []
        apply(workspace, decide.undo(db, taken, ANALYST).scope)
    applied(workspace, decide.unmerge(db, [entity_of(db, entity_type)[ALDER]], ANALYST))
    assert sizes(db, entity_type) == [1, 1, 1, 3]
    applied(workspace, decide.merge(db, [record_id(source, "alder") for source in "abc"], ANALYST, entity_type))
    assert sizes(db, entity_type) == [3, 3]


@pytest.mark.parametrize("entity_type", ["victim", "event"])
@pytest.mark.parametrize("source", "abc")
def test_undoing_a_merge_parts_its_sides_after_a_record_was_split_off(workspace, db, victims, entity_type, source):
    sides = list(entity_of(db, entity_type).values())
    merged, double_click = (decide.merge(db, sides, ANALYST) for _ in range(2))
    assert double_click == merged
    applied(workspace, merged)
    applied(workspace, decide.unmerge(db, [record_id(source, "alder")], ANALYST, entity_type))
    assert sizes(db, entity_type) == [1, 5]
    applied(workspace, decide.undo(db, merged.id, ANALYST))
    assert sizes(db, entity_type) == [1, 2, 3]


@pytest.mark.parametrize("leaves_as_junk", [True, False])
def test_a_question_answered_different_stays_answered_when_a_record_leaves(workspace, db, leaves_as_junk):
    days = ("2024-01-01", "2024-04-10")
    for source in "abc":
        load(workspace, source, [claim(ALDER, day, domain="alder.com", key=day) for day in days])
    resolve(workspace)
    (question,) = review_queue.queue(db)
    applied(workspace, decide.answer(db, question.id, False, ANALYST))
    for source in "abc":
        record = record_id(source, days[0])
        leave = decide.junk(db, record, ANALYST) if leaves_as_junk else decide.unmerge(db, [record], ANALYST, "event")
        left = applied(workspace, leave)
        assert [item for item in review_queue.queue(db) if min(item.left.records, item.right.records) > 1] == []
        applied(workspace, decide.undo(db, left, ANALYST))


def test_what_cannot_be_merged_is_refused(db, victims):
    events = list(entity_of(db, "event").values())
    decide.unmerge(db, victims, ANALYST)
    refused = {"different types": [victims[0], events[0]], "one entity": victims[:1] * 2, "judged different": events}
    for message, ids in refused.items():
        with pytest.raises(Refusal, match=message):
            decide.merge(db, ids, ANALYST)
    with pytest.raises(NotFound):
        decide.merge(db, [victims[0], record_id("no", "such")], ANALYST)
    with pytest.raises(Refusal, match="is event, not victm"):
        decide.unmerge(db, events[:1], ANALYST, "victm")


def test_an_alias_draws_later_records_and_junk_stays_out(workspace, db, victims):
    decide.alias(db, entity_of(db, "victim")[ALDER], "Dusk Holdings", ANALYST)
    decide.junk(db, entity_of(db, "victim")[BIRCH], ANALYST)
    load(workspace, "d", [claim("Dusk Holdings")])
    assert resolve(workspace).figures["skipped_by_reason"] == {"judged junk": 3}
    assert sizes(db, "victim") == [4]


def test_a_rebuild_replaces_only_automatic_decisions(workspace, db, victims):
    decide.unmerge(db, [record_id("a", "alder")], MODEL)
    applied(workspace, decide.merge(db, victims, Decider("a script", "", Tier.AUTOMATIC)))
    assert sizes(db, "victim") == [6]
    resolve_group(workspace, INCIDENTS, rebuild=True)
    assert (sizes(db, "victim"), sizes(db, "event")) == ([3, 3], [1, 2, 3])


def test_a_decision_resolves_only_its_own_group_again(workspace, db, victims):
    before = last_run(db, INCIDENTS)
    applied(workspace, decide.merge(db, feed(workspace, "feed", stix("Moth"), stix("Wren")), ANALYST))
    assert resolve(workspace).inputs == before.inputs


def test_decisions_travel_to_another_store(workspace, db, victims, cli, new_database, monkeypatch, tmp_path):
    file = tmp_path / "decisions.json"
    decide.merge(db, victims, MODEL)
    decide.junk(db, record_id("c", "birch"), ANALYST)
    decide.undo(db, decide.alias(db, victims[0], "Dusk", ANALYST).id, ANALYST)
    assert cli("decisions", "export", "-o", file, "--json").json["decisions"] == 2
    monkeypatch.setenv("THREATRES_DATABASE_URL", new_database())
    fill(other := type(workspace)())
    with other.connect() as there:
        decide.unmerge(there, victims, ANALYST)
        content = json.loads(file.read_text())
        (bad := tmp_path / "bad.json").write_text(json.dumps({"decisions": [*content["decisions"], {"tier": "king"}]}))
        assert "decisions.2." in cli("decisions", "import", bad).err
        assert cli("decisions", "import", file, "--json").json == {"added": 1, "already_known": 0, "outranked": 1}
        assert cli("decisions", "import", file, "--json").json["added"] == 0
        assert sizes(there, "victim") == [2, 3]
        query = "select author, reason, decided_at from decisions where verdict = 'junk'"
        assert there.execute(query).fetchall() == db.execute(query).fetchall()


def test_the_queue_puts_watched_items_first_then_disputes_and_drops_what_is_decided(workspace, db, cli):
    names = {"alder": ALDER, "birch": BIRCH, "cedar": "Cedar Foundry"}
    load(
        workspace,
        "a",
        [claim(name, day, domain=f"{key}.com") for key, name in names.items() for day in ("2024-01-01", "2024-04-10")],
    )
    resolve(workspace)
    feed(workspace, "feed", stix("Moth", "Dusk"), stix("Wren", "Dusk"))
    plain = review_queue.queue(db, "event")
    assert len(plain) == 3
    review_queue.dispute(db, plain[1].id, "two models", "they disagree")
    import_watchlist(workspace, "suppliers", f"name\n{plain[2].left.title}\n".encode())
    listed = cli("review", "--json").json
    assert [item["id"] for item in listed["items"][:2]] == [plain[2].id, plain[1].id]
    assert listed["open"] == {"event": 3, "threat-actor": 1}
    assert "they disagree" in cli("review").out
    decide.answer(db, plain[0].id, False, ANALYST)
    for item in (plain[1], *review_queue.queue(db, "threat-actor")):
        assert len(cli("review", "--same", item.id, "--json").json["entities"]) == 1
    assert [item.id for item in review_queue.queue(db)] == [plain[2].id]
    assert cli("decisions", "undo", cli("decisions", "list", "--json").json["decisions"][-1]["id"]).code == 0
    assert len(review_queue.queue(db)) == 2
