import psycopg
import pytest
from psycopg.rows import dict_row

import threatres
from threatres.alerts.service.watchlists import import_watchlist
from threatres.store.database import column, value
from threatres.store.migrations import apply_migrations
from threatres_tests.builders import claim, load, resolve


def test_the_read_only_role_reads_the_views_and_nothing_else(workspace, db, incidents, cli):
    load(workspace, "filings", [claim("Halvira Foods (via Quillon Hosting)", affected=1200)], kind="notice")
    import_watchlist(workspace, "suppliers", b"Norvale Freight\n")
    resolve(workspace)
    assert "threatres_views.incidents" in cli("db", "connect").out
    with psycopg.connect(cli("db", "connect", "--url").out.strip(), autocommit=True, row_factory=dict_row) as reader:

        def rows(view):
            return reader.execute(f"select * from threatres_views.{view}").fetchall()

        for view, key in (("incidents", "event_id"), ("victims", "victim_id"), ("records", "record_id")):
            frame = getattr(threatres, view)().set_index(key)
            assert {str(row[key]) for row in rows(view)} == set(frame.index)
            for name in {"victim", "name", "sources", "vendors", "tlp"} & set(frame) & rows(view)[0].keys():
                assert {str(row[key]): row[name] for row in rows(view)} == dict(frame[name]), (view, name)
        assert set(threatres.incidents()) - rows("incidents")[0].keys() == {"other_names", "domains"}
        assert [(row["vendor"], row["role"]) for row in rows("vendors")] == [("Quillon Hosting", "customer")]
        assert [(row["supplier"], row["status"]) for row in rows("supplier_matches")] == [
            ("Norvale Freight", "hit")
        ] * 2
        for statement in ("select from threatres.accounts", "create table threatres_views.mine ()"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(statement)


def test_every_column_has_a_comment_and_a_users_own_view_outlasts_an_upgrade(db):
    query = """select column_name from information_schema.columns where table_schema = 'threatres_views'
        and col_description(format('%I.%I', table_schema, table_name)::regclass, ordinal_position) is null"""
    assert column(db, query) == []
    db.execute("create view public.mine as select victim from threatres_views.incidents")
    with db.transaction():
        apply_migrations(db)
    assert value(db, "select count(*) from public.mine") == 0
