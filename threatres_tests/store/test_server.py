import stat

import pytest

from threatres.settings import Settings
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
