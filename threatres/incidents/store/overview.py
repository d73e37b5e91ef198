"""The figures of the overview: events by month and by value, and the latest and largest."""

from datetime import date, timedelta

from threatres.incidents.fields import STORED_FIELDS
from threatres.incidents.model.counts import EventCounts, PeriodCount, RecentTotal, ValueCount, WhatsNew
from threatres.incidents.model.declarations import EventField
from threatres.incidents.model.filters import EventFilter, Sort
from threatres.incidents.store.actor_groups import actor_groups
from threatres.incidents.store.filters import values_of
from threatres.incidents.store.search import search_events
from threatres.store.database import Database, fetch_all, snapshot

_COUNTED_FIELDS = [field for field in STORED_FIELDS if field.from_records and not field.is_list]
_RECENT_DAYS, _YEAR, _MOST_LISTED = (7, 30, 365), timedelta(365), 6
_PERIODS = """select date_part('year', date)::int as year,
        case when not whole_year then date_part('month', date)::int end as month,
        date_meaning as meaning, sum(events)::int as events
    from (select date, date_precision = 'year' as whole_year, date_meaning, count(*) as events
        from events group by 1, 2, 3) days
    group by 1, 2, 3 order by 1, 2, 3"""


def event_counts(db: Database) -> EventCounts:
    with snapshot(db):
        by_field = {field.name: _count_by(db, field) for field in _COUNTED_FIELDS if field.name != "actor"}
        groups = actor_groups(db)
        by_field["actor"] = [ValueCount(group.key, group.events) for group in groups]
        return EventCounts(fetch_all(db, PeriodCount, _PERIODS), by_field, {group.key: group.name for group in groups})


def whats_new(db: Database, today: date) -> WhatsNew:
    """Each figure comes from the search that the page links it to."""
    totals = []
    for days in _RECENT_DAYS:
        since = today - timedelta(days - 1)
        totals.append(RecentTotal(days, since, search_events(db, EventFilter(since=since, until=today), 1).total))
    latest = search_events(db, EventFilter(until=today), _MOST_LISTED).results
    since = ((latest and latest[0].date) or today) - _YEAR
    largest = search_events(db, EventFilter(sort=Sort.AFFECTED, since=since), _MOST_LISTED).results
    return WhatsNew(today, totals, list(latest), [event for event in largest if event.affected], since)


def _count_by(db: Database, field: EventField) -> list[ValueCount]:
    """Values that differ only in letter case count as one."""
    query = f"""select min(name) as name, sum(events)::int as events from (
        select value as name, count(*) as events from {values_of(field)}
        where value <> '' group by 1
    ) spellings group by lower(name) order by 2 desc, 1"""
    return fetch_all(db, ValueCount, query)


def incident_sources(db: Database) -> dict[str, str]:
    """The title of each catalogue that has records, by its name."""
    query = """select name, title from sources s where kind <> 'reference'
        and exists (select from parses p where p.source = s.name and p.records > 0) order by title"""
    return dict(db.execute(query).fetchall())
