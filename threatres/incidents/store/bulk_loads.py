"""Finds the bulk loads among the claims. They are stored, and only the days whose records change are counted again."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date

from threatres.incidents.model.bulk_loads import BulkLoad
from threatres.incidents.store.bookmarks import ReportChanges
from threatres.incidents.store.tallies import has_stored_counts
from threatres.store.database import Database, array, fetch_all

_FEWEST_NAMES = 20
_IS_POSTING = "actor is not null and date_meaning = 'posting' and date_precision in ('day', 'second')"
_CHANGED_DAYS = "(select * from unnest(%(actors)s::text[], %(days)s::date[]))"


def bulk_loads(db: Database, after_observation: int = 0) -> list[BulkLoad]:
    """Among the records that are newer than this observation. The largest first."""
    is_stored = not after_observation and has_stored_counts(db, "bulk_loads")
    loads = "select * from bulk_loads" if is_stored else _counted("seq > %(after)s")
    query = f"""select l.* from ({loads}) l join sources s on s.name = l.source where s.kind = 'claim'
        order by names desc, day desc, source, actor"""
    return fetch_all(db, BulkLoad, query, {"after": after_observation})


@contextmanager
def updating_bulk_loads(db: Database, changes: ReportChanges | None) -> Iterator[None]:
    """For a block that makes these changes to `normalized`, or any. Call it inside a transaction."""
    if changes is None:
        yield
        db.execute("delete from bulk_loads")
        db.execute(f"insert into bulk_loads {_counted('true')}")
        return
    removed = _posts(db, changes.removed)
    yield
    # Most revisions leave the post as it was.
    if changed := {(actor, day) for actor, day, *_ in removed ^ _posts(db, changes.added)}:
        parameters = {"actors": [actor for actor, _ in changed], "days": [day for _, day in changed]}
        db.execute(f"delete from bulk_loads where (actor, day) in {_CHANGED_DAYS}", parameters)
        db.execute(f"insert into bulk_loads {_counted(f'(actor, date) in {_CHANGED_DAYS}')}", parameters)


def forget(db: Database, names: Collection[str], mark: str) -> None:
    """A redaction changes a record in place, so everything is counted again."""
    db.execute("delete from bulk_loads")


def _counted(condition: str) -> str:
    """A query for the loads of every kind of source, among the rows of `normalized` that meet the condition."""
    return f"""select source, actor, date as day, names from (
            select actor, date, array_agg(seq) as seqs from normalized where {condition} and {_IS_POSTING}
            group by actor, date having count(*) >= {_FEWEST_NAMES}
        ) crowded, lateral (
            select source, count(distinct (fields ->> 'name') collate "C") as names
            from observations where seq = any(seqs) group by source
        ) listed where names >= {_FEWEST_NAMES}"""


def _posts(db: Database, seqs: Collection[int]) -> set[tuple[str, date, str, str]]:
    query = f"""select actor, date, n.record_id, fields ->> 'name' from normalized n join observations using (seq)
        where seq = any(%s::bigint[]) and {_IS_POSTING}"""
    return set(db.execute(query, [array(seqs)]))
