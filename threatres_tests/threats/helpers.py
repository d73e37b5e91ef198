"""Invented threat entities, as records for the pure code and as bundles for the store."""

import json
from datetime import UTC, datetime
from itertools import count

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import FILE, Fetch
from threatres.model.decisions import Decider
from threatres.model.groups import ACTORS
from threatres.model.ids import make_id, record_id
from threatres.model.records import Observation
from threatres.resolution.service.resolve import resolve_group
from threatres.threats.model.unification import RuleVersion, UnificationRule
from threatres.threats.rules.unify import unify
from threatres.threats.service.unification import declare_source

ANALYST = Decider("analyst", "checked")
RED = "marking-definition--5e57c739-391a-4eb3-b6be-7d15ca92d5ed"
CLEAR = "marking-definition--613f2e26-407d-48c7-9eca-b8e91df99dc9"
_seqs = count(1)


def stated(source, name, *aliases, type="threat-actor", **fields):
    seq = next(_seqs)
    return Observation(
        seq, record_id(source, str(seq)), source, type, {"name": name, "aliases": list(aliases), **fields}
    )


def unified(*records, decisions=(), **rule):
    return unify(records, [], [RuleVersion(UnificationRule(**rule), 0, True)], decisions)


def groups(unification):
    """The entities, each as the sorted `source:name` of its records."""
    labels = [f"{record.source}:{record.fields.get('name')}" for record in unification.observations]
    clusters = (members for grouping in unification.groupings.values() for members in grouping.clusters)
    return sorted(sorted(labels[node] for node in members) for members in clusters)


def stix(name, *aliases, type="threat-actor", key=None, **properties):
    identifier = f"{type}--{make_id('test', key or name)}"
    return {"type": type, "id": identifier, "name": name, "aliases": list(aliases), **properties}


def bundle(*objects):
    return json.dumps({"type": "bundle", "objects": objects}).encode()


def feed(workspace, source, *objects, **terms):
    """Import a bundle and unify. Returns the objects' record ids."""
    declared = declare_source(workspace, source, **terms)
    with workspace.connect() as db:
        fetch = Fetch(source, FILE, "invented", as_of=datetime.now(UTC))
        assert Loader(workspace, db, declared, lambda _: None).receive(bundle(*objects), fetch, "invented")
    assert not resolve_group(workspace, ACTORS).held_because
    return [record_id(source, item["id"]) for item in objects]


def entity_of(db, entity_type):
    """The name of each record, to the id of its entity."""
    query = """select o.fields ->> 'name', m.entity_id from members m join observations o on o.seq = m.observation
        where m.entity_type = %s"""
    return dict(db.execute(query, [entity_type]).fetchall())


def sizes(db, entity_type):
    return sorted(size for (size,) in db.execute("select records from entities where type = %s", [entity_type]))
