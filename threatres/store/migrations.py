"""Applies the numbered files of `sql/`, each once, and keeps the readers' views in step with them."""

from collections.abc import Collection
from pathlib import Path

from threatres.model.errors import Refusal
from threatres.packaged import packaged
from threatres.store.database import Database, column, exclusive, value
from threatres.store.reader_views import create_reader_views, drop_reader_views, reader_views_are_current


def migrate(db: Database) -> None:
    if applied_migrations(db) != _files().keys() or not reader_views_are_current(db):
        with exclusive(db, "migrations"), db.transaction():
            if not applied_migrations(db):
                _refuse_unsuitable_database(db)
            apply_migrations(db)


def _refuse_unsuitable_database(db: Database) -> None:
    if (encoding := db.info.parameter_status("server_encoding")) != "UTF8":
        raise Refusal(f"the database {db.info.dbname} is encoded in {encoding}; create one with the encoding UTF8")
    if not value(db, "select has_database_privilege(current_database(), 'create')"):
        raise Refusal(f"the role {db.info.user} may not create schemas in {db.info.dbname}; make it the owner")
    if not value(db, "select to_regnamespace('public')"):
        raise Refusal("Dagster keeps its tables in the schema public, which is missing; run `create schema public`")
    schema = value(db, "select extnamespace::regnamespace::text from pg_extension where extname = 'pg_trgm'")
    if schema not in (None, "public", "threatres"):
        raise Refusal(f"pg_trgm is in the schema {schema}; run `alter extension pg_trgm set schema public`")


def apply_migrations(db: Database, only: Collection[str] | None = None) -> None:
    """Call it inside a transaction. `only` builds the tables of an earlier release, to load its backup into."""
    applied = applied_migrations(db)
    refuse_newer(applied, "this store")
    db.execute("create schema if not exists threatres")
    db.execute("create table if not exists migrations (name text primary key, applied_at timestamptz default now())")
    # The views would stop a migration from changing a column, and would lack any that it adds.
    drop_reader_views(db)
    for name, file in _files().items():
        if name not in applied and (only is None or name in only):
            db.execute(file.read_text("utf-8"))
            db.execute("insert into migrations (name) values (%s)", [name])
    if only is None:
        create_reader_views(db)


def refuse_newer(migrations: Collection[str], what: str) -> None:
    if unknown := set(migrations) - _files().keys():
        raise Refusal(f"{what} was made by a newer threatres (it has {max(unknown)}); upgrade to open it")


def applied_migrations(db: Database) -> set[str]:
    exists = value(db, "select count(*) from pg_tables where (schemaname, tablename) = ('threatres', 'migrations')")
    return set(column(db, "select name from migrations")) if exists else set()


def _files() -> dict[str, Path]:
    return {file.name: file for file in sorted(packaged("sql").glob("*.sql"))}
