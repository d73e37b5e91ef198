"""Builds the schema of views that a reader with limited clearance queries in place of the tables.

Each view has the name and the columns of its table, and the rows that `visibility.py` allows. The schema holds no
data. It is rebuilt after every migration, and whenever these definitions change.
"""

from hashlib import sha256

from threatres.store.database import (
    EDITION_READER_SCHEMA,
    EDITION_SCHEMA,
    OWNER_SEARCH_PATH,
    READER_SCHEMA,
    READER_SEARCH_PATH,
    Database,
    value,
)
from threatres.store.editions import EDITION_DECISIONS, FROZEN_TABLES, edition_view
from threatres.store.reader_functions import FUNCTIONS
from threatres.store.visibility import (
    HELPER_VIEWS,
    LOWER_ROW_IS_SHOWN,
    OPEN_TO_ALL,
    OWNER_ONLY,
    RECOMPUTED,
    VISIBILITY,
)

_VERSION = sha256(
    repr(
        (
            EDITION_DECISIONS,
            FROZEN_TABLES,
            FUNCTIONS,
            HELPER_VIEWS,
            LOWER_ROW_IS_SHOWN,
            OPEN_TO_ALL,
            RECOMPUTED,
            VISIBILITY,
        )
    ).encode()
).hexdigest()


def reader_views_are_current(db: Database) -> bool:
    return bool(value(db, "select obj_description(to_regnamespace(%s), 'pg_namespace')", [READER_SCHEMA]) == _VERSION)


def drop_reader_views(db: Database) -> None:
    db.execute(f"drop schema if exists {READER_SCHEMA}, {EDITION_SCHEMA}, {EDITION_READER_SCHEMA} cascade")


def create_reader_views(db: Database) -> None:
    db.execute(f"create schema {READER_SCHEMA}; comment on schema {READER_SCHEMA} is '{_VERSION}'")
    db.execute("; ".join(FUNCTIONS))
    for name, query in HELPER_VIEWS.items():
        db.execute(f"create view {READER_SCHEMA}.{name} as {query}")
    columns = stored_columns(db)
    for table in columns:
        if table not in OPEN_TO_ALL and table not in RECOMPUTED:
            db.execute(f"create view {READER_SCHEMA}.{table} as {_filtered('threatres', table, columns)}")
    # A definition names its tables without their schema, so under the reader's search path it reads the new views.
    query = "select pg_get_viewdef(%s::regclass)"
    definitions = {name: value(db, query, [name]) for name in (*RECOMPUTED, "decisions_in_force")}
    db.execute(f"set search_path = {READER_SEARCH_PATH}")
    for name in RECOMPUTED:
        db.execute(f"create view {READER_SCHEMA}.{name} as {definitions[name]}")
    _create_edition_views(db, columns, definitions)
    db.execute(f"set search_path = {OWNER_SEARCH_PATH}")


def _create_edition_views(db: Database, columns: dict[str, list[str]], definitions: dict[str, str]) -> None:
    db.execute(f"create schema {EDITION_SCHEMA}; create schema {EDITION_READER_SCHEMA}")
    # Under this path, the tables that a condition of visibility names are the frozen ones.
    db.execute(f"set search_path = {EDITION_SCHEMA}, {OWNER_SEARCH_PATH}")
    for table in FROZEN_TABLES:
        db.execute(f"create view {EDITION_SCHEMA}.{table} as {edition_view(table, columns[table])}")
    db.execute(
        f"""create view {EDITION_SCHEMA}.decisions_in_force as
        with decisions as not materialized ({EDITION_DECISIONS}) {definitions["decisions_in_force"]}"""
    )
    for table in (*FROZEN_TABLES, "decisions_in_force"):
        db.execute(f"create view {EDITION_READER_SCHEMA}.{table} as {_filtered(EDITION_SCHEMA, table, columns)}")
    # The filter by group reads this view, so it too must rest on the frozen tables.
    for schema in (EDITION_SCHEMA, EDITION_READER_SCHEMA):
        db.execute(f"set search_path = {schema}; create view {schema}.actor_ties as {definitions['actor_ties']}")


def stored_columns(db: Database) -> dict[str, list[str]]:
    """The column names of every table and view that the migrations made."""
    query = """select relname, array_agg(attname::text order by attnum)
        from pg_class c join pg_attribute on attrelid = c.oid
        where relnamespace = 'threatres'::regnamespace and relkind in ('r', 'v', 'm', 'p')
            and attnum > 0 and not attisdropped
        group by relname"""
    return dict(db.execute(query).fetchall())


def _filtered(schema: str, table: str, columns: dict[str, list[str]]) -> str:
    """A query for what the reader may see of a table. One that nobody has thought about shows no rows."""
    visibility = VISIBILITY.get(table, OWNER_ONLY)
    shown = {name: f't."{name}"' for name in columns[table]} | dict(visibility.columns)
    select_list = ", ".join(f'{expression} as "{name}"' for name, expression in shown.items())
    query = f"select {select_list} from {schema}.{table} t where {visibility.rows}"
    if lower := visibility.lower:
        # PostgreSQL uses indexes in a join with a union only if its branches have no `where`, so that stands outside.
        whole = ", ".join(f'"{name}"' for name in columns[table])
        parts = ", ".join(f'"{name}"' if name in columns[lower] else "null" for name in columns[table])
        select_list = ", ".join(
            f'case when t.is_lower then t."{name}" else {expression} end as "{name}"'
            if name in visibility.columns
            else expression
            for name, expression in shown.items()
        )
        query = f"""select {select_list} from (
                select {whole}, false as is_lower, null::text[] as based_on, null::text[] as next_based_on
                from {schema}.{table}
                union all select {parts}, true, based_on, next_based_on from {schema}.{lower}) t
            where t.is_lower and {LOWER_ROW_IS_SHOWN} or not t.is_lower and ({visibility.rows})"""
    return query
