"""Resolves addresses, networks, ASNs, domains, holders and contacts.

An entity depends only on the records with its key and on decisions, so a run recomputes just the keys that changed.
"""

from collections.abc import Collection, Mapping
from itertools import chain

from threatres.infrastructure.model.entity_types import TYPES
from threatres.infrastructure.rules.grouping import POLICIES, group_by_key, most_trusted_first
from threatres.infrastructure.rules.holders import find_catch_alls, holder_keys, party_links
from threatres.infrastructure.store.inputs import (
    all_records,
    changed_records,
    entity_counts,
    held_resources,
    publish_holders,
    registry_parties,
)
from threatres.model.entities import Description, Grouping, Link
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.markings import strictest
from threatres.model.records import Observation
from threatres.model.rules import RULES_VERSION
from threatres.resolution.rules.consolidation import consolidate
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.resolution.store.publication import publish
from threatres.store.database import Database, analyze
from threatres.workspace import Workspace


def _compute(inputs: Inputs) -> Result:
    db, sources = inputs.db, list(inputs.sources)
    records, within = (all_records(db, sources), None) if inputs.whole else changed_records(db, sources)
    groupings, skipped = group_by_key(records, inputs.decisions)

    def publish() -> dict[str, object]:
        entities.publish_skips(db, INFRASTRUCTURE, skipped)
        declined, created = _publish_entities(inputs, records, groupings, within)
        catch_alls = _publish_links(db, declined)
        if within is None:
            analyze(db, "links", "holders", "skips")
        return {"entities_total": entity_counts(db), "entities_created": created, "catch_alls": catch_alls}

    # An incremental run sees only changed records, so skip the population check. Sightings have their own check.
    return Result(records, groupings, publish, {"observations_processed": len(records)}, population={"sources": 0})


def _rules(workspace: Workspace) -> object:
    """A source's reliability and TLP count as rules, because a change in them affects entities with no new record."""
    sources = workspace.registry.sources.values()
    return RULES_VERSION, [
        (source.name, source.reliability, source.tlp) for source in sources if source.group == INFRASTRUCTURE
    ]


RESOLVER = Resolver(_compute, _rules)


def _publish_entities(
    inputs: Inputs, records: list[Observation], groupings: Mapping[str, Grouping], within: Collection[str] | None
) -> tuple[list[tuple[str, Link]], int]:
    reliability = {name: source.reliability for name, source in inputs.sources.items()}
    marking = {name: source.tlp for name, source in inputs.sources.items()}
    terms = {name: f"{RULES_VERSION}{reliability[name]}{marking[name]}" for name in inputs.sources}

    def describe(members: list[int]) -> Description:
        trusted = most_trusted_first(map(records.__getitem__, members), reliability)
        names = sorted({record.source for record in trusted})
        tlp = strictest(map(marking.__getitem__, names))
        return Description(trusted[0].fields["key"], names, tlp, *consolidate(trusted, POLICIES))

    declined, created = list[tuple[str, Link]](), 0
    for entity_type in TYPES:
        published = publish(inputs.db, entity_type, records, groupings[entity_type], describe, terms, within=within)
        declined += declined_links(entity_type, groupings[entity_type], records, published.entity_of)
        created += published.created
    return declined, created


def _publish_links(db: Database, declined: list[tuple[str, Link]]) -> dict[str, int]:
    """Recompute all links, because one new entity can make a contact a catch-all. Returns the catch-alls."""
    resources = held_resources(db)
    catch_alls = find_catch_alls(resources)
    entities.publish_links(
        db, INFRASTRUCTURE, chain(declined, party_links(resources, registry_parties(db), catch_alls))
    )
    publish_holders(db, holder_keys(resources))
    return catch_alls
