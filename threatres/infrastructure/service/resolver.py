"""Resolves addresses, networks, ASNs, domains, holders and contacts.

An entity depends only on the records with its key and on decisions, so a run recomputes just the keys that changed.
"""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

from threatres.infrastructure.model.entity_types import DOMAIN, TYPES
from threatres.infrastructure.rules import resolve as rules
from threatres.infrastructure.rules.holders import holder_key
from threatres.infrastructure.store import inputs as infrastructure
from threatres.model.entities import Description, Grouping, Link
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.markings import Tlp, strictest
from threatres.model.records import Observation
from threatres.model.rules import RULES_VERSION
from threatres.resolution.rules.consolidation import consolidate
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.store.database import Database, analyze
from threatres.workspace import Workspace


def _compute(inputs: Inputs) -> Result:
    db, sources = inputs.db, list(inputs.sources)
    records, within = (
        (infrastructure.every_record(db, sources), None) if inputs.whole else infrastructure.unsettled(db, sources)
    )
    groupings, skipped = rules.group_by_key(records, inputs.decisions)

    def publish() -> dict[str, Any]:
        entities.publish_skips(db, INFRASTRUCTURE, skipped)
        declined, created = _publish_entities(inputs, records, groupings, within)
        catch_alls = _publish_links(db, declined)
        if within is None:
            analyze(db, "links", "holders", "skips")
        return {"entities_total": infrastructure.counts(db), "entities_created": created, "catch_alls": catch_alls}

    # A part is no population. The pool of sightings, which is one, has a check of its own.
    return Result(records, groupings, publish, {"observations_processed": len(records)}, population={"sources": 0})


def _rules(workspace: Workspace) -> object:
    """A source's terms count as rules, since they bear on entities that no new record touches."""
    sources = workspace.registry.sources.values()
    return RULES_VERSION, [(one.name, one.reliability, one.tlp) for one in sources if one.group == INFRASTRUCTURE]


RESOLVER = Resolver(_compute, _rules)


def _publish_entities(
    inputs: Inputs, records: list[Observation], groupings: Mapping[str, Grouping], within: Collection[str] | None
) -> tuple[list[tuple[str, Link]], int]:
    reliability = {name: source["reliability"] for name, source in inputs.sources.items()}
    marking = {name: Tlp(source["tlp"]) for name, source in inputs.sources.items()}
    terms = {name: f"{RULES_VERSION}{reliability[name]}{marking[name]}" for name in inputs.sources}

    def describe(members: list[int]) -> Description:
        trusted = rules.by_trust(map(records.__getitem__, members), reliability)
        names = sorted({one.source for one in trusted})
        tlp = strictest(map(marking.__getitem__, names))
        return Description(trusted[0].fields["key"], names, tlp, *consolidate(trusted, rules.POLICIES))

    declined, created = list[tuple[str, Link]](), 0
    for kind in TYPES:
        published = entities.publish(inputs.db, kind, records, groupings[kind], describe, terms, within=within)
        declined += declined_links(kind, groupings[kind], records, published.entity_of)
        created += published.created
    return declined, created


def _publish_links(db: Database, declined: list[tuple[str, Link]]) -> dict[str, int]:
    """Whole, since one more entity can turn a contact into a catch-all. Returns the catch-alls."""
    held = infrastructure.held(db)
    catch_alls = rules.catch_alls(held)
    party_links = rules.party_links(held, infrastructure.parties(db), catch_alls)
    entities.publish_links(db, INFRASTRUCTURE, chain(declined, party_links))
    named = (
        (one.id, holder_key(one.golden.get("holder", "")), one.key if one.type == DOMAIN else None) for one in held
    )
    infrastructure.publish_holders(db, (one for one in named if one[1] or one[2]))
    return catch_alls
