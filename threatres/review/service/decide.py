"""Merging, unmerging and other verdicts, for every entity type. Each is stored at once, and shows after `apply`."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from threatres.model.access import OWNER, User
from threatres.model.decisions import Decision, Judge, Verdict
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import ACTORS
from threatres.model.ids import parse_id
from threatres.resolution.store import decisions
from threatres.resolution.store.decisions import Held
from threatres.review.store import review_queue
from threatres.store.database import Database

# An unmerge stores a decision for each pair that it parts.
MAX_PAIRS = 20_000
MAX_ALIAS_LENGTH = 300


class Action(NamedTuple):
    id: str
    scope: str


def merge(db: Database, ids: Sequence[str], judge: Judge, entity_type: str | None = None, user: User = OWNER) -> Action:
    """Make entities one. A report's id stands for its event, or with `entity_type` for its victim."""
    held = {}
    for wanted in map(parse_id, ids):
        one = _entity(db, wanted, entity_type, user)
        if one.scope == ACTORS and wanted != one.id and len(one.records) > 1:
            raise Refusal(f"{wanted} already contributes to {one.id}; merge that entity, or unmerge it first")
        held[one.id] = one
    if len(held) < 2:
        raise Refusal("these are one entity already")
    if len(types := sorted({one.type for one in held.values()})) > 1:
        raise Refusal(f"these are of different types: {', '.join(types)}")
    first, *others = held.values()
    pairs = {(first.records[0], other.records[0]) for other in others}
    for one, other in combinations(held.values(), 2):
        if first.type == EVENT:
            _refuse_parted_victims(db, one, other)
        # The new verdict replaces each earlier "different", or that would still keep them apart.
        pairs |= _decided(db, first.type, Verdict.DIFFERENT, one.records, other.records)
    return _record(db, first, judge, [(Verdict.SAME, *pair) for pair in sorted(pairs)])


def unmerge(
    db: Database, ids: Sequence[str], judge: Judge, entity_type: str | None = None, user: User = OWNER
) -> Action:
    """Part what the ids name. What is not named stays together.

    An entity alone is taken apart into its records. Records, with or without their entity, are taken out of it; two
    records alone are parted from each other. A retired id is parted from the entity that absorbed it, and two
    entities are kept apart from now on.
    """
    wanted = list(dict.fromkeys(map(parse_id, ids)))
    absorbed = {}
    for one in wanted:
        if retired := decisions.absorbed(db, one):
            absorbed[one], entity_type = retired.anchor, _entity(db, retired.into, None, user).type
    named = [_entity(db, absorbed.get(one, one), entity_type, user) for one in wanted[:1]]
    named += [_entity(db, absorbed.get(one, one), entity_type or named[0].type, user) for one in wanted[1:]]
    held, *others = {one.id: one for one in named}.values()
    if others:
        apart = combinations((one.records[0] for one in (held, *others)), 2)
        return _record(db, held, judge, [(Verdict.DIFFERENT, *pair) for pair in apart])
    if len(held.records) < 2:
        raise Refusal(f"{held.id} has one record, so there is nothing to unmerge")
    records = [absorbed.get(one, one) for one in wanted if one != held.id]
    if absorbed or (len(records) == 2 and held.id not in wanted):
        # Rules say which side each other record takes.
        sides = dict.fromkeys(records if len(records) > 1 else [*records, held.records[0]])
        return _record(db, held, judge, [(Verdict.DIFFERENT, *pair) for pair in combinations(sides, 2)])
    staying = [record for record in held.records if record not in records]
    parts = [records, staying] if records and staying else [[record] for record in held.records]
    return _record(db, held, judge, _partition(db, held, parts))


def alias(db: Database, id: str, name: str, judge: Judge, entity_type: str | None = None, user: User = OWNER) -> Action:
    """Pin a name to an entity. A report's id stands for its victim."""
    name = " ".join(name.split())
    if not any(map(str.isalnum, name)) or len(name) > MAX_ALIAS_LENGTH:
        raise Refusal(f"an alias needs a letter or a digit, and at most {MAX_ALIAS_LENGTH} characters")
    held = _entity(db, parse_id(id), entity_type, user)
    if held.type == EVENT:
        held = _entity(db, held.records[0], VICTIM, user)
    decision = Decision(held.type, Verdict.ALIAS, held.records[0], None, name, judge.tier, judge.author, judge.reason)
    return Action(decisions.record(db, held.scope, [decision]), held.scope)


