"""Reads and writes the fields that `incidents/fields.py` declares."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from threatres.incidents.fields import EVENT_FIELDS, STORED_FIELDS
from threatres.incidents.model.declarations import EventField
from threatres.incidents.vendors.store.lookup import VENDOR_FIELDS, vendors_of_event
from threatres.model.groups import INCIDENTS
from threatres.store.syncing import SyncedRows
from threatres.store.visibility import has_record_marked, is_marking_version, own_marking
from threatres.store.write_queue import WriteQueue

# The date of a row of `events` or `normalized` as ISO text, no more exact than its precision.
AT_PRECISION = "left({0}.date::text, case {0}.date_precision when 'year' then 4 when 'month' then 7 else 10 end)"
EVENT_COLUMNS = [field.name for field in STORED_FIELDS]
event_values = attrgetter(*EVENT_COLUMNS)
NEWEST_FIRST = "e.date desc nulls last, e.id"
SEARCH_ORDER = f"e.relevance, {NEWEST_FIRST}"
SOME_REPORT_IS_MARKED = f"""exists (select from sources s, unnest(enum_range(s.tlp, null)) marking
    where asset_group = '{INCIDENTS}' and marking > s.tlp and {has_record_marked("s.name", "marking")})"""


def marking_of_records(victim_id: str) -> str:
    """SQL for the highest marking that a victim's records state for themselves. It applies to all its incidents."""
    return f"""case when {SOME_REPORT_IS_MARKED} then (select max({own_marking("marked")})
        from members own_record join observations marked on {is_marking_version("marked", "own_record")}
        where own_record.entity_id = {victim_id}) end"""


# The fields that are not a column of `events e`. `own` is the event's row of `entities`, and `v` is its victim's.
_EXPRESSIONS = {
    # After a source's marking is raised, a victim with a record of it is hidden until the next resolve.
    "victim": "coalesce(v.title, (select title from entities where id = e.id))",
    "tlp": f"greatest(own.tlp, {marking_of_records('e.victim_id')})",
    "changed_at": "own.changed_at",
    **{name: vendors_of_event(name) for name in VENDOR_FIELDS},
}


class Selection(NamedTuple):
    """`sql` selects rows of `events`, each with its `relevance` (0 is best), in no order."""

    sql: str
    parameters: dict[str, object]
    # No name has the words of the text, so these mention it or are similar spellings.
    approximate: bool = False
    # How to sort them, over the same rows as `e`.
    order: str = SEARCH_ORDER
    # For each victim that is selected as family, what it is to the organisation that the text names.
    family_ties: Mapping[str, str] = {}
    # `sql` without the filters, and the filters as a condition on its rows `e`.
    unfiltered: str = ""
    condition: str = "true"
    # By what they lack, the condition for the unfiltered rows `e` that one filter cannot judge and the others accept.
    unjudged: Mapping[str, str] = {}


def field_sql(field: EventField) -> str:
    return _EXPRESSIONS.get(field.name, f"e.{field.name}")


def with_fields(events: str, fields: Iterable[EventField] = EVENT_FIELDS, also: Iterable[str] = ()) -> str:
    """An unordered query for these fields of the rows that `events` selects, and for the expressions in `also`."""
    columns = [*(f"{field_sql(field)} as {field.name}" for field in fields), *also]
    # The planner leaves out a left join of which no column is used.
    return f"""select {", ".join(columns)}
        from ({events}) e left join entities own on own.id = e.id left join entities v on v.id = e.victim_id"""


def synced_events(queue: WriteQueue, within: Collection[str] | None) -> SyncedRows:
    """For replacing the events `within`, or all. It takes rows from `event_values`."""
    return SyncedRows(queue, "events", INCIDENTS, EVENT_COLUMNS, within)
