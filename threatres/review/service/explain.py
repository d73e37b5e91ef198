"""Says why two records were or were not merged."""

from collections import defaultdict
from collections.abc import Sequence

from threatres.collect.store import fetches
from threatres.incidents.rules.resolve import Resolution, resolve_reports
from threatres.incidents.service.feed_actors import feed_actors
from threatres.incidents.service.normalize import as_report
from threatres.incidents.settings import ResolveSettings
from threatres.model.entities import DECLINED, EVENT, VICTIM, Grouping
from threatres.model.errors import NotFound
from threatres.model.records import REPORT
from threatres.normalize.intervals import gap
from threatres.resolution.store import decisions
from threatres.resolution.store.records import current_id
from threatres.review.model import ExplainedRecord, Explanation, ExplanationStep, MergeExplanation
from threatres.review.store import placements
from threatres.review.store.placements import PlacedRecord
from threatres.store.database import Database, snapshot
from threatres.workspace import Workspace


def explain(workspace: Workspace, db: Database, left_id: str, right_id: str) -> Explanation:
    """Takes ids of records or entities. Each entity type that holds both records is explained, victims first."""
    with snapshot(db):
        left, right = _find(db, left_id), _find(db, right_id)
        alone = _resolve_alone(workspace, db, left, right)
        types = sorted(left.entities.keys() & right.entities.keys(), key=lambda name: name != VICTIM)
        if VICTIM in (left.asked_as, right.asked_as):
            types = [name for name in types if name != EVENT]
        explanations = [_explain_type(db, entity_type, left, right, alone) for entity_type in types]
    return Explanation([_as_shown(left), _as_shown(right)], explanations or [_incomparable(left, right)])


def _find(db: Database, text: str) -> PlacedRecord:
    if record := placements.representative_record(db, current_id(db, text)):
        return record
    raise NotFound(f"nothing has the id {text.strip()}")


def _as_shown(record: PlacedRecord) -> ExplainedRecord:
    name = record.fields.get("name") or record.fields.get("title")
    return ExplainedRecord(record.record_id, record.source, name, entities=record.entities, skipped=record.skipped)


def _resolve_alone(workspace: Workspace, db: Database, *pair: PlacedRecord) -> Resolution | None:
    """Run the rules on just these two reports, since the store keeps only merges that were made or nearly made."""
    if any(record.type != REPORT for record in pair):
        return None
    sources = fetches.stored_sources(db)
    reports = [as_report(record.observation, sources) for record in pair]
    rules = workspace.settings.section(ResolveSettings).rules()
    return resolve_reports(reports, rules, decisions.decisions_in_force(db), feeds=feed_actors(db))


def _incomparable(*pair: PlacedRecord) -> MergeExplanation:
    reason = "they are not of the same type"
    for record in pair:
        if not record.entities:
            state = f"is skipped: {record.skipped}" if record.skipped else "is not resolved yet"
            reason = f"{record.record_id} {state}"
    return MergeExplanation("record", merged=False, reason=reason, steps=[])


def _explain_type(
    db: Database, entity_type: str, left: PlacedRecord, right: PlacedRecord, alone: Resolution | None
) -> MergeExplanation:
    if left.record_id == right.record_id:
        return MergeExplanation(entity_type, merged=True, reason="it is the same record", steps=[])
    if left.entities[entity_type] == right.entities[entity_type]:
        return _explain_merge(db, entity_type, left, right, alone)
    return _explain_split(db, entity_type, left, right, alone)


def _explain_merge(
    db: Database, entity_type: str, left: PlacedRecord, right: PlacedRecord, alone: Resolution | None
) -> MergeExplanation:
    all_steps = placements.merge_steps(db, left.entities[entity_type])
    steps = _shortest_path(all_steps, left.record_id, right.record_id)
    if not steps and alone and (edge := next(iter(_grouping(alone, entity_type).placed_by.values()), None)):
        steps = [ExplanationStep(left.record_id, right.record_id, edge.rule, edge.evidence)]
    if steps:
        reason = ", then ".join(dict.fromkeys(step.rule for step in steps))
    else:
        reason = "each is tied to another of its records"
        steps = [step for step in all_steps if step.left in (left.record_id, right.record_id)]
    return MergeExplanation(entity_type, merged=True, reason=reason, steps=steps)


def _explain_split(
    db: Database, entity_type: str, left: PlacedRecord, right: PlacedRecord, alone: Resolution | None
) -> MergeExplanation:
    links = placements.links_between(db, left.entities[entity_type], right.entities[entity_type])
    if declined := next((link.reason for link in links if link.type == DECLINED), None):
        reason = declined
    elif entity_type == EVENT and left.entities[VICTIM] != right.entities[VICTIM]:
        reason = "they are different victims"
    elif links and entity_type != EVENT:
        reason = "they are linked, and not the same"
    else:
        reason = _why_no_rule_matched(entity_type, alone) if alone else "no rule ties them"
    steps = [ExplanationStep(link.from_record, link.to_record, link.type, link.evidence) for link in links]
    return MergeExplanation(entity_type, merged=False, reason=reason, steps=steps)


def _grouping(resolution: Resolution, entity_type: str) -> Grouping:
    return resolution.victims if entity_type == VICTIM else resolution.events


def _shortest_path(steps: Sequence[ExplanationStep], start: str, end: str) -> list[ExplanationStep]:
    """The steps that lead from one record to the other; empty if there are none."""
    neighbours: dict[str | None, list[tuple[str | None, ExplanationStep]]] = defaultdict(list)
    for step in steps:
        neighbours[step.left].append((step.right, step))
        neighbours[step.right].append((step.left, step))
    path_to_end: dict[str | None, list[ExplanationStep]] = {end: []}
    queue = list(path_to_end)
    for record in queue:
        for neighbour, step in neighbours[record]:
            if neighbour not in path_to_end:
                path_to_end[neighbour] = [step, *path_to_end[record]]
                queue.append(neighbour)
    return path_to_end.get(start, [])


def _why_no_rule_matched(entity_type: str, alone: Resolution) -> str:
    grouping = _grouping(alone, entity_type)
    if grouping.declined:
        return grouping.declined[0].reason
    if len(grouping.clusters) == 1:
        return "these two fit by themselves, but other records keep them apart"
    left, right = alone.normalized
    if entity_type == VICTIM:
        return f"neither their names ({left.name.key}, {right.name.key}) nor their domains match"
    if left.actor and right.actor and left.actor != right.actor:
        return f"different actors: {left.actor}, {right.actor}"
    if not (left.date and right.date):
        return "no usable date"
    return f"dated {gap(left.date, right.date)} days apart, and no rule reaches that far without further evidence"
