"""Stable ids. An id is made from a cluster's oldest record, its anchor, and follows that record from then on."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.model.ids import make_id
from threatres.model.values import Value


class Issued(Value, frozen=True):
    """An id that was published at some time, whether or not it still names an entity."""

    issued_at: float
    id: str
    anchor: str


class Identities(NamedTuple):
    # One for each cluster, in order.
    current: list[Issued]
    # Each id that names no cluster, with the id that now holds its anchor, if any does.
    retired: list[tuple[Issued, str | None]]


def assign_ids(
    entity_type: str,
    clusters: Sequence[Sequence[str]],
    issued: Sequence[Issued] = (),
    now: float = 0,
    preferred: Container[str] = (),
    in_use: Iterable[str] = (),
) -> Identities:
    """Give each cluster of record ids, oldest first, the oldest id anchored in it, or else a new one.

    An id in `preferred` wins over older ones. No new id is one of `issued`, or of `in_use`.
    """
    anchored: dict[str, list[Issued]] = {}
    for issued_id in issued:
        anchored.setdefault(issued_id.anchor, []).append(issued_id)
    taken = {issued_id.id for issued_id in issued}.union(in_use)
    identities = Identities([], [])
    for records in clusters:
        candidates = (
            [issued_id for record in records if record in anchored for issued_id in anchored.pop(record)]
            if anchored
            else []
        )
        if len(candidates) == 1:
            identities.current.append(candidates[0])
            continue
        # The sort is stable, so ids issued together rank by the age of their anchors.
        candidates.sort(key=lambda issued_id: (issued_id.id not in preferred, issued_id.issued_at))
        kept = candidates[0] if candidates else Issued(now, _unused_id(entity_type, records[0], taken), records[0])
        identities.current.append(kept)
        if candidates:
            identities.retired.extend((issued_id, kept.id) for issued_id in candidates[1:])
    identities.retired.extend((issued_id, None) for orphans in anchored.values() for issued_id in orphans)
    return identities


def reanchor(issued: Sequence[Issued], previous: Mapping[str, str], records: Sequence[str]) -> list[Issued]:
    """Move each id whose anchor is gone to its oldest remaining record. `previous` maps record id to entity id."""
    present = set(records)
    orphans = {issued_id.id for issued_id in issued if issued_id.anchor not in present}
    if not orphans:
        return list(issued)
    new_anchors = {previous[record]: record for record in reversed(records) if previous.get(record) in orphans}
    return [
        issued_id._replace(anchor=new_anchors[issued_id.id]) if issued_id.id in new_anchors else issued_id
        for issued_id in issued
    ]


def keep_unified_ids(
    issued: Sequence[Issued], previous: Mapping[str, str], clusters: Sequence[Sequence[str]]
) -> tuple[list[Issued], set[str]]:
    """Keep each id with the records that stay together, even if its anchor leaves them.

    Returns the ids with their anchors moved, and those that still have several records, which win in a merge.
    """
    together: dict[str, list[str]] = {}
    for records in clusters:
        for entity, count in Counter(previous[record] for record in records if record in previous).items():
            if count > 1:
                together.setdefault(entity, []).extend(record for record in records if previous.get(record) == entity)
    moved = [
        issued_id._replace(anchor=together[issued_id.id][0])
        if issued_id.id in together and issued_id.anchor not in together[issued_id.id]
        else issued_id
        for issued_id in issued
    ]
    return moved, set(together)


def _unused_id(entity_type: str, anchor: str, taken: set[str]) -> str:
    # A returning record can find its own id in use, if that id was moved to another anchor meanwhile.
    new = make_id(entity_type, anchor)
    while new in taken:
        new = make_id(entity_type, new)
    return new
