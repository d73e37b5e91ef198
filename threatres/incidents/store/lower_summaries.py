"""Writes how victims and events look to readers who may see only some of their records."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import orjson

from threatres.incidents.fields import StoredEvent
from threatres.incidents.store.events import EVENT_COLUMNS, event_values
from threatres.model.entities import Description
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.store.database import (
    Database,
    analyze,
    array,
    copy_rows,
    digest,
    fetch_all,
    is_bulk_write,
    json_text,
    value,
)


class Audience(NamedTuple):
    """The readers who may see a victim's sources at this clearance, and not all of those at the next."""

    clearance: Tlp
    based_on: list[str]
    next_based_on: list[str]


class LowerSummary(NamedTuple):
    id: str
    type: str
    audience: Audience
    description: Description
    records: int
    # None for a victim.
    event: StoredEvent | None


class ShownEntity(NamedTuple):
    """An entity as it was last published for everyone, or for one lower clearance."""

    id: str
    changed_at: datetime
    title: str
    records: int
    provenance: dict[str, object]
    event_fingerprint: int | None


class _EntityRow(NamedTuple):
    id: str
    anchor: str
    issued_at: datetime
    changed_at: datetime
    fingerprint: int
    records: int
    tlp: str
    type: str
    title: str
    sources: list[str]
    golden: str
    provenance: str


def last_shown(db: Database, record_ids: Iterable[str]) -> list[ShownEntity]:
    """The entities of these records that have no lower summary yet. Call it before publishing replaces them."""
    query = """select e.id, e.changed_at, e.title, e.records, e.provenance, v.fingerprint as event_fingerprint
        from entities e left join events v using (id)
        where e.id in (select entity_id from members where record_id = any(%s::uuid[]))
            and not exists (select from lower_entities where id = e.id)"""
    return fetch_all(db, ShownEntity, query, [array(record_ids)])


def write(
    db: Database, summaries: Iterable[LowerSummary], shown_before: Iterable[ShownEntity], within: Collection[str] | None
) -> None:
    """Replace the summaries of the entities `within`, or of all, writing only the difference."""
    part = "" if within is None else "where id = any(%(within)s::uuid[])"
    query = f"select id, clearance::text, fingerprint from lower_entities {part}"
    found = db.execute(query, {"within": array(within or ())}).fetchall()
    stored = {(entity_id, clearance): fingerprint for entity_id, clearance, fingerprint in found}
    changed = []
    for summary in summaries:
        key, fingerprint = (summary.id, summary.audience.clearance.value), _fingerprint(summary)
        if stored.get(key) == fingerprint:
            del stored[key]
        else:
            changed.append((summary, fingerprint))
    # What is left in `stored` has changed or gone.
    keys = [array(entity_id for entity_id, _ in stored), array(clearance for _, clearance in stored)]
    replaced = "(id, clearance) in (select * from unnest(%s::uuid[], %s::tlp[]))"
    query = f"""select e.id, e.changed_at, e.title, e.records, e.provenance, v.fingerprint as event_fingerprint
        from lower_entities e left join lower_events v using (id, clearance) where {replaced}"""
    shown: dict[str, list[ShownEntity]] = {}
    for entity in (*shown_before, *fetch_all(db, ShownEntity, query, keys)):
        shown.setdefault(entity.id, []).append(entity)
    for table in ("lower_entities", "lower_events"):
        db.execute(f"delete from {table} where {replaced}", keys)
    _insert(db, changed, shown)
    # An id moves to another record when its anchor is withdrawn, which need not change what these readers see.
    query = f"""update lower_entities l set anchor = e.anchor from (select id, anchor from entities {part}) e
        where e.id = l.id and e.anchor <> l.anchor"""
    db.execute(query, {"within": array(within or ())})
    if within is None and is_bulk_write(len(changed), len(found)):
        analyze(db, "lower_entities", "lower_events")


def _insert(db: Database, changed: list[tuple[LowerSummary, int]], shown: Mapping[str, list[ShownEntity]]) -> None:
    now = value(db, "select publication_time()")
    query = "select id, anchor, issued_at from entities where id = any(%s::uuid[])"
    found = db.execute(query, [array(summary.id for summary, _ in changed)])
    issued = {entity_id: (anchor, issued_at) for entity_id, anchor, issued_at in found}
    entity_rows, event_rows = [], []
    for summary, fingerprint in changed:
        description, audience = summary.description, summary.audience
        audience_values = (audience.clearance.value, audience.based_on, audience.next_based_on)
        event_fingerprint = summary.event and digest(orjson.dumps(event_values(summary.event)))
        # A hidden record must not show as a change, so the time stays while these readers see the same.
        provenance = json_text(description.provenance)
        looks = (description.title, summary.records, orjson.loads(provenance), event_fingerprint)
        unchanged = (entity.changed_at for entity in shown.get(summary.id, ()) if entity[2:] == looks)
        anchor, issued_at = issued[summary.id]
        row = _EntityRow(
            id=summary.id,
            anchor=anchor,
            issued_at=issued_at,
            changed_at=next(unchanged, now),
            fingerprint=fingerprint,
            records=summary.records,
            tlp=description.tlp.value,
            type=summary.type,
            title=description.title,
            sources=description.sources,
            golden=json_text(description.golden),
            provenance=provenance,
        )
        entity_rows.append((*row, *audience_values))
        if summary.event:
            event_rows.append((*event_values(summary.event), INCIDENTS, event_fingerprint, *audience_values))
    copy_rows(db, "lower_entities", [*_EntityRow._fields, *Audience._fields], entity_rows)
    copy_rows(db, "lower_events", [*EVENT_COLUMNS, "scope", "fingerprint", *Audience._fields], event_rows)


def _fingerprint(summary: LowerSummary) -> int:
    return digest(orjson.dumps([tuple(summary.audience), tuple(summary.description), summary.records, summary.event]))
