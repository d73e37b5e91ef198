"""Sets whom a connection reads as. Every query on it then returns only what that reader may see.

A reader's search path starts with a schema of views that have the tables' own names, so a query needs no condition
of its own. `visibility.py` says what each view shows.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from psycopg.pq import TransactionStatus

from threatres.model.access import OWNER, Role, User
from threatres.model.errors import among
from threatres.model.markings import Tlp
from threatres.store.database import (
    EDITION_READER_SCHEMA,
    EDITION_SCHEMA,
    OWNER_SEARCH_PATH,
    READER_SEARCH_PATH,
    Database,
    column,
    snapshot,
    value,
)


def read_as(db: Database, user: User) -> None:
    """Read as the user until this is next called. Inside a transaction, a rollback undoes it."""
    # The views are planned for one reader and one moment, so no plan may be kept.
    db.prepare_threshold = None
    db.execute(
        """select set_config('search_path',
                case when current_setting('threatres.edition', true) <> '' then %s || ', ' else '' end || %s, false),
            set_config('threatres.clearance', %s, false),
            set_config('threatres.groups', coalesce(%s::text[]::text, ''), false)""",
        [
            EDITION_SCHEMA if user.sees_everything else EDITION_READER_SCHEMA,
            OWNER_SEARCH_PATH if user.sees_everything else READER_SEARCH_PATH,
            user.clearance.value,
            None if user.groups is None else list(user.groups),
        ],
    )


@contextmanager
def reading_as(db: Database, user: User) -> Iterator[None]:
    """Read as the user for one block, and then as before. It works inside a transaction too."""
    before, prepare_threshold = current_reader(db), db.prepare_threshold
    read_as(db, user)
    try:
        yield
    finally:
        # A failed transaction accepts no statement, and rolling it back restores the reader.
        if not db.closed and db.info.transaction_status is not TransactionStatus.INERROR:
            read_as(db, before)
        db.prepare_threshold = prepare_threshold


@contextmanager
def reading_edition(db: Database, name: str | None) -> Iterator[None]:
    """A snapshot in which queries about incidents read the named edition, or with None today's answers."""
    with snapshot(db):
        if name is None:
            yield
            return
        editions: dict[str, str] = dict(db.execute("select name, id::text from editions order by id").fetchall())
        reader = current_reader(db)

        def switch_to(edition_id: str) -> None:
            db.execute("select set_config('threatres.edition', %s, true)", [edition_id])
            read_as(db, reader)

        switch_to(editions[among("edition", name, list(editions))])
        # After an error, the rollback undoes the switch.
        yield
        switch_to("")


def is_reading_edition(db: Database) -> bool:
    return value(db, "select current_setting('threatres.edition', true) <> ''") is True


def unrestricted(db: Database) -> AbstractContextManager[None]:
    """See everything for one block, for a check or a write that must take hidden rows into account."""
    return reading_as(db, OWNER)


def current_reader(db: Database) -> User:
    """The clearance and groups that the connection reads with. The name and the role are not known here."""
    clearance, groups = db.execute("select reader_clearance(), reader_groups()").fetchall()[0]
    return User("reader", Role.VIEWER, Tlp(clearance), None if groups is None else tuple(groups))


def hidden_sources(db: Database) -> set[str]:
    """The sources that are marked above the reader's clearance, for filtering names that no query supplies."""
    return set(column(db, "select unnest(hidden_sources())"))


def sources_with_hidden_records(db: Database) -> set[str]:
    """The sources that are marked above the reader's clearance, or that have a record which is."""
    return set(column(db, "select unnest(hidden_sources() || partly_hidden_sources())"))


def sees_whole_group(db: Database, group: str) -> bool:
    """Whether no record or entity of this group of sources is hidden from the reader."""
    query = """select not exists (select from hidden_observations join threatres.observations o using (seq)
            join threatres.sources s on s.name = o.source where s.asset_group = %(group)s)
        and not exists (select from threatres.entities e join entity_types t using (type)
            where t.scope = %(group)s and not exists (select from whole_entities where id = e.id))"""
    return bool(value(db, query, {"group": group}))
