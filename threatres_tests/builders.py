"""Quick ways to fill a store with invented records, without a Dagster run."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import FILE, LATEST, Fetch
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.groups import INCIDENTS, ORGANISATIONS
from threatres.model.records import REPORT, Parsed, Record
from threatres.resolution.service.resolve import resolve_group
from threatres.sources.declaration import Source


def _parse(data):
    rows = json.loads(data)
    return Parsed([Record(row.pop("key", json.dumps(row)), row, row.pop("type", REPORT)) for row in rows])


def load(workspace, source, rows, kind="claim", as_of=None, is_file=False, **terms):
    """Store rows of fields as one reply from `source`. A row's `key` makes it revisable; `terms` edit the Source."""
    declared = workspace.registry.sources.get(source) or Source(source, source, kind, "CC0", source, "C", _parse)
    period, as_of = (FILE, as_of) if is_file else (LATEST, as_of or datetime.now(UTC))
    fetch = Fetch(source, period, "invented", as_of=as_of)
    with workspace.connect() as db:
        loader = Loader(workspace, db, replace(declared, parse=_parse, **terms), lambda _: None)
        loader.receive(json.dumps(rows).encode(), fetch, "invented")
    assert not loader.loaded.errors
    return loader.loaded


def claim(name, reported="2024-03-01", actor="nightjar", **fields):
    return {"name": name, "reported": reported, "actor": actor, **fields}


def resolve(workspace, accept=False):
    normalize_observations(workspace)
    return resolve_group(workspace, INCIDENTS, accept)


def load_listings(workspace, source, listings, **terms):
    """Store `Listing`s, by key, as one reply from a reference list."""
    records = (listing.as_record(key) for key, listing in listings.items())
    rows = [record.fields | {"key": record.key, "type": record.type} for record in records]
    return load(workspace, source, rows, **terms)


def resolve_with_ties(workspace):
    resolve_group(workspace, ORGANISATIONS)
    return resolve(workspace)
