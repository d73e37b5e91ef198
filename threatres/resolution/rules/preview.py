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


class _Published:
    """What was last published of these observations. There can be millions of placements, so none is kept."""

    def __init__(self, observations: Sequence[ObservationHeader], placements: Iterable[PublishedPlacement]) -> None:
        # The id and title of every entity, and of each observation's.
        self.entities: dict[str, tuple[str, str]] = {}
        self.entity_of: list[tuple[str, str] | None] = [None] * len(observations)
        # How many records were merged with another.
        self.by_rule, self.by_source = Counter[str](), Counter[str]()
        node_of = {observation.record_id: node for node, observation in enumerate(observations)}
        for record_id, entity_id, title, rule in placements:
            entity = self.entities.setdefault(entity_id, (entity_id, title))
            if rule:
                self.by_rule[rule] += 1
            if (node := node_of.get(record_id)) is not None:
                self.entity_of[node] = entity
                if rule:
                    self.by_source[observations[node].source] += 1


def compare(
    observations: Sequence[ObservationHeader], grouping: Grouping, placements: Iterable[PublishedPlacement]
) -> TypePreview:
    before = _Published(observations, placements)
    entity_of, merges, parts = before.entity_of, [], dict[tuple[str, str], list[int]]()
    for members in grouping.clusters:
        first_node_of = {entity: node for node in reversed(members) if (entity := entity_of[node])}
        if len(first_node_of) > 1:
            merges.append(ProposedMerge(*map(sorted, zip(*first_node_of, strict=True))))
        for entity, node in first_node_of.items():
            parts.setdefault(entity, []).append(node)
    splits = [
        ProposedSplit(*entity, [_label(observations[node]) for node in nodes])
        for entity, nodes in parts.items()
        if len(nodes) > 1
    ]
    staying = sum(1 for members in grouping.clusters for node in members if entity_of[node])
    edges = grouping.placed_by.values()
    weakest = min((edge for edge in edges if edge.rule != DECISION_RULE), default=None)
    return TypePreview(
        entities=BeforeAndAfter(len(before.entities), len(grouping.clusters)),
        would_merge=len(merges),
        would_split=len(splits),
        would_drop=len(entity_of) - entity_of.count(None) - staying,
        would_add=sum(map(len, grouping.clusters)) - staying,
        merges=merges[:SAMPLE_SIZE],
        splits=splits[:SAMPLE_SIZE],
        by_rule=_counts(before.by_rule, Counter(edge.rule for edge in edges)),
        by_source=_counts(before.by_source, Counter(observations[node].source for node in grouping.placed_by)),
        weakest_rule=weakest.rule if weakest else None,
        sample=_sample(observations, {edge for edge in edges if edge.rule == weakest.rule}) if weakest else [],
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


def _counts(old: Counter[str], new: Counter[str]) -> dict[str, BeforeAndAfter]:
    return {name: BeforeAndAfter(old[name], new[name]) for name in sorted(old | new)}


def _sample(observations: Sequence[ObservationHeader], edges: Iterable[Edge]) -> list[SampledPair]:
    def sampled(node: int) -> SampledRecord:
        observation = observations[node]
        return SampledRecord(observation.record_id, observation.source, _label(observation))

    # Record ids are hashes, so among equally weak edges the lowest are a fair sample, and the same one each time.
    weakest = nsmallest(SAMPLE_SIZE, edges, key=lambda edge: (edge.strength, observations[edge.right].record_id, edge))
    return [SampledPair(sampled(edge.left), sampled(edge.right), edge.evidence) for edge in weakest]
