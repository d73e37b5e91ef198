"""Reads and writes the fields that `incidents/fields.py` declares."""

from collections.abc import Iterable
from operator import attrgetter

from threatres.incidents.fields import EVENT_FIELDS, STORED_FIELDS, StoredEvent
from threatres.incidents.model.declarations import EventField
from threatres.model.groups import INCIDENTS
from threatres.store.database import Database, sync_rows

# `repeat_victim` and `possibly_recycled` reveal an earlier event, so they need one that the reader may see.
_EARLIER = """exists (select from events p where p.victim_id = e.victim_id and p.id <> e.id and p.date <= e.date
    and not p.sources && %(hidden)s::text[] {})"""
# The fields that are not simply a column of `events e`. `own` is the event's row of `entities`, and `v` its victim's.
_EXPRESSIONS = {
    "repeat_victim": f"(e.repeat_victim and (%(all_visible)s or {_EARLIER.format('')}))",
    "possibly_recycled": f"(e.possibly_recycled and (%(all_visible)s or {_EARLIER.format('and p.actor <> e.actor')}))",
    # The victim's title may come from a hidden record, but the event's own title cannot.
    "victim": "case when v.sources && %(hidden)s::text[] then own.title else v.title end",
    "tlp": "own.tlp",
    "changed_at": "own.changed_at",
    "affected": "own.golden -> 'affected'",
}


def field_sql(field: EventField) -> str:
    return _EXPRESSIONS.get(field.name, f"e.{field.name}")


def with_fields(events: str, fields: Iterable[EventField] = EVENT_FIELDS, also: Iterable[str] = ()) -> str:
    """An unordered query for these fields of the rows that `events` selects, and for the expressions in `also`."""
    columns = [*(f"{field_sql(field)} as {field.name}" for field in fields), *also]
    return f"""select {", ".join(columns)}
        from ({events}) e join entities own on own.id = e.id join entities v on v.id = e.victim_id"""


def write_events(db: Database, events: Iterable[StoredEvent]) -> list[str]:
    """Make the table hold exactly these events. Returns the ids of those that were there before and have changed."""
    columns = [field.name for field in STORED_FIELDS]
    return sync_rows(db, "events", INCIDENTS, columns, map(attrgetter(*columns), events))
