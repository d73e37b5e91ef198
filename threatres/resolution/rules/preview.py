"""A grouping against the published one: what would merge and split, and a sample of the weakest evidence."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from heapq import nsmallest
from typing import Any

from threatres.model.entities import Edge, Grouping
from threatres.model.records import Observation
from threatres.resolution.rules.clustering import DECISION_RULE

SAMPLE_SIZE = 20
# Record id to its published entity's id and title, and the rule that placed it.
Placements = Mapping[str, tuple[str, str, str | None]]


def compare(observations: Sequence[Observation], grouping: Grouping, before: Placements) -> dict[str, Any]:
    known = {node: before[one.record_id] for node, one in enumerate(observations) if one.record_id in before}
    titles = {entity: title for entity, title, _ in before.values()}
    merges, pieces = [], dict[str, list[str]]()
    for members in grouping.clusters:
        held = {known[node][0]: node for node in reversed(members) if node in known}
        if len(held) > 1:
            merges.append({"ids": sorted(held), "titles": sorted(titles[entity] for entity in held)})
        for entity, node in held.items():
            pieces.setdefault(entity, []).append(_name(observations[node]))
    splits = [{"id": entity, "title": titles[entity], "into": into} for entity, into in pieces.items() if len(into) > 1]
    placed = {node for members in grouping.clusters for node in members}
    return {
        "entities": {"before": len(titles), "after": len(grouping.clusters)},
        "would_merge": len(merges),
        "would_split": len(splits),
        "would_drop": len(known.keys() - placed),
        "would_add": len(placed - known.keys()),
        "merges": merges[:SAMPLE_SIZE],
        "splits": splits[:SAMPLE_SIZE],
        "by_rule": _counts(
            (rule for _, _, rule in before.values() if rule), (edge.rule for edge in grouping.placed_by.values())
        ),
        "by_source": _counts(
            (observations[node].source for node, (_, _, rule) in known.items() if rule),
            (observations[node].source for node in grouping.placed_by),
        ),
        **_weakest(observations, set(grouping.placed_by.values())),
    }


def _counts(before: Iterable[str], after: Iterable[str]) -> dict[str, dict[str, int]]:
    """Records that are merged with another."""
    old, new = Counter(before), Counter(after)
    return {name: {"before": old[name], "after": new[name]} for name in sorted(old | new)}


def _weakest(observations: Sequence[Observation], edges: set[Edge]) -> dict[str, Any]:
    weakest = min((edge for edge in edges if edge.rule != DECISION_RULE), default=None)
    rule = weakest.rule if weakest else None
    # Record ids are hashes, so among equally weak edges the lowest are a fair sample, and the same one each time.
    sample = nsmallest(
        SAMPLE_SIZE,
        (edge for edge in edges if edge.rule == rule),
        key=lambda edge: (edge.strength, observations[edge.right].record_id, edge),
    )

    def side(node: int) -> dict[str, str]:
        one = observations[node]
        return {"record_id": one.record_id, "source": one.source, "name": _name(one)}

    pairs = [{"left": side(edge.left), "right": side(edge.right), "evidence": edge.evidence} for edge in sample]
    return {"weakest_rule": rule, "sample": pairs}


def _name(observation: Observation) -> str:
    return str(observation.fields.get("name", observation.record_id))
