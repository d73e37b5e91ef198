"""What the fetch log and the observations say about each source."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from threatres.collect.model import Arrival, QuarantinedRow, SourceActivity
from threatres.collect.rules.periods import FILE, INDEX
from threatres.collect.store.fetches import ARRIVAL_COLUMNS
from threatres.store.database import Database, column, columns_of, fetch_all

# About a week of hourly polls.
RECENT_ARRIVALS = 200
# Each row that was set aside. One that recurs in every copy of a list counts once.
_QUARANTINED = """select distinct on (source, reason, excerpt) source, reason, excerpt, count(*) as rows,
        min(position) as position, payload
    from quarantine where source = any(%s) group by source, reason, excerpt, payload
    order by source, reason, excerpt, count(*) desc"""


def source_activity(db: Database, sources: Sequence[str]) -> dict[str, SourceActivity]:
    """The activity of each of these sources, including those that were never tried."""
    query = """with fetched as (
            select a.source, max(fetched_at) as last_attempt,
                max(fetched_at) filter (where a.error is null) as last_success,
                max(fetched_at) filter (where period <> %(file)s) as last_request,
                max(fetched_at) filter (where period <> %(file)s and is_current_data) as last_reply,
                max(seen_at) filter (where is_current_data) as as_of,
                min(p.oldest) as first_record, max(p.newest) as newest_record
            from arrivals a left join parses p using (source, payload),
                -- An index or an old period says nothing of whether the newest records arrive.
                lateral (select a.error is null and severity <> 'warning' and period <> %(index)s as is_current_data) _
            where a.source = any(%(sources)s) group by a.source
        ), observed as materialized (
            -- Without the order, the planner would look for the source's first record in the whole table.
            select name as source, (
                select true from current_observations where source = name order by type limit 1) as has_records
            from unnest(%(sources)s::text[]) name
        )
        select source, last_attempt, last_success, last_request, last_reply, as_of, first_record, newest_record,
            -- The bound saves reading all that other sources have added since.
            (select collected_at from observations newest where has_records and newest.source = o.source and not revises
                and seq < coalesce((select max(upper(holds)) from parses p where p.source = o.source), 1::bigint << 62)
                order by seq desc limit 1) as last_new_record,
            has_records is true as has_records
        from observed o left join fetched using (source)"""
    found = fetch_all(db, SourceActivity, query, {"file": FILE, "index": INDEX, "sources": list(sources)})
    return {activity.source: activity for activity in found}


def record_counts(db: Database, sources: Sequence[str]) -> Counter[str]:
    """How many current records each of these sources has."""
    query = """select source, sum(observations)::bigint - (select count(*) from superseded s where s.source = o.source)
        from observation_counts o where source = any(%s) group by source"""
    return Counter(dict(db.execute(query, [list(sources)]).fetchall()))


def recent_arrivals(db: Database, sources: Sequence[str]) -> dict[str, list[Arrival]]:
    """For each of these sources, newest first."""
    query = f"""select {ARRIVAL_COLUMNS} from unnest(%s::text[]) name,
        lateral (select * from arrivals where source = name order by id desc limit %s) arrival order by id desc"""
    return _by_source(sources, fetch_all(db, Arrival, query, [list(sources), RECENT_ARRIVALS]))


def blocked_sources(db: Database, sources: Sequence[str]) -> set[str]:
    """Those whose last request was refused."""
    query = """select name from unnest(%s::text[]) name where (
        select severity from fetches where source = name and period <> %s order by id desc limit 1) = 'blocked'"""
    return set(column(db, query, [list(sources), FILE]))


def recent_imports(db: Database, sources: Sequence[str], since: datetime) -> dict[str, list[Arrival]]:
    """For each of these sources, the files that were imported or refused, newest first."""
    query = f"""select {ARRIVAL_COLUMNS} from arrivals arrival
        where source = any(%s) and period = %s and fetched_at > %s order by id desc"""
    return _by_source(sources, fetch_all(db, Arrival, query, [list(sources), FILE, since]))


def _by_source(sources: Sequence[str], arrivals: Sequence[Arrival]) -> dict[str, list[Arrival]]:
    by_source: dict[str, list[Arrival]] = {source: [] for source in sources}
    for arrival in arrivals:
        by_source[arrival.source].append(arrival)
    return by_source


def quarantined_rows(db: Database, source: str) -> list[QuarantinedRow]:
    query = f"select {columns_of(QuarantinedRow)} from ({_QUARANTINED}) q order by reason, excerpt"
    return fetch_all(db, QuarantinedRow, query, [[source]])


def quarantined_counts(db: Database, sources: Sequence[str]) -> dict[str, int]:
    """A source with no quarantined row is left out."""
    query = f"select source, sum(rows)::int from ({_QUARANTINED}) q group by source"
    return dict(db.execute(query, [list(sources)]).fetchall())
