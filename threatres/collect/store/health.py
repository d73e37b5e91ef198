"""What the fetch log and the observations say about each source."""

from collections.abc import Sequence

from threatres.collect.store.fetches import FILE
from threatres.store.database import Database, Row, rows

# About a week of hourly polls.
RECENT_ARRIVALS = 200


def activity(db: Database, sources: Sequence[str]) -> dict[str, Row]:
    """For each source that has been tried, when things last happened."""
    found = rows(
        db,
        """select a.source, max(fetched_at) as last_attempt,
            max(fetched_at) filter (where a.error is null) as last_success,
            max(fetched_at) filter (where period <> %(file)s) as last_request,
            max(fetched_at) filter (where period <> %(file)s and a.error is null) as last_reply,
            max(seen_at) filter (where a.error is null) as as_of, max(p.newest) as newest_record
        from arrivals a left join parses p using (source, payload)
        where a.source = any(%(sources)s) group by a.source""",
        {"file": FILE, "sources": list(sources)},
    )
    return {one.pop("source"): one for one in found}


def holdings(db: Database, sources: Sequence[str]) -> dict[str, Row]:
    """For each source with observations, its current records, and when one that was no revision last came."""
    found = rows(
        db,
        """select source, count(*) - (select count(*) from superseded s where s.source = o.source) as records,
            max(collected_at) filter (where not revises) as last_new_record
        from observations o where source = any(%s) group by source""",
        [list(sources)],
    )
    return {one.pop("source"): one for one in found}


def recent_arrivals(db: Database, source: str) -> list[Row]:
    """Newest first."""
    query = """select period, location, fetched_at, completes_period, records, rejected, unknown_fields, filled, error
        from arrivals where source = %s order by id desc limit %s"""
    return rows(db, query, [source, RECENT_ARRIVALS])


def quarantined(db: Database, source: str) -> list[Row]:
    """Each row that was set aside. One that recurs in every copy of a list counts once."""
    query = """select distinct on (reason, excerpt) reason, excerpt, count(*) as rows, min(position) as position,
        payload from quarantine where source = %s group by reason, excerpt, payload
        order by reason, excerpt, count(*) desc"""
    return rows(db, query, [source])
