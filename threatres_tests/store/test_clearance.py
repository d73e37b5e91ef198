"""A query with no condition of its own returns only what the connection's reader may see."""

import psycopg
import pytest

from threatres.model.access import OWNER, Role, User
from threatres.model.markings import Tlp
from threatres.settings import Settings
from threatres.store import migrations
from threatres.store.clearance import current_reader, read_as, reading_as, unrestricted
from threatres.store.database import column, value
from threatres.store.reader_views import stored_columns
from threatres.store.visibility import OPEN_TO_ALL, RECOMPUTED, VISIBILITY
from threatres.workspace import Workspace
from threatres_tests.builders import claim, load, resolve

GREEN = User("green", Role.ADMIN, Tlp.GREEN, groups=())
SECRETS = ("paidfeed", "sablehush", "nightfreight", "greyowl", "whispered")


@pytest.fixture
def restricted(workspace):
    """A public claim, and an AMBER source with an earlier claim on the same victim and a victim of its own."""
    load(workspace, "leakindex", [claim("Norvale Freight", domain="norvalefreight.com")])
    hidden_claims = [
        claim("Sable Hush", actor="greyowl", domain="sablehush.com", description="whispered"),
        claim("Norvale Freight d/b/a Nightfreight", "2021-01-05", "greyowl", domain="norvalefreight.com"),
    ]
    load(workspace, "paidfeed", hidden_claims, tlp=Tlp.AMBER)
    resolve(workspace)


def secrets_by_table(db):
    texts = {table: " ".join(column(db, f"select t::text from {table} t")).lower() for table in stored_columns(db)}
    return {(table, secret) for table, text in texts.items() for secret in SECRETS if secret in text}


def test_every_table_is_either_filtered_or_declared_open(db):
    assert sorted(stored_columns(db)) == sorted([*VISIBILITY, *OPEN_TO_ALL, *RECOMPUTED])


def test_no_table_shows_a_reader_anything_from_a_hidden_source(db, restricted):
    assert {secret for _, secret in secrets_by_table(db)} == set(SECRETS)
    with reading_as(db, GREEN):
        assert secrets_by_table(db) == set()
        assert column(db, "select actor from events") == ["nightjar"]


def test_columns_that_tell_of_a_hidden_record_are_blank(db, restricted):
    query = """select repeat_victim, (select count(matched) from members where entity_id = victim_id) > 0
        from events where actor = 'nightjar'"""
    assert db.execute(query).fetchone() == (True, True)
    with reading_as(db, GREEN):
        assert db.execute(query).fetchone() == (False, False)


def test_a_record_s_own_marking_hides_it_and_its_source_s_files(workspace, db):
    rows = [{"type": "malware", "name": "Open"}, {"type": "malware", "name": "Closed", "tlp": "red"}]
    load(workspace, "intel", rows, kind="reference", group="actors")
    # Readers take turns on one connection, as they do in the web's pool.
    for _ in range(6):
        with reading_as(db, User("red", groups=())):
            assert column(db, "select fields ->> 'name' from observations order by 1") == ["Closed", "Open"]
            assert column(db, "select location from fetches") == ["invented"]
        with reading_as(db, GREEN):
            assert column(db, "select fields ->> 'name' from observations") == ["Open"]
            assert column(db, "select location from fetches") == []


def test_an_entity_with_an_owning_group_is_seen_by_its_members_alone(db, restricted):
    db.execute("""update entities set owning_group = 'a "team", of two' where title = 'Sable Hush'""")
    for groups, seen in [((), 0), (("a",), 0), (('a "team", of two',), 2), (None, 2)]:
        with reading_as(db, User("someone", groups=groups)):
            assert value(db, "select count(*) from entities where title = 'Sable Hush'") == seen
            assert current_reader(db).groups == groups


def test_a_repeated_query_follows_the_reader_and_the_source_s_marking(workspace, db, restricted):
    def counts():
        return {db.execute("select count(*) from events", prepare=True).fetchone()[0] for _ in range(10)}

    read_as(db, User("amber", clearance=Tlp.AMBER, groups=()))
    assert counts() == {3}
    read_as(db, GREEN)
    assert counts() == {1}
    with workspace.connect() as owner:
        owner.execute("update sources set tlp = 'amber' where name = 'leakindex'")
    assert counts() == {0}


def test_the_reader_is_restored_after_a_block_that_fails(workspace, restricted):
    with workspace.connect(GREEN) as db:
        with pytest.raises(psycopg.errors.DivisionByZero), db.transaction(), unrestricted(db):
            assert value(db, "select count(*) from events") == 3
            db.execute("select 1 / 0")
        assert value(db, "select count(*) from events") == 1
        with pytest.raises(ZeroDivisionError), reading_as(db, OWNER):
            raise ZeroDivisionError
        assert value(db, "select count(*) from events") == 1


def test_a_migration_s_new_column_is_shown_and_its_new_table_is_not(workspace, restricted, tmp_path, monkeypatch):
    later = tmp_path / "999_later.sql"
    later.write_text(
        """alter table events add column invented text default 'small', alter column scope type varchar;
        alter table lower_events add column invented text default 'small', alter column scope type varchar;
        create table invented_table as select 'private' as note"""
    )
    files = migrations._files() | {later.name: later}
    monkeypatch.setattr(migrations, "_files", lambda: files)
    with workspace.connect(GREEN) as db:
        assert column(db, "select invented from events") == ["small"]
        assert column(db, "select note from invented_table") == []


def test_no_function_keeps_a_plan_that_was_made_for_one_reader(db):
    plan_time = column(db, "select proname from pg_proc where pronamespace = 'threatres_reader'::regnamespace")
    query = "select proname from pg_proc where pronamespace::regnamespace::text like 'threatres%%' and prosrc ~ %s"
    assert len(plan_time) >= 3
    assert column(db, query, ["|".join(plan_time)]) == []


def test_an_ordinary_role_on_an_outside_server_gets_the_same_views(db, new_database):
    url = new_database(empty=True)
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    db.execute(f"create role {name} login; grant create on database {name} to {name}")
    outside = Workspace(Settings(database_url=url.replace("//postgres@", f"//{name}@")))
    load(outside, "leakindex", [claim("Norvale Freight")])
    load(outside, "paidfeed", [claim("Sable Hush")], tlp=Tlp.AMBER)
    with outside.connect(GREEN) as reader:
        assert value(reader, "show is_superuser") == "off"
        assert column(reader, "select source from observations") == ["leakindex"]
