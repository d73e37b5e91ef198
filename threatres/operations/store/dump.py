"""Every table as COPY text, which any supported PostgreSQL version can load."""

from collections.abc import Callable, Collection
from graphlib import TopologicalSorter
from typing import IO

from threatres.model.errors import Refusal
from threatres.store.database import Database, column, value
from threatres.store.migrations import apply_migrations
from threatres.store.visibility import OPEN_TO_ALL, VISIBILITY

_CHUNK_BYTES = 1 << 20
# Any command may write to these tables, so a store with rows only in them still counts as empty.
_BOOKKEEPING = (
    *("migrations", "sources", "resolves", "multi_valued", "entity_types"),
    *("audited_writes", "clean_audits", "operation_statuses"),
)


def tables(db: Database) -> list[str]:
    """Every table, with each one after the tables that its foreign keys refer to."""
    query = """select c.relname, array(select confrelid::regclass::text from pg_constraint
            where conrelid = c.oid and contype = 'f' and confrelid <> c.oid)
        from pg_class c where c.relnamespace = 'threatres'::regnamespace and c.relkind = 'r' order by 1"""
    return list(TopologicalSorter(dict(db.execute(query).fetchall())).static_order())


def own_tables(db: Database) -> list[str]:
    """Without those that others have put in the store's schema, as Dagster does if the URL has `options=`."""
    return [name for name in tables(db) if name in VISIBILITY or name in OPEN_TO_ALL]


def filled_tables(db: Database) -> list[str]:
    return [
        name for name in own_tables(db) if name not in _BOOKKEEPING and value(db, f"select true from {name} limit 1")
    ]


def dump_table(db: Database, table: str, file: IO[bytes]) -> None:
    buffer = bytearray()
    with db.cursor().copy(f"copy {table} to stdout") as copy:
        for line in copy:
            buffer += line
            if len(buffer) > _CHUNK_BYTES:
                file.write(buffer)
                buffer.clear()
    file.write(buffer)


def load_tables(db: Database, migrations: Collection[str], open_table: Callable[[str], IO[bytes]]) -> None:
    """Replace the whole store, or nothing: rebuild the schema as it was, load it, and migrate it to the present."""
    with db.transaction():
        views = _views_of_others(db)
        db.execute("drop schema threatres cascade")
        if dropped := ", ".join(sorted(views - _views_of_others(db))):
            raise Refusal(f"a restore would drop {dropped}, built on the store's views; save and drop them first")
        apply_migrations(db, only=migrations)
        names = tables(db)
        # The triggers guard changes to a live store. These rows passed them when they were first written.
        db.execute("; ".join(f"alter table {name} disable trigger user" for name in names))
        db.execute(f"truncate {', '.join(names)}")
        for name in names:
            with open_table(name) as file, db.cursor().copy(f"copy {name} from stdin") as copy:
                while chunk := file.read(_CHUNK_BYTES):
                    copy.write(chunk)
        db.execute("set constraints all immediate")
        db.execute("; ".join(f"alter table {name} enable trigger user" for name in names))
        for statement in column(
            db,
            """select format('select setval(pg_get_serial_sequence(%L, %L), max(%I)) from %I',
                table_name, column_name, column_name, table_name)
            from information_schema.columns where table_schema = 'threatres' and is_identity = 'YES'""",
        ):
            db.execute(statement)
        apply_migrations(db)
        db.execute(f"analyze {', '.join(tables(db))}")


def _views_of_others(db: Database) -> set[str]:
    query = """select oid::regclass::text from pg_class
        where relkind in ('v', 'm') and relnamespace::regnamespace::text !~ '^threatres(_|$)'"""
    return set(column(db, query))