def junk(db: Database, id: str, judge: Judge, user: User = OWNER) -> Action:
    """Leave a record, or all of an entity's, out of every entity."""
    held = _entity(db, wanted := parse_id(id), None, user)
    records = held.records if wanted == held.id else [wanted]
    return _record(db, held, judge, [(Verdict.JUNK, record, None) for record in records])


def answer(db: Database, item: str, same: bool, judge: Judge, user: User = OWNER) -> Action:
    """Decide an item of the review queue."""
    found = review_queue.queue(db, user, item=parse_id(item), watched_first=False)
    if not found:
        raise NotFound(f"{item} is not in the review queue")
    question, left, right = found[0]["entity_type"], found[0]["left"], found[0]["right"]
    if left["type"] == right["type"] == question:
        return (merge if same else unmerge)(db, [left["id"], right["id"]], judge, user=user)
    verdict, records = Verdict.SAME if same else Verdict.DIFFERENT, (left["record_id"], right["record_id"])
    decision = Decision(question, verdict, *records, None, judge.tier, judge.author, judge.reason)
    return Action(decisions.record(db, found[0]["scope"], [decision]), found[0]["scope"])


def undo(db: Database, action: str, judge: Judge, user: User = OWNER) -> Action:
    """Withdraw an action. Whatever it replaced is in force again."""
    action = parse_id(action)
    if not review_queue.history(db, user, action=action):
        raise NotFound(f"no decision has the id {action}; `threatres decisions list` shows them")
    scopes = decisions.undo(db, action, judge)
    if not scopes:
        raise Refusal(f"{action} is undone already")
    return Action(action, scopes[0])


def _entity(db: Database, wanted: str, entity_type: str | None, user: User) -> Held:
    found = decisions.entities_holding(db, wanted)
    if not found and (retired := decisions.absorbed(db, wanted)) and review_queue.can_see(db, user, [retired.into]):
        raise Refusal(f"{wanted} is now part of {retired.into}; use that id")
    held = next((one for one in found if one.type == entity_type), found[0] if found else None)
    if not held or not review_queue.can_see(db, user, [held.id]):
        raise NotFound(f"no entity has or holds the id {wanted}")
    if entity_type not in (None, held.type):
        raise Refusal(f"these are of different types: {wanted} is {held.type}, not {entity_type}")
    return held


def _decided(
    db: Database, entity_type: str, verdict: Verdict, one: Sequence[str], other: Sequence[str]
) -> set[tuple[str, str]]:
    found = decisions.between(db, one, other)
    return {
        (d["left_record"], d["right_record"])
        for d in found
        if (d["entity_type"], d["verdict"]) == (entity_type, verdict)
    }


def _refuse_parted_victims(db: Database, one: Held, other: Held) -> None:
    left, right = (_entity(db, event.records[0], VICTIM, OWNER) for event in (one, other))
    if left.id != right.id and _decided(db, VICTIM, Verdict.DIFFERENT, left.records, right.records):
        raise Refusal(f"their victims were judged different; merge {left.id} and {right.id} first")


def _partition(db: Database, held: Held, parts: list[list[str]]) -> list[tuple[Verdict, str, str | None]]:
    if (len(held.records) ** 2 - sum(len(part) ** 2 for part in parts)) // 2 > MAX_PAIRS:
        raise Refusal(f"that parts more than {MAX_PAIRS:,} pairs of records; take out a few at a time")
    verdicts: list[tuple[Verdict, str, str | None]] = [
        (Verdict.DIFFERENT, left, right) for one, other in combinations(parts, 2) for left in one for right in other
    ]
    # A record that leaves may be the one through which rules joined the others.
    same = set(map(frozenset, _decided(db, held.type, Verdict.SAME, held.records, held.records)))
    return verdicts + [
        (Verdict.KEPT, first, record) for first, *rest in parts for record in rest if {first, record} not in same
    ]


def _record(db: Database, held: Held, judge: Judge, verdicts: Iterable[tuple[Verdict, str, str | None]]) -> Action:
    decided = (Decision(held.type, *verdict, None, judge.tier, judge.author, judge.reason) for verdict in verdicts)
    return Action(decisions.record(db, held.scope, decided), held.scope)
