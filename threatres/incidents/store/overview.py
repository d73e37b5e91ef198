"""The figures of the overview: events by month and by value, and the latest and largest."""

from datetime import date, timedelta

from threatres.incidents.model.counts import EventCounts, PeriodCount, RecentTotal, ValueCount, WhatsNew
from threatres.incidents.model.filters import EventFilter, Sort
from threatres.incidents.store.actor_groups import actor_groups
from threatres.incidents.store.filters import select_events
from threatres.incidents.store.search import first_events
from threatres.incidents.store.tallies import BY_DATE, COUNTED_FIELDS, tally
from threatres.store.database import Database, fetch_all, snapshot, value

_RECENT_DAYS, _YEAR, _MOST_LISTED = (7, 30, 365), timedelta(365), 6


def event_counts(db: Database) -> EventCounts:
    with snapshot(db):
        by_field = {name: _count_by(db, name) for name in COUNTED_FIELDS if name != "actor"}
        groups = actor_groups(db)
        by_field["actor"] = [ValueCount(group.key, group.events) for group in groups]
        return EventCounts(_periods(db), by_field, {group.key: group.name for group in groups})


def whats_new(db: Database, today: date) -> WhatsNew:
    """Each figure uses the filter of the search that the page links it to."""
    totals = []
    for days in _RECENT_DAYS:
        since = today - timedelta(days - 1)
        totals.append(RecentTotal(days, since, _count_between(db, since, today)))
    latest = first_events(db, EventFilter(until=today), _MOST_LISTED)
    since = ((latest and latest[0].date) or today) - _YEAR
    largest = first_events(db, EventFilter(sort=Sort.AFFECTED, since=since, min_affected=1), _MOST_LISTED)
    return WhatsNew(today, totals, list(latest), list(largest), since)


def _count_between(db: Database, since: date, until: date) -> int:
    selection = select_events(db, EventFilter(since=since, until=until))
    # A filter by date reads only columns that the tally has, so the tally can take the place of `events`.
    query = f"with events as ({tally(db, BY_DATE)}) select coalesce(sum(events), 0)::int from ({selection.sql}) e"
    return int(value(db, query, selection.parameters))


def _periods(db: Database) -> list[PeriodCount]:
    query = f"""select date_part('year', date)::int as year,
            case when date_precision <> 'year' then date_part('month', date)::int end as month,
            date_meaning as meaning, sum(events)::int as events
        from ({tally(db, BY_DATE)}) days group by 1, 2, 3 order by 1, 2, 3"""
    return fetch_all(db, PeriodCount, query)


def _count_by(db: Database, field: str) -> list[ValueCount]:
    """Values that differ only in letter case count as one."""
    query = f"""select min(value) as name, sum(events)::int as events from ({tally(db, field)}) spellings
        where value <> '' group by lower(value) order by 2 desc, 1"""
    return fetch_all(db, ValueCount, query)


def incident_sources(db: Database) -> dict[str, str]:
    """The title of each catalogue that has records, by its name."""
    query = """select name, title from sources s where kind <> 'reference'
        and (select min(type) from observations where source = s.name) is not null order by title"""
    return dict(db.execute(query).fetchall())
