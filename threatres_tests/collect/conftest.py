from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from threatres.collect.model import SourceHealth
from threatres.collect.service.collect import collect
from threatres.collect.service.health import status
from threatres.collect.service.load import Loaded, Loader


class Polled(NamedTuple):
    loaded: Loaded
    asked: list[str]
    health: SourceHealth


@pytest.fixture
def poll(workspace, db, configure, loopback):
    """Collect one source from loopback. `more` goes under `[collect]`, and `own` under the source's table."""

    def run(name, start=None, more="", own="", force=False):
        today = datetime.now(UTC).date()
        start = start or (today - timedelta(days=220)).replace(day=1)
        mirror = f'[sources.{name}]\nmirror = "{loopback.url}"\nseconds_between_requests = 0\n{own}'
        configured = configure(f"[collect]\nstart_date = {start}\nattempts = 1\n{more}\n{mirror}")
        loopback.requests.clear()
        loaded = collect(configured, configured.registry.get(name), today, today, lambda _: None, force)
        return Polled(loaded, loopback.paths(), status(configured, db, only=name).sources[name])

    return run


@pytest.fixture
def wait(db):
    """Let time pass, by moving the fetch log into the past."""

    def move(**duration):
        db.execute("alter table fetches disable trigger user")
        db.execute(
            "update fetches set fetched_at = fetched_at - %(by)s, as_of = as_of - %(by)s", {"by": timedelta(**duration)}
        )
        db.execute("alter table fetches enable trigger user")

    return move


@pytest.fixture
def import_file(workspace, db, tmp_path):
    """Import text or bytes as one file of a source."""

    def run(source, content, as_of=None, name="saved.csv", into=None):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        chosen = into or workspace
        loader = Loader(chosen, db, chosen.registry.get(source), lambda _: None)
        loader.import_files([path], as_of)
        return loader.loaded

    return run
