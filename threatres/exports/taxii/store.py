"""Keeps the served objects in the order in which they were added."""

from collections.abc import Iterable
from dataclasses import asdict

from threatres.exports.store import last_change
from threatres.exports.taxii.model import ObjectFilter, Refresh, ServedObject
from threatres.model.batches import batches
from threatres.model.markings import Tlp
from threatres.store.database import Database, columns_of, copy_rows, fetch_all, fetch_first, value

_BATCH_SIZE = 20_000


def current_state(db: Database) -> Refresh:
    """The date is among the terms, so that every object is compared once a day."""
    query = """select md5(concat(current_date, (select max(id) from redactions), (select count(*) from leak_hosts), (
                select string_agg(concat_ws(' ', name, tlp, redistributable, credit, licence), ' ' order by name)
                from sources)))"""
    return Refresh(value(db, query), last_change(db))


def last_refresh(db: Database, clearance: Tlp) -> Refresh | None:
    query = f"select {columns_of(Refresh)} from taxii_refreshes where clearance = %s"
    return fetch_first(db, Refresh, query, [clearance.value])


def refresh(
    db: Database, clearance: Tlp, objects: Iterable[tuple[str, str, str]], state: Refresh, is_whole: bool
) -> None:
    """Store the id, version and content of each object. With `is_whole`, remove all others.

    Only a new object or a new version gets a new `date_added`.
    """
    db.execute("create temp table offered (position bigserial, id text, version timestamptz, content text)")
    # The objects come from a query on this connection, which cannot run during a COPY.
    for batch in batches(objects, _BATCH_SIZE):
        copy_rows(db, "offered", ("id", "version", "content"), batch)
    given = {"clearance": clearance.value, **state._asdict()}
    with db.transaction():
        db.execute("analyze offered")
        if is_whole:
            query = """delete from taxii_objects t
                where clearance = %(clearance)s and not exists (select from offered where id = t.id)"""
            db.execute(query, given)
        db.execute(
            """insert into taxii_objects as t (clearance, id, date_added, version, content)
            select %(clearance)s::tlp, id, start + position * interval '1 microsecond', version, content
            from offered, (select greatest(now(), max(date_added)) as start
                from taxii_objects where clearance = %(clearance)s::tlp) latest
            on conflict (clearance, id) do update set version = excluded.version, content = excluded.content,
                date_added = case when t.version = excluded.version then t.date_added else excluded.date_added end
            where t.content is distinct from excluded.content""",
            given,
        )
        db.execute(
            """insert into taxii_refreshes values (%(clearance)s, %(terms)s, %(last_change)s)
            on conflict (clearance) do update set terms = excluded.terms, last_change = excluded.last_change""",
            given,
        )


def served_objects(db: Database, clearance: Tlp, wanted: ObjectFilter) -> list[ServedObject]:
    """The oldest first. It gives one more than the limit, if there is one, to show that more follow."""
    query = f"""select {columns_of(ServedObject)} from taxii_objects
        where clearance = %(clearance)s and content is not null
            and date_added > coalesce(%(added_after)s::timestamptz, '-infinity')
            and (%(ids)s::text[] = '{{}}' or id = any(%(ids)s))
            and (%(types)s::text[] = '{{}}' or split_part(id, '--', 1) = any(%(types)s))
            and (%(versions)s::timestamptz[] = '{{}}' or version = any(%(versions)s))
        order by date_added limit %(limit)s + 1"""
    return fetch_all(db, ServedObject, query, asdict(wanted) | {"clearance": clearance.value})


def forget(db: Database, names: Iterable[str], mark: str) -> None:
    """Empty every object. The next request fills them again from the redacted records."""
    db.execute("update taxii_objects set content = null; delete from taxii_refreshes")
