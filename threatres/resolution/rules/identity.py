"""Stable ids. An id is made from a cluster's oldest record, its anchor, and follows that record from then on."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from threatres.model.ids import make_id


class Issued(NamedTuple):
    """An id that was published at some time, whether or not it still names an entity. Older ones sort first."""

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
    senior: Container[str] = (),
) -> Identities:
    """Give each cluster of record ids, oldest first, the oldest id anchored in it, or else a new one.

    A `senior` id goes before older ones.
    """
    anchored: dict[str, list[Issued]] = {}
    for one in issued:
        anchored.setdefault(one.anchor, []).append(one)
    taken = {one.id for one in issued}
    identities = Identities([], [])
    for records in clusters:
        claims = [one for record in records if record in anchored for one in anchored.pop(record)] if anchored else []
        if len(claims) == 1:
            identities.current.append(claims[0])
            continue
        # The sort is stable, so ids issued together rank by the age of their anchors.
        claims.sort(key=lambda one: (one.id not in senior, one.issued_at))
        kept = claims[0] if claims else Issued(now, _unused_id(entity_type, records[0], taken), records[0])
        identities.current.append(kept)
        if claims:
            identities.retired.extend((one, kept.id) for one in claims[1:])
    identities.retired.extend((one, None) for orphans in anchored.values() for one in orphans)
    return identities


def reanchor(issued: Sequence[Issued], previous: Mapping[str, str], records: Sequence[str]) -> list[Issued]:
    """Move each id whose anchor is gone to its oldest remaining record. `previous` maps record id to entity id."""
    present = set(records)
    orphans = {one.id for one in issued if one.anchor not in present}
    if not orphans:
        return list(issued)
    heirs = {previous[record]: record for record in reversed(records) if previous.get(record) in orphans}
    return [one._replace(anchor=heirs[one.id]) if one.id in heirs else one for one in issued]


def hold_unified(
    issued: Sequence[Issued], previous: Mapping[str, str], clusters: Sequence[Sequence[str]]
) -> tuple[list[Issued], set[str]]:
    """The ids, each moved off an anchor that leaves a group on its own; and those that name several records."""
    together: dict[str, list[str]] = {}
    for records in clusters:
        for entity, count in Counter(previous[record] for record in records if record in previous).items():
            if count > 1:
                together.setdefault(entity, []).extend(record for record in records if previous.get(record) == entity)
    moved = [
        one._replace(anchor=together[one.id][0]) if one.id in together and one.anchor not in together[one.id] else one
        for one in issued
    ]
    return moved, set(together)


def _unused_id(entity_type: str, anchor: str, taken: set[str]) -> str:
    # A returning record can find its own id in use, if that id was moved to another anchor meanwhile.
    new = make_id(entity_type, anchor)
    while new in taken:
        new = make_id(entity_type, new)
    return new
