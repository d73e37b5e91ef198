"""Queries, transactions, locks and bulk writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import cache
from hashlib import blake2b
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_type_hints

import orjson
import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Dumper
from psycopg.rows import RowFactory, RowMaker, class_row
from psycopg.types.array import ListDumper

Database = psycopg.Connection[tuple[Any, ...]]
# A dataclass or a named tuple.
TypedRow = TypeVar("TypedRow")
Parameters = Sequence[object] | Mapping[str, object] | None
# The server went away or ran out of something. Front ends report this in one line.
StoreUnavailable = psycopg.OperationalError

_BULK_SHARE, _BULK_ROWS = 0.2, 10_000
_MOST_CACHED_LISTS = 4096
# Holds a filtering view of each table, under the table's own name. See `clearance.py`.
READER_SCHEMA = "threatres_reader"
# The same for the tables that an edition freezes: whole, and filtered for a reader. See `editions.py`.
EDITION_SCHEMA, EDITION_READER_SCHEMA = "threatres_edition", "threatres_edition_reader"
OWNER_SEARCH_PATH = f"threatres, {READER_SCHEMA}, public"
READER_SEARCH_PATH = f"{READER_SCHEMA}, threatres, public"


def fetch_all(db: Database, row_type: type[TypedRow], query: str, parameters: Parameters = None) -> list[TypedRow]:
    """Each row as a `row_type`. Columns fill the fields of the same name, and a field typed as an enum gets one."""
    return db.cursor(row_factory=_row_factory(row_type)).execute(query, parameters).fetchall()


def fetch_first(db: Database, row_type: type[TypedRow], query: str, parameters: Parameters = None) -> TypedRow | None:
    """The first row, or None when the query finds nothing."""
    return db.cursor(row_factory=_row_factory(row_type)).execute(query, parameters).fetchone()


def fetch_one(db: Database, row_type: type[TypedRow], query: str, parameters: Parameters = None) -> TypedRow:
    """The row of a query that always gives exactly one, such as a count."""
    (found,) = fetch_all(db, row_type, query, parameters)
    return found


@cache
def columns_of(row_type: type, table: str | None = None) -> str:
    """A select list of the row type's fields, such as `s."name", s."title"` for the table `s`."""
    prefix = f"{table}." if table else ""
    return ", ".join(f'{prefix}"{name}"' for name in get_type_hints(row_type))


@cache
def _enum_fields(row_type: type) -> dict[str, type[Enum]]:
    return {
        name: option
        for name, hint in get_type_hints(row_type).items()
        for option in (get_args(hint) if isinstance(hint, UnionType) else [hint])
        if isinstance(option, type) and issubclass(option, Enum)
    }


def _row_factory(row_type: type[TypedRow]) -> RowFactory[TypedRow]:
    enums = _enum_fields(cast(type, row_type))

    def factory(cursor: psycopg.Cursor[Any]) -> RowMaker[TypedRow]:
        names = tuple(column.name for column in cursor.description or ())
        enum_at = {position: enums[name] for position, name in enumerate(names) if name in enums}
        # A named tuple whose columns come in its own order is made twice as fast without keywords.
        is_in_order = names == getattr(row_type, "_fields", None)
        make_row: RowMaker[TypedRow] = cast(Any, row_type)._make if is_in_order else class_row(row_type)(cursor)

        def with_enums(values: Sequence[Any]) -> TypedRow:
            cells = list(values)
            for position, enum in enum_at.items():
                if cells[position] is not None:
                    cells[position] = enum(cells[position])
            return make_row(cells)

        return with_enums if enum_at else make_row

    return factory


def value(db: Database, query: str, parameters: Parameters = None) -> Any:
    found = db.execute(query, parameters).fetchone()
    return found[0] if found else None


def column(db: Database, query: str, parameters: Parameters = None) -> list[Any]:
    return [found[0] for found in db.execute(query, parameters).fetchall()]


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """A transaction that sees one state of the store throughout. Inside another, it joins that one."""
    outermost = db.info.transaction_status is psycopg.pq.TransactionStatus.IDLE
    with db.transaction():
        if outermost:
            db.execute("set transaction isolation level repeatable read")
        yield


@contextmanager
def exclusive(db: Database, name: str) -> Iterator[None]:
    """Hold a named lock. Take it before `snapshot`, or the snapshot can miss what the last holder wrote."""
    db.execute("select pg_advisory_lock(hashtext('threatres'), hashtext(%s))", [name])
    try:
        yield
    finally:
        if not db.closed:
            db.execute("select pg_advisory_unlock(hashtext('threatres'), hashtext(%s))", [name])


def is_held(db: Database, name: str) -> bool:
    """Whether another connection holds the lock that `exclusive` takes."""
    return not value(db, "select pg_try_advisory_xact_lock_shared(hashtext('threatres'), hashtext(%s))", [name])


def insert_row(db: Database, table: str, **values: object) -> None:
    placeholders = ", ".join(f"%({name})s" for name in values)
    db.execute(f"insert into {table} ({', '.join(values)}) values ({placeholders})", values)


class _CachingListDumper(Dumper):
    """The driver takes longer to write a list than the rest of its row, and most lists in a COPY are alike."""

    def __init__(self, cls: type, context: AdaptContext | None = None) -> None:
        super().__init__(cls, context)
        self._plain = ListDumper(cls, self.connection)
        self._written: dict[str, Buffer | None] = {}

    def dump(self, items: list[object]) -> Buffer | None:
        if (key := repr(items)) not in self._written:
            if len(self._written) == _MOST_CACHED_LISTS:
                self._written.clear()
            self._written[key] = self._plain.dump(items)
        return self._written[key]


def copy_rows(db: Database, table: str, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
    with copy_cursor(db).copy(copy_statement(table, columns)) as copy:
        for row_values in values:
            copy.write_row(row_values)


def copy_cursor(db: Database) -> psycopg.Cursor[Any]:
    cursor = db.cursor()
    cursor.adapters.register_dumper(list, _CachingListDumper)
    return cursor


def copy_statement(table: str, columns: Sequence[str]) -> str:
    return f"copy {table} ({', '.join(columns)}) from stdin"


def array(values: Iterable[object]) -> str:
    """Ids or numbers as an array literal, which is many times faster to send than a long list."""
    return "{" + ",".join(map(str, values)) + "}"


def json_text(document: object) -> str:
    return orjson.dumps(document).decode()


def digest(data: bytes) -> int:
    """A 64-bit hash that fits a bigint column."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def estimated_rows(db: Database, table: str) -> float:
    """As of the table's last `analyze`."""
    return float(value(db, "select reltuples from pg_class where oid = %s::regclass", [f"threatres.{table}"]))


def is_bulk_write(rows_written: int, rows_before: float) -> bool:
    """Whether a table changed enough to need `analyze`."""
    return rows_written > min(rows_before * _BULK_SHARE, _BULK_ROWS)


def analyze(db: Database, *tables: str) -> None:
    """Refresh the planner's statistics after a bulk write, since the next query cannot wait for autovacuum."""
    db.execute(f"set default_statistics_target = 10; analyze {', '.join(tables)}; reset default_statistics_target")
