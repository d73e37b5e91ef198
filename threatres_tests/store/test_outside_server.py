"""Databases, roles and URLs as companies have them."""

from urllib.parse import urlsplit
from zipfile import ZipFile

import psycopg
import pytest

from threatres.collect.store.redactions import forget_previews
from threatres.model.errors import Refusal
from threatres.operations.service.backup import backup, restore
from threatres.orchestration.instance import open_instance
from threatres.settings import Settings
from threatres.store.connection import connect, prepare
from threatres.store.database import column, value
from threatres.workspace import Workspace

SCHEMAS_OF_RUNS = "select schemaname from pg_tables where tablename = 'runs'"


def outside(url, *statements):
    with psycopg.connect(url, autocommit=True) as db:
        for statement in statements:
            db.execute(statement.format(database=db.info.dbname))
    return Workspace(Settings(database_url=url))


@pytest.mark.parametrize("password", ["Wint3r@Zq9x", "Zq9x/Wint3r", "123/Zq9x", "Wint3r%Zq9x"])
def test_a_password_that_needs_encoding_is_refused_and_not_quoted(password):
    with pytest.raises(Refusal, match="write @ as %40") as refusal:
        connect(f"postgresql://me:{password}@127.0.0.1:9/x")
    assert "Zq9x" not in str(refusal.value)


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("drop schema public", "create schema public"),
        ("create schema extensions; create extension pg_trgm schema extensions", "set schema public"),
    ],
)
def test_an_unsuitable_database_is_refused_with_the_remedy(new_database, statement, advice):
    with pytest.raises(Refusal, match=advice):
        outside(new_database(empty=True), statement).connect()


def test_a_role_that_does_not_own_the_database_is_refused(new_database):
    outside(url := new_database(empty=True), "create role visitor login")
    with pytest.raises(Refusal, match="make it the owner"):
        outside(url.replace("//postgres@", "//visitor@")).connect()


def test_a_database_in_another_encoding_is_refused(server_admin):
    admin, url = server_admin
    admin.execute("create database ascii template template0 encoding 'SQL_ASCII' locale 'C'")
    with pytest.raises(Refusal, match="encoded in SQL_ASCII"):
        outside(url.replace("@/postgres", "@/ascii")).connect()


def test_a_session_that_another_client_has_used_is_refused(db):
    with pytest.raises(Refusal, match="transaction pooler"):
        prepare(db)


def test_dates_are_iso_text_whatever_the_servers_style(new_database):
    with outside(new_database(), "alter database {database} set datestyle = 'German'").connect() as db:
        assert value(db, "select date '2024-03-01'::text") == "2024-03-01"


def test_a_databases_timeouts_do_not_end_a_wait(new_database):
    with outside(new_database(), "alter database {database} set statement_timeout = 200").connect() as db:
        assert value(db, "select true from pg_sleep(0.3)")


@pytest.mark.parametrize(
    "spelling",
    [
        "host={host} user=postgres dbname={database}",
        "{url},{host}&port=5432,5432",
    ],
    ids=["keywords", "two hosts"],
)
def test_dagster_keeps_its_tables_apart_however_the_server_is_named(new_database, spelling):
    url = new_database(empty=True)
    outside(url, "alter database {database} set search_path = threatres")
    parts = urlsplit(url)
    workspace = outside(spelling.format(url=url, host=parts.query.removeprefix("host="), database=parts.path[1:]))
    with open_instance(workspace), workspace.connect() as db:
        assert column(db, SCHEMAS_OF_RUNS) == ["public"]


def test_a_server_that_refuses_only_dagsters_connection_is_named_with_its_reason(new_database, monkeypatch):
    # Dagster waits between its tries.
    monkeypatch.setattr("time.sleep", lambda _: None)
    url = new_database()
    role = f"one_at_a_time_{urlsplit(url).path[1:]}"
    outside(url, f"create role {role} login connection limit 1 in role pg_read_all_data")
    workspace = outside(url.replace("//postgres@", f"//{role}@"))
    with pytest.raises(Refusal, match=r"Dagster cannot connect.*too many connections"), open_instance(workspace):
        pass


def test_a_backup_leaves_out_dagsters_tables_in_the_stores_schema(new_database, tmp_path):
    workspace = outside(new_database(empty=True) + "&options=-csearch_path%3Dthreatres")
    with open_instance(workspace), workspace.connect() as db:
        assert column(db, SCHEMAS_OF_RUNS) == ["threatres"]
    backup(workspace, tmp_path / "saved.zip")
    saved = ZipFile(tmp_path / "saved.zip").namelist()
    assert "tables/observations" in saved and "tables/event_logs" not in saved


def test_a_preview_is_forgotten_in_a_schema_of_the_users_choice(db):
    db.execute("create schema chosen; alter table public.event_logs set schema chosen")
    db.execute(
        "insert into chosen.event_logs (event, step_key, dagster_event_type) values ('', 'preview', 'STEP_OUTPUT')"
    )
    forget_previews(db)
    assert value(db, "select count(*) from chosen.event_logs") == 0


def test_a_restore_does_not_drop_the_views_of_others(workspace, db, tmp_path):
    backup(workspace, tmp_path / "saved.zip")
    db.execute("create schema reports; create view reports.latest as select * from threatres_views.incidents")
    with pytest.raises(Refusal, match=r"would drop reports\.latest"):
        restore(workspace, tmp_path / "saved.zip", replace=True)
    assert value(db, "select count(*) from reports.latest") == 0
