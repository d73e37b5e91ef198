"""The resolver of threat entities: it unifies their records, and publishes them with their names and links."""

from collections import Counter
from collections.abc import Mapping
from operator import attrgetter

from threatres.collect.store.fetches import stored_sources
from threatres.model.decisions import Verdict
from threatres.model.entities import Description, Link
from threatres.model.groups import ACTORS
from threatres.model.rules import RULES_VERSION
from threatres.model.sources import StoredSource
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.resolution.store.decisions import decisions_in_force
from threatres.resolution.store.publication import publish
from threatres.store.database import Database
from threatres.threats.model.entity_types import EDIT, RELATIONSHIP
from threatres.threats.model.unification import ChangedValue, RuleVersion, governing_version
from threatres.threats.rules.changed_values import changed_values
from threatres.threats.rules.claiming_groups import threat_names
from threatres.threats.rules.descriptions import PublishedThreat, ThreatAttributes, describe_threat, record_tlp
from threatres.threats.rules.relationships import stated_links
from threatres.threats.rules.unify import UNIFICATION_VERSION, Unification, unify
from threatres.threats.store.unification import (
    current_and_superseded,
    publish_attributes,
    publish_names,
    published_labels,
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


def preview_values(db: Database) -> list[ChangedValue]:
    """The titles, markings and owning groups that a resolve would change."""
    sources = {name: source for name, source in stored_sources(db).items() if source.asset_group == ACTORS}
    versions = rule_versions(db)
    unified = unify(*current_and_superseded(db, sources), versions, decisions_in_force(db, ACTORS))
    described = _describe_all(db, unified, versions, sources)
    proposed = [
        ([unified.observations[node].record_id for node in members], described[members[0]][0])
        for grouping in unified.groupings.values()
        for members in grouping.clusters
    ]
    # The parts of an entity that splits can all change in the same way.
    return sorted(set(changed_values(proposed, published_labels(db))), key=attrgetter("what", "title", "id", "after"))


def _describe_all(
    db: Database, unified: Unification, versions: list[RuleVersion], sources: Mapping[str, StoredSource]
) -> dict[int, tuple[Description, ThreatAttributes]]:
    """By the first member of each entity."""
    ordered, version_at_merge = unified.observations, versions_at_merge(db)

    def describe(members: list[int]) -> tuple[Description, ThreatAttributes]:
        """Use the version of the rule that was in force at the entity's last arrival, edit or merge by hand."""
        latest = max(
            max(governing_version(versions, ordered[node].seq), version_at_merge.get(ordered[node].record_id, 0))
            for node in members
        )
        return describe_threat(unified, members, versions[latest].rule, sources)

    return {members[0]: describe(members) for grouping in unified.groupings.values() for members in grouping.clusters}


def _publish(inputs: Inputs, unified: Unification, versions: list[RuleVersion]) -> dict[str, int]:
    db, ordered = inputs.db, unified.observations
    sources = inputs.sources
    last_run_on_existing = governing_version(versions, 0)
    terms = {
        name: f"{UNIFICATION_VERSION} {last_run_on_existing} {source.reliability} {source.tlp}"
        for name, source in sources.items()
    }
    pinned: dict[str, list[str]] = {}
    for decision in inputs.decisions:
        if decision.verdict is Verdict.ALIAS and decision.value:
            pinned.setdefault(decision.left, []).append(decision.value)

    described = _describe_all(db, unified, versions, sources)

    def description_of(members: list[int]) -> Description:
        description, _ = described[members[0]]
        return description

    threats: list[PublishedThreat] = []
    links: list[tuple[str, Link]] = []
    created = 0
    for entity_type, grouping in unified.groupings.items():
        published = publish(db, entity_type, ordered, grouping, description_of, terms, keep_unified=True)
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
