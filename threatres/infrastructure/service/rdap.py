"""Asks a registry about one value, on request."""

from threatres.collect.service.collect import fetch
from threatres.infrastructure.model.addresses import Key
from threatres.infrastructure.rules.lookup import first_with, in_force, profiles
from threatres.infrastructure.sources.rdap import SOURCE, query_url
from threatres.infrastructure.store.lookup import statements
from threatres.progress import say
from threatres.workspace import Workspace


def ask_registry(workspace: Workspace, key: Key) -> list[str]:
    """The reply is archived and parsed like any other. Returns what went wrong."""
    with workspace.connect() as db:
        known = first_with(profiles(in_force(statements(db, key, ()))), "registry", "served_by")
    registry = known.golden.get("registry") or known.golden["served_by"] if known else ""
    source = workspace.registry.get(SOURCE.name)
    return [f"{source.name} {error}" for error in fetch(workspace, source, [query_url(key, registry)], say).errors]
