"""Unifies threat entities."""

from collections import Counter
from typing import Any

from threatres.model.decisions import Verdict
from threatres.model.entities import Description, Link
from threatres.model.groups import ACTORS
from threatres.model.ids import make_id
from threatres.model.rules import RULES_VERSION
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.store.database import sync_rows
from threatres.threats.model.entity_types import EDIT, RELATIONSHIP
from threatres.threats.model.unification import RuleVersion, governing
from threatres.threats.rules.ties import Entity, names_of, stated_links
from threatres.threats.rules.unify import UNIFICATION_VERSION, Unification, unify
from threatres.threats.rules.values import Conclusion, conclude, marking
from threatres.threats.store import unification


def _compute(inputs: Inputs) -> Result:
    versions = unification.versions(inputs.db)
    current, earlier = unification.records(inputs.db, inputs.sources)
    unified = unify(current, earlier, versions, inputs.decisions)
    sizes = [
        sum(unified.observations[node].type != EDIT for node in members)
        for grouping in unified.groupings.values()
        for members in grouping.clusters
    ]
    figures = {
        "records": len(current),
        "skipped": dict(Counter(unified.skipped.values())),
        "entities": len(sizes),
        "unified": len(sizes) - sizes.count(1),
        "contributors": sum(sizes) - sizes.count(1),
    }
    return Result(unified.observations, unified.groupings, lambda: _publish(inputs, unified, versions), figures)


RESOLVER = Resolver(
    _compute,
    rules=lambda _: UNIFICATION_VERSION,
    # The names of claiming groups come from the incident rules.
    state=lambda db: (unification.versions(db), RULES_VERSION),
)


def _publish(inputs: Inputs, unified: Unification, versions: list[RuleVersion]) -> dict[str, int]:
    db, sources, ordered = inputs.db, inputs.sources, unified.observations
    terms = {
        name: f"{UNIFICATION_VERSION} {governing(versions, 0)} {source['reliability']} {source['tlp']}"
        for name, source in sources.items()
    }
    merged_under = unification.merged_under(db)
    pinned: dict[str, list[str]] = {}
    for decision in inputs.decisions:
        if decision.verdict is Verdict.ALIAS and decision.value:
            pinned.setdefault(decision.left, []).append(decision.value)

    def concluded(members: list[int]) -> tuple[Description, Conclusion]:
        """Under the rule of the latest thing that happened to the entity: an arrival, an edit or a merge by hand."""
        records = [ordered[node] for node in members]
        latest = max(max(governing(versions, one.seq), merged_under.get(one.record_id, 0)) for one in records)
        return conclude(unified, members, versions[latest].rule, sources)

    found: list[Entity] = []
    conclusions: list[tuple[Any, ...]] = []
    links: list[tuple[str, Link]] = []
    created = 0
    described = {members[0]: concluded(members) for one in unified.groupings.values() for members in one.clusters}
    for entity_type, grouping in unified.groupings.items():
        published = entities.publish(
            db, entity_type, ordered, grouping, lambda members: described[members[0]][0], terms, keep_unified=True
        )
        created += published.created
        links += declined_links(entity_type, grouping, ordered, published.entity_of)
        for entity_id, members in zip(published.ids, grouping.clusters, strict=True):
            description, conclusion = described[members[0]]
            records = [ordered[node] for node in members]
            names = [name for one in records for name in pinned.get(one.record_id, ())]
            found.append(Entity(entity_id, entity_type, description, records, names))
            conclusions.append((entity_id, *conclusion))
    sync_rows(db, "threat_entities", ACTORS, ("id", *Conclusion._fields), conclusions)
    named = ((make_id("name", f"{one[0]}:{one[2]}"), *one) for one in names_of(found))
    sync_rows(db, "threat_names", ACTORS, ("id", "entity_id", "key", "name", "actor"), named)
    stated = [
        (one, marking(one, sources)) for one in ordered if one.type == RELATIONSHIP and "revoked" not in one.fields
    ]
    entities.publish_links(db, ACTORS, [*links, *stated_links(found, stated)])
    entities.publish_skips(db, ACTORS, ((ordered[node], reason) for node, reason in unified.skipped.items()))
    return {"entities_created": created}
