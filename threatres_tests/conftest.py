"""A real PostgreSQL for each test process, and a fresh database and home for each test. All fixtures are invented."""

import json
import os
import socket
import sys
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from threatres.cli import main
from threatres.orchestration.instance import open_instance
from threatres.settings import Settings
from threatres.workspace import Workspace
from threatres_tests.loopback import Loopback

pytest_plugins = [
    "threatres_tests.channels.fixtures",
    "threatres_tests.orchestration.fixtures",
    "threatres_tests.web.fixtures",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"
_databases = count()


@pytest.fixture
def shared():
    """The folder of real files beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real files are not beside the checkout")
    return SHARED


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's own store or proxy, or looks up a host other than loopback."""
    for name in os.environ:
        if name.startswith(("THREATRES_", "DAGSTER_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("THREATRES_HOME", str(tmp_path / "home"))
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host in (None, "localhost", "::1") or host.startswith("127."), f"a test tried to reach {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(scope="session")
def server_admin(tmp_path_factory):
    """A connection to this process's own server, and that server's URL."""
    embedded = Workspace(Settings(home=tmp_path_factory.mktemp("server"), database_url=None))
    try:
        with embedded.connect() as admin:
            for name in ("fsync", "full_page_writes", "autovacuum"):
                admin.execute(f"alter system set {name} = off")
            admin.execute("select pg_reload_conf()")
            yield admin, embedded.database_url
    finally:
        embedded.server.stop()


@pytest.fixture(scope="session")
def new_database(server_admin, tmp_path_factory):
    """A function that returns the URL of a new database: migrated, or with `empty=True` holding nothing."""
    admin, url = server_admin

    def create(name, template):
        admin.execute(f"create database {name} template {template} strategy file_copy")
        return url.replace("@/postgres", f"@/{name}")

    settings = Settings(home=tmp_path_factory.mktemp("template"), database_url=create("migrated", "template1"))
    with open_instance(Workspace(settings)):
        pass
    return lambda empty=False: create(f"test_{next(_databases)}", "template1" if empty else "migrated")


@pytest.fixture
def workspace(isolated, server_admin, new_database, monkeypatch):
    url = new_database()
    monkeypatch.setenv("THREATRES_DATABASE_URL", url)
    yield Workspace()
    # This frees the disk, and ends the connections that Dagster's storage leaves open until they are collected.
    admin, _ = server_admin
    admin.execute(f"drop database {urlsplit(url).path[1:]} with (force)")


@pytest.fixture
def db(workspace):
    with workspace.connect() as connection:
        yield connection


@pytest.fixture
def configure(isolated):
    """Write threatres.toml, and return a workspace that has read it."""

    def write(text):
        settings = Settings()
        settings.home.mkdir(exist_ok=True)
        settings.file.write_text(text, "utf-8")
        return Workspace()

    return write


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process. Ask for `workspace` too if it needs a store."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["threatres", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        code = ended.value.code
        return Ran(1, out, f"{err}{code}\n") if isinstance(code, str) else Ran(code or 0, out, err)

    return run


@pytest.fixture
def loopback():
    with Loopback() as server:
        yield server
