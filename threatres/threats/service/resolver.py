"""The resolver of threat entities: it unifies their records, and publishes them with their names and links."""

from collections import Counter

from threatres.model.decisions import Verdict
from threatres.model.entities import Description, Link
from threatres.model.groups import ACTORS
from threatres.model.rules import RULES_VERSION
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.threats.model.entity_types import EDIT, RELATIONSHIP
from threatres.threats.model.unification import RuleVersion, governing_version
from threatres.threats.rules.claiming_groups import threat_names
from threatres.threats.rules.descriptions import PublishedThreat, ThreatAttributes, describe_threat, record_tlp
from threatres.threats.rules.relationships import stated_links
from threatres.threats.rules.unify import UNIFICATION_VERSION, Unification, unify
from threatres.threats.store.unification import (
    current_and_superseded,
    publish_attributes,
    publish_names,
    rule_versions,
    versions_at_merge,
)


def _compute(inputs: Inputs) -> Result:
    versions = rule_versions(inputs.db)
    current, superseded = current_and_superseded(inputs.db, inputs.sources)
    unified = unify(current, superseded, versions, inputs.decisions)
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
    state=lambda db: (rule_versions(db), RULES_VERSION),
)


def _publish(inputs: Inputs, unified: Unification, versions: list[RuleVersion]) -> dict[str, int]:
    db, ordered = inputs.db, unified.observations
    sources = inputs.sources
    last_run_on_existing = governing_version(versions, 0)
    terms = {
        name: f"{UNIFICATION_VERSION} {last_run_on_existing} {source.reliability} {source.tlp}"
        for name, source in sources.items()
    }
    version_at_merge = versions_at_merge(db)
    pinned: dict[str, list[str]] = {}
    for decision in inputs.decisions:
        if decision.verdict is Verdict.ALIAS and decision.value:
            pinned.setdefault(decision.left, []).append(decision.value)

    def describe(members: list[int]) -> tuple[Description, ThreatAttributes]:
        """Use the version of the rule that was in force at the entity's last arrival, edit or merge by hand."""
        latest = max(
            max(governing_version(versions, ordered[node].seq), version_at_merge.get(ordered[node].record_id, 0))
            for node in members
        )
        return describe_threat(unified, members, versions[latest].rule, sources)

    described = {
        members[0]: describe(members) for grouping in unified.groupings.values() for members in grouping.clusters
    }

    def description_of(members: list[int]) -> Description:
        description, _ = described[members[0]]
        return description

    threats: list[PublishedThreat] = []
    links: list[tuple[str, Link]] = []
    created = 0
    for entity_type, grouping in unified.groupings.items():
        published = entities.publish(db, entity_type, ordered, grouping, description_of, terms, keep_unified=True)
        created += published.created
        links += declined_links(entity_type, grouping, ordered, published.entity_of)
        for entity_id, members in zip(published.ids, grouping.clusters, strict=True):
            description, attributes = described[members[0]]
            records = [ordered[node] for node in members]
            pinned_names = [name for record in records for name in pinned.get(record.record_id, ())]
            threats.append(PublishedThreat(entity_id, entity_type, description, attributes, records, pinned_names))
    publish_attributes(db, threats)
    publish_names(db, threat_names(threats))
    relationships = [
        (record, record_tlp(record, sources))
        for record in ordered
        if record.type == RELATIONSHIP and "revoked" not in record.fields
    ]
    entities.publish_links(db, ACTORS, [*links, *stated_links(threats, relationships)])
    entities.publish_skips(db, ACTORS, ((ordered[node], reason) for node, reason in unified.skipped.items()))
    return {"entities_created": created}
