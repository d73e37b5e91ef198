"""Merging, unmerging and other verdicts, for every entity type. Each is stored at once, and shows after `apply`."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

from threatres.model.access import Forbidden
from threatres.model.decisions import Decider, Decision, Verdict
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import ACTORS
from threatres.model.ids import parse_id
from threatres.resolution.store import decisions
from threatres.resolution.store.decisions import PublishedEntity, StoredDecision
from threatres.review.store import review_queue
from threatres.store.clearance import unrestricted
from threatres.store.database import Database

# An unmerge stores a decision for each pair of records that it separates.
MAX_PAIRS = 20_000
MAX_ALIAS_LENGTH = 300


class Action(NamedTuple):
    """The decisions that one command stored, which are undone together."""

    id: str
    scope: str


def merge(db: Database, ids: Sequence[str], decider: Decider, entity_type: str | None = None) -> Action:
    """Make entities one. A report's id stands for its event, or with `entity_type` for its victim."""
    entities = {}
    for wanted in map(parse_id, ids):
        entity = entity_of(db, wanted, entity_type)
        if entity.scope == ACTORS and wanted != entity.id and len(entity.records) > 1:
            raise Refusal(f"{wanted} already contributes to {entity.id}; merge that entity, or unmerge it first")
        entities[entity.id] = entity
    if len(entities) < 2:
        raise Refusal("these are one entity already")
    if len(types := sorted({entity.type for entity in entities.values()})) > 1:
        raise Refusal(f"these are of different types: {', '.join(types)}")
    first, *others = entities.values()
    pairs = {(first.records[0], other.records[0]) for other in others}
    for left, right in combinations(entities.values(), 2):
        if first.type == EVENT:
            _refuse_if_victims_differ(db, left, right)
        # Replace each earlier "different" between them, which would otherwise still keep them apart.
        pairs |= _decided_pairs(db, first.type, Verdict.DIFFERENT, left.records, right.records)
    with db.transaction():
        action = store_action(db, first.scope, decider, _on_pairs(first.type, Verdict.SAME, sorted(pairs)))
        decisions.keep_sides(db, action.id, (entity.records for entity in entities.values()))
    return action


def unmerge(db: Database, ids: Sequence[str], decider: Decider, entity_type: str | None = None) -> Action:
    """Separate what the ids name, and keep the rest together.

    - One entity is split into its single records.
    - Records, given with or without their entity, are taken out of it.
    - Exactly two records, given without their entity, are separated from each other.
    - A retired id is separated from the entity that absorbed it.
    - Two or more entities are kept apart from now on.
    """
    wanted = list(dict.fromkeys(map(parse_id, ids)))
    # Each retired id stands for the record that it followed.
    retired = {given: found for given in wanted if (found := decisions.redirect_of(db, given))}
    for absorbed in retired.values():
        entity_type = entity_of(db, absorbed.into, None).type
    targets = [retired[given].anchor if given in retired else given for given in wanted]
    entity = entity_of(db, targets[0], entity_type)
    entities = {found.id: found for found in (entity, *(entity_of(db, other, entity.type) for other in targets[1:]))}
    if len(entities) > 1:
        pairs = combinations((found.records[0] for found in entities.values()), 2)
        return store_action(db, entity.scope, decider, _on_pairs(entity.type, Verdict.DIFFERENT, pairs))
    if len(entity.records) < 2:
        raise Refusal(f"{entity.id} has one record, so there is nothing to unmerge")
    records = [target for target in targets if target != entity.id]
    if retired or (len(records) == 2 and entity.id not in wanted):
        # Only these records are separated. The rules decide which of them each other record stays with.
        sides = dict.fromkeys(records if len(records) > 1 else [*records, entity.records[0]])
        return store_action(
            db, entity.scope, decider, _on_pairs(entity.type, Verdict.DIFFERENT, combinations(sides, 2))
        )
    staying = [record for record in entity.records if record not in records]
    parts = [records, staying] if records and staying else [[record] for record in entity.records]
    apart = _still_apart(db, entity, staying) if records else []
    return store_action(db, entity.scope, decider, _split_into(db, entity, parts) + apart)


