"""Asks a registry about one value, on request."""

from threatres.collect.service.collect import fetch
from threatres.infrastructure.model.addresses import ResourceKey
from threatres.infrastructure.rules.answers import first_with, key_profiles, without_redrawn_ranges
from threatres.infrastructure.sources.rdap import SOURCE, query_url
from threatres.infrastructure.store.lookup_queries import records_about
from threatres.model.access import OWNER
from threatres.progress import say
from threatres.workspace import Workspace


def ask_registry(workspace: Workspace, key: ResourceKey) -> list[str]:
    """Fetch, archive and load the registry's reply. Returns the errors."""
    workspace = workspace.for_reader(OWNER)
    with workspace.connect() as db:
        known = first_with(key_profiles(without_redrawn_ranges(records_about(db, key))), "registry", "served_by")
    registry = known.golden.get("registry") or known.golden["served_by"] if known else ""
    source = workspace.registry.get(SOURCE.name)
    return [f"{source.name} {error}" for error in fetch(workspace, source, [query_url(key, registry)], say).errors]
