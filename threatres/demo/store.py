"""What the pipeline made of the demo's records."""

from collections.abc import Iterator
from typing import NamedTuple

from threatres.model.entities import EVENT
from threatres.store.database import Database, value

_BATCH_ROWS = 10_000


class PlacedReport(NamedTuple):
    source: str
    name: str
    reported: str
    event_id: str


def placed_reports(db: Database) -> Iterator[PlacedReport]:
    query = """select o.source, o.fields ->> 'name', o.fields ->> 'reported', m.entity_id
        from members m join observations o on o.seq = m.observation where m.entity_type = %s"""
    return map(PlacedReport._make, db.cursor().stream(query, [EVENT], size=_BATCH_ROWS))


def most_reported_event(db: Database) -> str | None:
    event_id: str | None = value(db, "select id from events order by records desc, id limit 1")
    return event_id