def alias(db: Database, id: str, name: str, decider: Decider, entity_type: str | None = None) -> Action:
    """Pin a name to an entity. A report's id stands for its victim."""
    name = " ".join(name.split())
    if not any(map(str.isalnum, name)) or len(name) > MAX_ALIAS_LENGTH:
        raise Refusal(f"an alias needs a letter or a digit, and at most {MAX_ALIAS_LENGTH} characters")
    entity = entity_of(db, parse_id(id), entity_type)
    if entity.type == EVENT:
        entity = entity_of(db, entity.records[0], VICTIM)
    return store_action(
        db, entity.scope, decider, [Decision(entity.type, Verdict.ALIAS, entity.records[0], value=name)]
    )


def junk(db: Database, id: str, decider: Decider) -> Action:
    """Leave a record, or all of an entity's, out of every entity."""
    entity = entity_of(db, wanted := parse_id(id), None)
    records = entity.records if wanted == entity.id else [wanted]
    junked = [Decision(entity.type, Verdict.JUNK, record) for record in records]
    staying = [record for record in entity.records if record not in records]
    return store_action(db, entity.scope, decider, junked + _still_apart(db, entity, staying))


def answer(db: Database, item: str, same: bool, decider: Decider) -> Action:
    """Decide an item of the review queue."""
    question = next(iter(review_queue.queue(db, item=parse_id(item), watched_first=False)), None)
    if not question:
        raise NotFound(f"{item} is not in the review queue")
    left, right = question.left, question.right
    on_identity = left.type == right.type == question.entity_type
    if on_identity and (same or not (left.record_id and right.record_id)):
        return (merge if same else unmerge)(db, [left.id, right.id], decider)
    # The verdict is on the two records that raised the question, so it holds wherever they go. A question about a
    # relation, such as authorship, is only about those two.
    verdict = Verdict.SAME if same else Verdict.DIFFERENT
    decision = Decision(question.entity_type, verdict, str(left.record_id), right.record_id)
    return store_action(db, question.scope, decider, [decision])


def undo(db: Database, action: str, decider: Decider) -> Action:
    """Withdraw an action. Whatever it replaced is in force again."""
    action = parse_id(action)
    if not review_queue.history(db, action=action):
        raise NotFound(f"no decision has the id {action}; `threatres decisions list` shows them")
    with db.transaction():
        withdrawn = decisions.undo(db, action, decider)
        if not withdrawn:
            raise Refusal(f"{action} is undone already")
        for side in decisions.merged_sides(db, action):
            _pin_again(db, side, withdrawn, decider)
    return Action(action, withdrawn[0].scope)


def _pin_again(db: Database, side: Sequence[str], withdrawn: Sequence[StoredDecision], decider: Decider) -> None:
    """Keep one side of an undone merge together, as the later splits whose pins were withdrawn had kept the whole."""
    latest_pins = {pin.entity_type: pin for pin in withdrawn if pin.verdict is Verdict.KEPT}
    named = {record for decision in withdrawn for record in (decision.left_record, decision.right_record)}
    records = [record for record in side if record in named]
    for entity_type, pin in latest_pins.items():
        apart = _decided_pairs(db, entity_type, Verdict.DIFFERENT, records, records)
        parts: dict[str, list[str]] = {}
        for record in records:
            first = next((first for first in parts if (first, record) not in apart), record)
            parts.setdefault(first, []).append(record)
        decisions.record(db, pin.scope, _signed(_pins(db, entity_type, parts.values()), decider), pin.action)


def entity_of(db: Database, wanted: str, entity_type: str | None) -> PublishedEntity:
    """The entity that has this id, or that holds the record with this id. The reader must be able to see it."""
    with unrestricted(db):
        found = decisions.entities_holding(db, wanted)
    if not found and (retired := decisions.redirect_of(db, wanted)) and review_queue.is_visible(db, retired.into):
        raise Refusal(f"{wanted} is now part of {retired.into}; use that id")
    entity = next((entity for entity in found if entity.type == entity_type), found[0] if found else None)
    if not entity or not review_queue.is_visible(db, entity.id):
        if entity and review_queue.is_shown(db, entity.id):
            raise Forbidden(f"only a user who may see all of its records can change {entity.id}")
        raise NotFound(f"no entity has or holds the id {wanted}")
    if entity_type not in (None, entity.type):
        raise Refusal(f"these are of different types: {wanted} is {entity.type}, not {entity_type}")
    return entity


