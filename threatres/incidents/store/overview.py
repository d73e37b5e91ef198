"""Events counted by month, and by each value of the fields that are chosen from records."""

from threatres.incidents.fields import STORED_FIELDS
from threatres.incidents.model.counts import EventCounts, PeriodCount, ValueCount
from threatres.incidents.model.declarations import EventField
from threatres.incidents.store.filters import values_of
from threatres.store.database import Database, column, fetch_all, snapshot

_COUNTED_FIELDS = [field for field in STORED_FIELDS if field.from_records and not field.is_list]
_PERIODS = """select date_part('year', date)::int as year,
        case when not whole_year then date_part('month', date)::int end as month,
        date_meaning as meaning, sum(events)::int as events
    from (select date, date_precision = 'year' as whole_year, date_meaning, count(*) as events
        from events group by 1, 2, 3) days
    group by 1, 2, 3 order by 1, 2, 3"""


def event_counts(db: Database) -> EventCounts:
    with snapshot(db):
        by_field = {field.name: _count_by(db, field) for field in _COUNTED_FIELDS}
        return EventCounts(fetch_all(db, PeriodCount, _PERIODS), by_field)


def _count_by(db: Database, field: EventField) -> list[ValueCount]:
    """Values that differ only in letter case count as one."""
    query = f"""select min(name) as name, sum(events)::int as events from (
        select value as name, count(*) as events from {values_of(field)}
        where value <> '' group by 1
    ) spellings group by lower(name) order by 2 desc, 1"""
    return fetch_all(db, ValueCount, query)


def incident_sources(db: Database) -> list[str]:
    """The names of the catalogues that have records."""
    query = """select name from sources s where kind <> 'reference'
        and exists (select from parses p where p.source = s.name and p.records > 0) order by name"""
    return column(db, query)
