"""Compares a grouping with the published one: what would merge and split, and a sample of the weakest merges."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from heapq import nsmallest

from threatres.model.entities import Edge, Grouping
from threatres.model.records import ObservationHeader
from threatres.resolution.model import (
    BeforeAndAfter,
    ProposedMerge,
    ProposedSplit,
    PublishedPlacement,
    SampledPair,
    SampledRecord,
    TypePreview,
)
from threatres.resolution.rules.clustering import DECISION_RULE

SAMPLE_SIZE = 20


def compare(
    observations: Sequence[ObservationHeader], grouping: Grouping, before: Mapping[str, PublishedPlacement]
) -> TypePreview:
    """`before` has the published placement of each record, by record id."""
    known = {
        node: before[observation.record_id]
        for node, observation in enumerate(observations)
        if observation.record_id in before
    }
    titles = {placement.entity_id: placement.title for placement in before.values()}
    merges, parts = [], dict[str, list[str]]()
    for members in grouping.clusters:
        first_node_of = {known[node].entity_id: node for node in reversed(members) if node in known}
        if len(first_node_of) > 1:
            merges.append(ProposedMerge(sorted(first_node_of), sorted(titles[entity] for entity in first_node_of)))
        for entity, node in first_node_of.items():
            parts.setdefault(entity, []).append(_label(observations[node]))
    splits = [ProposedSplit(entity, titles[entity], names) for entity, names in parts.items() if len(names) > 1]
    placed = {node for members in grouping.clusters for node in members}
    edges = set(grouping.placed_by.values())
    weakest = min((edge for edge in edges if edge.rule != DECISION_RULE), default=None)
    return TypePreview(
        entities=BeforeAndAfter(len(titles), len(grouping.clusters)),
        would_merge=len(merges),
        would_split=len(splits),
        would_drop=len(known.keys() - placed),
        would_add=len(placed - known.keys()),
        merges=merges[:SAMPLE_SIZE],
        splits=splits[:SAMPLE_SIZE],
        by_rule=_counts(
            (placement.rule for placement in before.values() if placement.rule),
            (edge.rule for edge in grouping.placed_by.values()),
        ),
        by_source=_counts(
            (observations[node].source for node, placement in known.items() if placement.rule),
            (observations[node].source for node in grouping.placed_by),
        ),
        weakest_rule=weakest.rule if weakest else None,
        sample=_sample(observations, (edge for edge in edges if edge.rule == weakest.rule)) if weakest else [],
    )


def regrouping_summary(previews: Mapping[str, TypePreview]) -> str:
    """Such as "victim: 3 merged, 1 split; event: 2 merged". It is empty when no published record moves."""
    parts = []
    for entity_type, preview in previews.items():
        counts = {"merged": preview.would_merge, "split": preview.would_split, "records dropped": preview.would_drop}
        if moved := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
            parts.append(f"{entity_type}: {moved}")
    return "; ".join(parts)


def _label(observation: ObservationHeader) -> str:
    return observation.name or observation.record_id


def _counts(before: Iterable[str], after: Iterable[str]) -> dict[str, BeforeAndAfter]:
    old, new = Counter(before), Counter(after)
    return {name: BeforeAndAfter(old[name], new[name]) for name in sorted(old | new)}


def _sample(observations: Sequence[ObservationHeader], edges: Iterable[Edge]) -> list[SampledPair]:
    def sampled(node: int) -> SampledRecord:
        observation = observations[node]
        return SampledRecord(observation.record_id, observation.source, _label(observation))

    # Record ids are hashes, so among equally weak edges the lowest are a fair sample, and the same one each time.
    weakest = nsmallest(SAMPLE_SIZE, edges, key=lambda edge: (edge.strength, observations[edge.right].record_id, edge))
    return [SampledPair(sampled(edge.left), sampled(edge.right), edge.evidence) for edge in weakest]
