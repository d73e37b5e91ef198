"""Quick ways to fill a store with invented infrastructure, without a Dagster run."""

from datetime import UTC, datetime

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import FILE, Fetch
from threatres.resolution.service.resolve import resolve_group
from threatres_tests.infrastructure.files import sightings_table


def take(workspace, source, data, as_of=None):
    """Load bytes through the source's own parser. `as_of` is a year."""
    fetch = Fetch(source, FILE, "invented", as_of=as_of and datetime(as_of, 1, 1, tzinfo=UTC))
    with workspace.connect() as db:
        loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
        loader.receive(data.encode() if isinstance(data, str) else data, fetch, "invented")
    assert not loader.loaded.errors


def resolve(workspace, **options):
    return resolve_group(workspace, "infrastructure", **options)


def sight(workspace, addresses):
    """Make each address a sighted, resolved entity."""
    take(workspace, "sightings", sightings_table({address: [0] for address in addresses}))
    resolve(workspace)
