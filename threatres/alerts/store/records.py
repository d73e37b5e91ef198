"""What the life cycle of alerts needs to know about how records arrived."""

from collections.abc import Iterable

from threatres.store.database import Database, array, column


def awaiting_resolve(db: Database, records: Iterable[str]) -> set[str]:
    """Those of these records that have a newer version than the one that was resolved."""
    query = """select record_id from members m where record_id = any(%s::uuid[]) and entity_type = 'event'
        and not exists (select from normalized n where n.seq = m.observation offset 0)"""
    return set(column(db, query, [array(records)]))


def backfilled(db: Database, observations: Iterable[int], after: int) -> set[int]:
    """Those of these observations that were loaded as history.

    That means a source first loaded after observation `after`, or a fetch of a source's history or of a past month.
    """
    query = r"""select o.seq from observations o where o.seq = any(%s::bigint[]) and (
            o.source in (select source from parses group by source having min(lower(holds)) > %s)
            or (select f.period = 'history'
                    or f.period ~ '^\d{4}-\d\d$' and f.period < to_char(f.fetched_at - interval '7 days', 'YYYY-MM')
                from fetches f where (f.source, f.payload) = (o.source, o.payload) order by f.id limit 1))"""
    return set(column(db, query, [array(observations), after]))
