import stat
import subprocess

import pytest

from threatres.model.errors import Refusal
from threatres.settings import Settings
from threatres.store import server
from threatres.store.database import value
from threatres.workspace import Workspace


@pytest.mark.parametrize("name", ["my 'home' & café", "long" * 30])
def test_the_embedded_server_is_private_and_changes_no_permissions(tmp_path, name):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    workspace = Workspace(Settings(home=closed / name))
    try:
        with workspace.connect() as db:
            assert value(db, "show listen_addresses") == ""
            assert value(db, "select similarity('müller', 'm ller')") < 1
        assert (workspace.settings.home / "postgres/data").stat().st_uid != 0
    finally:
        assert workspace.server.stop()
    assert not workspace.server.running()
    for folder in (closed, workspace.settings.home, workspace.settings.home / "postgres"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_copied_or_stale_pid_file_stops_nothing_and_does_not_keep_the_server_from_starting(tmp_path):
    original, copy = (Workspace(Settings(home=tmp_path / name)) for name in ("original", "copy"))
    pid_file = tmp_path / "copy/postgres/data/postmaster.pid"
    try:
        original.connect().close()
        subprocess.run(["cp", "-a", tmp_path / "original", tmp_path / "copy"], check=True)
        assert not copy.server.stop()
        copied_lines = pid_file.read_text().splitlines()
        with copy.connect() as db:
            assert value(db, "select count(*) from migrations")
        assert copy.server.stop()
        assert original.server.running()

        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=pid_file.parent.stat().st_uid) as unrelated:
            pid_file.write_text("\n".join([str(unrelated.pid), *copied_lines[1:]]))
            assert not copy.server.stop()
            copy.connect().close()
            assert unrelated.poll() is None
    finally:
        original.server.stop()
        copy.server.stop()


def test_the_embedded_server_takes_the_first_utf8_locale_that_the_system_has(tmp_path, monkeypatch):
    workspace, usual = Workspace(Settings(home=tmp_path / "home")), server._UTF8_LOCALES
    monkeypatch.setattr(server, "_UTF8_LOCALES", ("xx_XX.UTF-8",))
    with pytest.raises(Refusal, match="none is installed: xx_XX"):
        workspace.server.start()
    monkeypatch.setattr(server, "_UTF8_LOCALES", ("xx_XX.UTF-8", *usual))
    try:
        with workspace.connect() as db:
            assert value(db, "select lower('MÜLLER')") == "müller"
    finally:
        workspace.server.stop()


def test_binaries_named_by_setting_are_the_ones_used(configure, cli, tmp_path):
    configure(f"[storage]\npostgres_bin = '{tmp_path}'")
    ran = cli("stats")
    assert (ran.code, ran.out) == (1, "")
    assert f"{tmp_path} has no initdb" in ran.err


@pytest.mark.parametrize("url", ["postgresql://me:invented-password@127.0.0.1:9/x", "mysql://me:invented-password@x y"])
def test_a_bad_outside_server_is_one_line_without_the_password(monkeypatch, cli, url):
    monkeypatch.setenv("THREATRES_DATABASE_URL", url)
    ran = cli("stats")
    assert ran.code == len(ran.err.splitlines()) == 1
    assert "invented-password" not in ran.err


def test_env_prints_what_plain_dagster_needs(workspace, cli):
    printed = dict(line.split("=", 1) for line in cli("env").out.splitlines())
    assert printed["THREATRES_DAGSTER_URL"].strip("'").startswith("postgresql+psycopg2://")
    assert (workspace.settings.home / "dagster/dagster.yaml").exists()
    assert printed["DAGSTER_HOME"] == str(workspace.settings.home / "dagster")
