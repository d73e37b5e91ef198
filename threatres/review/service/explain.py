"""Says why two records were or were not merged."""

from collections import defaultdict
from collections.abc import Sequence

from threatres.collect.store import fetches
from threatres.incidents.rules.resolve import Resolution, resolve_reports
from threatres.incidents.service.normalize import as_report
from threatres.incidents.settings import ResolveSettings
from threatres.model.access import OWNER, User
from threatres.model.entities import DECLINED, EVENT, VICTIM, Grouping
from threatres.model.errors import NotFound
from threatres.model.records import REPORT, Observation
from threatres.normalize.intervals import gap
from threatres.resolution.store import decisions
from threatres.resolution.store.records import current_id
from threatres.review.store import placements
from threatres.store.database import Database, Row, snapshot
from threatres.workspace import Workspace


def explain(workspace: Workspace, db: Database, left: str, right: str, user: User = OWNER) -> Row:
    """Takes ids of records or entities. A verdict has `type`, `merged`, `reason`, and `steps` of rule and evidence."""
    with snapshot(db):
        pair = [_find(db, text, user) for text in (left, right)]
        alone = _by_themselves(workspace, db, pair)
        types = sorted(pair[0]["entities"].keys() & pair[1]["entities"].keys(), key=lambda name: name != VICTIM)
        if any(one["asked_as"] == VICTIM for one in pair):
            types = [name for name in types if name != EVENT]
        verdicts = [_verdict(db, entity_type, pair, alone, user) for entity_type in types]
    records = [
        {
            "id": one["record_id"],
            "source": one["source"],
            "name": one["fields"].get("name") or one["fields"].get("title"),
        }
        | {"entities": one["entities"], "skipped": one["skipped"]}
        for one in pair
    ]
    return {"records": records, "verdicts": verdicts or [_incomparable(pair)]}


def _find(db: Database, text: str, user: User) -> Row:
    wanted = current_id(db, text)
    if found := placements.stand_in(db, wanted, user):
        return found
    raise NotFound(f"nothing has the id {text.strip()}")


def _by_themselves(workspace: Workspace, db: Database, pair: Sequence[Row]) -> Resolution | None:
    """What the rules make of just these two. The store holds only the merges that were made or nearly made."""
    if any(one["type"] != REPORT for one in pair):
        return None
    sources = fetches.stored_sources(db)
    reports = [as_report(Observation._make(one[field] for field in Observation._fields), sources) for one in pair]
    return resolve_reports(
        reports, workspace.settings.section(ResolveSettings).rules(), decisions.decisions_in_force(db)
    )


def _incomparable(pair: Sequence[Row]) -> Row:
    reason = "they are not of the same type"
    for one in pair:
        if not one["entities"]:
            reason = f"{one['record_id']} " + (
                f"is skipped: {one['skipped']}" if one["skipped"] else "is not resolved yet"
            )
    return {"type": "record", "merged": False, "reason": reason, "steps": []}


def _verdict(db: Database, entity_type: str, pair: Sequence[Row], alone: Resolution | None, user: User) -> Row:
    (left, right), (one, other) = (
        [side["record_id"] for side in pair],
        [side["entities"][entity_type] for side in pair],
    )
    grouping = alone and (alone.victims if entity_type == VICTIM else alone.events)
    verdict = {"type": entity_type, "merged": one == other}
    if left == right:
        return verdict | {"reason": "it is the same record", "steps": []}
    if one == other:
        ties = placements.ties(db, one, user)
        direct = (
            [
                {"left": left, "right": right, "rule": e.rule, "evidence": e.evidence}
                for e in grouping.placed_by.values()
            ][:1]
            if grouping
            else []
        )
        steps = _path(ties, left, right) or direct
        reason = (
            ", then ".join(dict.fromkeys(step["rule"] for step in steps)) or "each is tied to another of its records"
        )
        return verdict | {"reason": reason, "steps": steps or [tie for tie in ties if tie["left"] in (left, right)]}
    links = placements.links_between(db, one, other, user)
    steps = [
        {"left": link["left"], "right": link["right"], "rule": link["type"], "evidence": link["evidence"]}
        for link in links
    ]
    reason = next((link["reason"] for link in links if link["type"] == DECLINED), "")
    if not reason and entity_type == EVENT and pair[0]["entities"][VICTIM] != pair[1]["entities"][VICTIM]:
        reason = "they are different victims"
    elif not reason and links and entity_type != EVENT:
        reason = "they are linked, and not the same"
    return verdict | {"reason": reason or _why_not(entity_type, alone, grouping), "steps": steps}


def _path(ties: Sequence[Row], start: str, end: str) -> list[Row]:
    neighbours: dict[str, list[tuple[str, Row]]] = defaultdict(list)
    for tie in ties:
        neighbours[tie["left"]].append((tie["right"], tie))
        neighbours[tie["right"]].append((tie["left"], tie))
    # Searching from the end lets the way back be read in order.
    queue, came_by = [end], {end: (end, {"": ""})}
    for record in queue:
        for other, tie in neighbours[record]:
            if other not in came_by:
                came_by[other] = record, tie
                queue.append(other)
    steps = []
    while start in came_by and start != end:
        start, tie = came_by[start]
        steps.append(tie)
    return steps


def _why_not(entity_type: str, alone: Resolution | None, grouping: Grouping | None) -> str:
    if not (alone and grouping):
        return "no rule ties them"
    if grouping.declined:
        return grouping.declined[0].reason
    if len(grouping.clusters) == 1:
        return "these two fit by themselves, but other records keep them apart"
    one, other = alone.normalized
    if entity_type == VICTIM:
        return f"neither their names ({one.name.key}, {other.name.key}) nor their domains match"
    if one.actor and other.actor and one.actor != other.actor:
        return f"different actors: {one.actor}, {other.actor}"
    if not (one.date and other.date):
        return "no usable date"
    return f"dated {gap(one.date, other.date)} days apart, and no rule reaches that far without further evidence"
