"""The replies and files that arrived whole, for showing what the store holds of each source."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from threatres.collect.rules.periods import FILE, INDEX
from threatres.store.database import Database, fetch_all, value


@dataclass(frozen=True)
class WholeReply:
    """A file, or all the pages of one reply."""

    source: str
    period: str
    location: str
    arrived_at: datetime
    # The digest of each page.
    payloads: list[str]
    records: int
    quarantined: int


def whole_replies(db: Database, sources: Sequence[str]) -> list[WholeReply]:
    """Each file once, and the last reply of each day for each period. The oldest come first."""
    query = """with pages as (
            select id, source, period, location, fetched_at, payload, records, rejected,
                count(*) filter (where completes_period) over (partition by source, period order by id desc) as age
            from arrivals where source = any(%(sources)s) and error is null and period <> %(index)s
        ), replies as (
            select source, period, max(location) as location, max(fetched_at) as arrived_at,
                array_agg(payload order by id) as payloads, sum(records)::int as records,
                sum(rejected)::int as quarantined
            -- A try that was interrupted leaves pages that the next one fetches again.
            from (select distinct on (source, period, age, payload) * from pages where age > 0
                order by source, period, age, payload, id desc) distinct_pages
            group by source, period, age
        )
        select source, period, location, arrived_at, payloads, records, quarantined from (
            select distinct on (source, period, copy) * from replies, lateral (select case
                when period = %(file)s then location || payloads[1]
                else (arrived_at at time zone 'UTC')::date::text end as copy) identity
            order by source, period, copy, arrived_at desc
        ) newest order by arrived_at"""
    return fetch_all(db, WholeReply, query, {"sources": list(sources), "index": INDEX, "file": FILE})


def records_by_month(db: Database, source: str) -> dict[str, int]:
    """How many of a source's records are dated in each month, as YYYY-MM."""
    query = """select left(coalesce(fields ->> 'reported', fields ->> 'occurred', fields ->> 'discovered', ''), 7),
        count(distinct record_id) from observations where source = %s group by 1"""
    return dict(db.execute(query, [source]).fetchall())


def log_state(db: Database) -> str:
    """Text that changes whenever something is fetched, imported or parsed again."""
    return str(value(db, "select concat((select max(id) from fetches), ' ', (select max(parsed_at) from parses))"))
