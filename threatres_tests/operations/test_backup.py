from zipfile import ZipFile

import pytest

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.watchlists import import_watchlist
from threatres.channels.service.outbox import drain
from threatres.model.access import User
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.operations.service.accounts import issue_token, recognise
from threatres.operations.service.backup import backup, restore
from threatres.operations.store import accounts
from threatres.operations.store.dump import tables
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.review.service import decide
from threatres.settings import Settings
from threatres.store.database import column
from threatres.workspace import DEMO_MARKER, Workspace
from threatres_tests.builders import claim, load, resolve


def contents(workspace):
    with workspace.connect() as db:
        return {table: column(db, f"select t::text from {table} t order by 1") for table in tables(db)}


@pytest.fixture
def saved(workspace, configure, tmp_path):
    configure("[gate]\nmax_jump_percent = 7")
    load(workspace, "index", [claim("Norvale Freight"), claim("Quillon Press\t\\N"), claim("Unknown")])
    load(workspace, "mirror", [claim("NORVALE FREIGHT INC")])
    resolve(workspace)
    backup(Workspace(), tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.fixture
def target(tmp_path, new_database):
    return Workspace(Settings(home=tmp_path / "target", database_url=new_database(empty=True)))


def test_a_backup_restores_whole_and_the_store_goes_on(workspace, saved, target):
    restore(target, saved)
    assert contents(target) == contents(workspace)
    assert target.settings.file.read_text() == workspace.settings.file.read_text()
    assert saved.stat().st_mode & 0o077 == 0
    load(target, "index", [claim("Belmora Steel")])
    assert resolve(target).figures["events_created"] == 1
    assert audit_lineage(target, rehash=True).violations == 0
    with target.connect() as db, pytest.raises(Exception, match="append-only"):
        db.execute("delete from observations")


def test_a_store_in_use_is_replaced_only_on_request(workspace, saved, target):
    load(target, "other", [claim("Belmora Steel")])
    with pytest.raises(Refusal, match="not empty"):
        restore(target, saved)
    restore(target, saved, replace=True)
    assert contents(target) == contents(workspace)
    assert target.archive.stored() == workspace.archive.stored()


def test_a_store_that_was_only_looked_at_counts_as_empty(saved, new_database, monkeypatch, tmp_path, cli):
    monkeypatch.setenv("THREATRES_HOME", str(tmp_path / "target"))
    monkeypatch.setenv("THREATRES_DATABASE_URL", new_database(empty=True))
    for command in ("status", "stats", "audit", "review", "search norvale", "entities rule", "resolve --dry-run"):
        cli(*command.split())
    assert cli("db", "restore", saved).code == 0


def test_decisions_accounts_and_what_was_sent_carry_over(workspace, configure, loopback, monkeypatch, target, tmp_path):
    monkeypatch.setenv("CHAT_URL", f"{loopback.url}/chat")
    loopback.route("/chat", b"ok")
    workspace = configure(
        '[alerts]\nseconds_between_messages = 0\n[channels.chat]\ntype = "slack"\nurl_env = "CHAT_URL"'
    )

    def messages_after(store, source, *rows):
        before = len(loopback.requests)
        load(store, source, list(rows))
        resolve(store)
        raise_alerts(store)
        drain(store)
        return len(loopback.requests) - before

    import_watchlist(workspace, "suppliers", b"name\nNorvale Freight\nBelmora Steel", channels=["chat"])
    messages_after(workspace, "index", claim("Quillon Press"))
    messages_after(workspace, "mirror", claim("Quillon Press Inc"))
    assert messages_after(workspace, "index", claim("Norvale Freight")) == 1
    with workspace.connect() as db:
        decide.unmerge(db, column(db, "select record_id from normalized where name ~ 'Quillon'"), Decider("ada", ""))
        accounts.add(db, User("ada"), "00$no password")
        token = issue_token(db, "ada").token
    backup(workspace, tmp_path / "backup.zip")

    restore(target, tmp_path / "backup.zip")
    target = Workspace(Settings(home=target.settings.home, database_url=target.database_url))
    assert resolve_group(target, INCIDENTS, rebuild=True).figures["events_total"] == 3
    assert messages_after(target, "index", claim("Norvale Freight")) == 0
    assert messages_after(target, "index", claim("Belmora Steel")) == 1
    with target.connect() as db:
        assert recognise(db, token, is_session=False).name == "ada"


def test_real_data_is_not_restored_where_the_demo_would_erase_it(saved, target):
    target.settings.home.mkdir(exist_ok=True)
    (target.settings.home / DEMO_MARKER).touch()
    with pytest.raises(Refusal, match="demo"):
        restore(target, saved, replace=True)


@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [("tables/members", None, "not a whole"), ("manifest.json", b'{"migrations": ["999_later.sql"]}', "newer")],
)
def test_a_damaged_or_newer_backup_changes_nothing(saved, target, tmp_path, member, content, cause):
    load(target, "other", [claim("Belmora Steel")])
    before = contents(target), target.archive.stored()
    with ZipFile(saved) as whole, ZipFile(tmp_path / "edited.zip", "w") as edited:
        for name in whole.namelist():
            if name != member or content:
                edited.writestr(name, content if name == member else whole.read(name))
    with pytest.raises(Refusal, match=cause):
        restore(target, tmp_path / "edited.zip", replace=True)
    assert (contents(target), target.archive.stored()) == before


def test_a_backup_never_overwrites(workspace, saved, cli):
    assert "never overwrites" in cli("db", "backup", saved).err


def test_a_store_from_a_newer_version_is_refused_unharmed(workspace, db, cli):
    load(workspace, "index", [claim("Norvale Freight")])
    db.execute("insert into migrations (name) values ('999_later.sql')")
    for command in ("resolve", "stats"):
        ran = cli(command)
        assert ran.code == 1
        assert "made by a newer threatres" in ran.err
    assert column(db, "select count(*) from observations union all select count(*) from resolves") == [1, 0]
