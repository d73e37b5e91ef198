"""Tests against the real services. They run only through `make test-live`, which sets LIVE_SETTINGS."""

import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from threatres.settings import Settings
from threatres.workspace import Workspace

# Dated services are asked for this much history, which is enough to try it and spares them the rest.
HISTORY = timedelta(days=45)


@pytest.fixture(scope="session", autouse=True)
def workspace(tmp_path_factory):
    """A new store with the maintainer's settings. Their own store is never opened."""
    if not (settings_file := os.environ.get("LIVE_SETTINGS")):
        pytest.skip("these tests contact real services; run them with `make test-live`")
    home = tmp_path_factory.mktemp("home")
    shutil.copy(settings_file, home / "threatres.toml")
    settings = Settings(home=home, database_url=None)
    settings.tables.pop("storage", None)
    settings.tables.setdefault("collect", {}).setdefault("start_date", (datetime.now(UTC) - HISTORY).date())
    workspace = Workspace(settings)
    yield workspace
    workspace.server.stop()
