"""Finds the bulk loads among the claims. They are stored, and kept up to date with the records that change."""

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
    _add_names(db, changes.removed, sign=-1)
    yield
    if not any(changes):
        return
    quiet_days = _add_names(db, changes.added, sign=1)
    # A day with too few names has no stored count to add to, so it is counted again.
    parameters = {"actors": [actor for actor, _ in quiet_days], "days": [day for _, day in quiet_days]}
    db.execute(f"delete from bulk_loads where names < {_FEWEST_NAMES} or (actor, day) in {_CHANGED_DAYS}", parameters)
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


def _add_names(db: Database, seqs: Collection[int], sign: int) -> list[tuple[str, date]]:
    """Add these observations' names to the stored loads, or take them off, unless another post of that day has them.

    Returns the actors and days for which there was no stored load to change.
    """
    query = f"""with changed as (
            select distinct actor, date, name_key from normalized where seq = any(%(seqs)s::bigint[]) and {_IS_POSTING}
        ), names as (
            select source, actor, date as day from changed,
                lateral (select seq from normalized where (actor, date) = (changed.actor, changed.date)
                    and name_key collate "C" = changed.name_key and {_IS_POSTING} offset 0) posts,
                lateral (select source, fields ->> 'name' as name from observations where seq = posts.seq offset 0) o
            where name is not null group by source, actor, date, name having bool_and(seq = any(%(seqs)s::bigint[]))
        ), updated as (
            update bulk_loads l set names = names + %(sign)s * added
            from (select source, actor, day, count(*) as added from names group by 1, 2, 3) n
            where (l.source, l.actor, l.day) = (n.source, n.actor, n.day) returning l.source, l.actor, l.day
        )
        select distinct actor, day from (select * from names except select * from updated) unstored"""
    return db.execute(query, {"seqs": array(seqs), "sign": sign}, prepare=False).fetchall() if seqs else []