def _decided_pairs(
    db: Database, entity_type: str, verdict: Verdict, left: Sequence[str], right: Sequence[str]
) -> set[tuple[str, str]]:
    """The pairs of records, one from each side, on which this verdict is in force."""
    others = set(right)
    return {pair for pair in _pairs_from(db, entity_type, verdict, left) if pair[1] in others}


def _pairs_from(db: Database, entity_type: str, verdict: Verdict, records: Sequence[str]) -> set[tuple[str, str]]:
    """The pairs on which this verdict is in force that have one of the records, with that record first."""
    own = set(records)
    return {
        pair
        for decision in decisions.decisions_naming(db, records)
        if decision.right and (decision.entity_type, decision.verdict) == (entity_type, verdict)
        for pair in ((decision.left, decision.right), (decision.right, decision.left))
        if pair[0] in own
    }


def _still_apart(db: Database, entity: PublishedEntity, staying: Sequence[str]) -> list[Decision]:
    """The "different" verdicts on an entity, restated for the records that stay when the others leave it.

    A verdict on two entities names one record of each. It would otherwise leave with that record.
    """
    stays = set(staying)
    pairs = _pairs_from(db, entity.type, Verdict.DIFFERENT, entity.records)
    covered = {other for record, other in pairs if record in stays}
    others = {other for _, other in pairs} - covered - set(entity.records)
    return _on_pairs(entity.type, Verdict.DIFFERENT, product(staying[:1], sorted(others)))


def _refuse_if_victims_differ(db: Database, *events: PublishedEntity) -> None:
    # The victims can have records that the reader may not see, and decisions on those count too.
    with unrestricted(db):
        left, right = (entity_of(db, event.records[0], VICTIM) for event in events)
        if left.id != right.id and _decided_pairs(db, VICTIM, Verdict.DIFFERENT, left.records, right.records):
            raise Refusal(f"their victims were judged different; merge {left.id} and {right.id} first")


def _split_into(db: Database, entity: PublishedEntity, parts: list[list[str]]) -> list[Decision]:
    """The decisions that keep these parts of an entity apart, and keep each part together."""
    if (len(entity.records) ** 2 - sum(len(part) ** 2 for part in parts)) // 2 > MAX_PAIRS:
        raise Refusal(f"that parts more than {MAX_PAIRS:,} pairs of records; take out a few at a time")
    apart = (pair for two_parts in combinations(parts, 2) for pair in product(*two_parts))
    return _on_pairs(entity.type, Verdict.DIFFERENT, apart) + _pins(db, entity.type, parts)


def _pins(db: Database, entity_type: str, parts: Collection[Sequence[str]]) -> list[Decision]:
    """Keep each part together. The record that leaves may be the only one through which the rules joined the others."""
    same = _pairs_from(db, entity_type, Verdict.SAME, [first for first, *_ in parts])
    together = ((first, record) for first, *rest in parts for record in rest if (first, record) not in same)
    return _on_pairs(entity_type, Verdict.KEPT, together)


def _on_pairs(entity_type: str, verdict: Verdict, pairs: Iterable[tuple[str, ...]]) -> list[Decision]:
    return [Decision(entity_type, verdict, left, right) for left, right in pairs]


def _signed(unsigned: Iterable[Decision], decider: Decider) -> list[Decision]:
    return [decision._replace(**decider._asdict()) for decision in unsigned]


def store_action(db: Database, scope: str, decider: Decider, unsigned: Iterable[Decision]) -> Action:
    signed = _signed(unsigned, decider)
    # After a double click, undoing the second action would leave the first in force.
    if repeated := decisions.action_stating(db, signed):
        return Action(repeated, scope)
    return Action(decisions.record(db, scope, signed), scope)
