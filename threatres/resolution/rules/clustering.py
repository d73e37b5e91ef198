"""Clusters records into entities. Every entity type uses it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import astuple

from threatres.model.decisions import TIER_RANK, Decision, Verdict
from threatres.model.entities import JUDGED_DIFFERENT, Declined, Edge, Grouping

Traits = TypeVar("Traits")

# Rules have a strength of at most 1. A decision outranks them all, and a higher tier a lower one.
DECIDED = 10.0
DECISION_RULE = "decision"


class MergeGuard(NamedTuple, Generic[Traits]):
    """Vetoes merges by traits of whole clusters, such as their countries. `traits` has one entry for each record."""

    traits: Sequence[Traits] | Mapping[int, Traits]
    combine: Callable[[Traits, Traits], Traits]
    # The reason not to merge two clusters on this edge, if there is one.
    veto: Callable[[Traits, Traits, Edge], str | None]


class DecidedEdges(NamedTuple):
    """Decisions as edges. `apart` holds the pairs that are not the same."""

    same: Sequence[Edge] = ()
    apart: Sequence[Edge] = ()


def decided_edges(decisions: Iterable[Decision], entity_type: str, position: Mapping[str, int]) -> DecidedEdges:
    """The decisions about one type whose records, given as record id to position, are both present."""
    edges: dict[Verdict, list[Edge]] = {Verdict.SAME: [], Verdict.DIFFERENT: [], Verdict.KEPT: []}
    for decision in decisions:
        left, right = position.get(decision.left), position.get(decision.right or "")
        if decision.entity_type == entity_type and left is not None and right is not None:
            evidence = f"{decision.author} ({decision.tier}): {decision.reason}"
            strength = 0 if decision.verdict is Verdict.KEPT else DECIDED + TIER_RANK[decision.tier]
            edges[decision.verdict].append(Edge(strength, left, right, DECISION_RULE, evidence))
    return DecidedEdges(edges[Verdict.SAME] + edges[Verdict.KEPT], edges[Verdict.DIFFERENT])


class _DecidedGroups:
    """Which of the records that decisions name are together so far, and which must not be."""

    def __init__(self, decided: DecidedEdges) -> None:
        self.together = {node: [node] for edge in (*decided.same, *decided.apart) for node in (edge.left, edge.right)}
        self._apart: dict[int, list[tuple[int, Edge]]] = {}
        for edge in decided.apart:
            self._apart.setdefault(edge.left, []).append((edge.right, edge))
            self._apart.setdefault(edge.right, []).append((edge.left, edge))

    def reason_to_keep_apart(self, left: int, right: int, edge: Edge) -> str | None:
        """A "different" decision between the two groups that is at least as strong as the edge, if there is one."""
        fewer, more = sorted((self.together[left], self.together[right]), key=len)
        for node in fewer if fewer is not more else ():
            for other, different in self._apart.get(node, ()):
                if different.strength >= edge.strength and self.together[other] is more:
                    return f"{JUDGED_DIFFERENT} by {different.evidence}"
        return None

    def are_one(self, left: int, right: int) -> bool:
        return self.together[left] is self.together[right]

    def join(self, left: int, right: int) -> None:
        fewer, more = sorted((self.together[left], self.together[right]), key=len)
        if fewer is not more:
            more += fewer
            self.together.update(dict.fromkeys(fewer, more))


def cluster(
    nodes: Sequence[int],
    edges: Iterable[Edge],
    decided: DecidedEdges | None = None,
    guard: MergeGuard[Traits] | None = None,
) -> Grouping:
    """Merge on the strongest evidence first, honouring "not the same" across whole clusters.

    Nodes are positions in an order that does not depend on arrival, oldest first; ties between edges follow it.
    A decided "same" yields only to a "different" of its own tier or higher. Such merges are applied last, and
    the guard sees only the clusters that rules made. Otherwise a merge by hand could make it veto a rule's edge.
    """
    decided = decided or DecidedEdges()
    # These two hold only what merges have changed, so a few nodes of a large corpus cost little.
    parent: dict[int, int] = {}
    merged_traits: dict[int, Traits] = {}
    decided_groups, by_decision = _DecidedGroups(decided), set(decided.same)
    # For each root whose cluster holds a record that a decision names, one such record.
    decided_record_of = {node: node for node in decided_groups.together}

    def root(node: int) -> int:
        while node in parent:
            if (above := parent[node]) in parent:
                above = parent[node] = parent[above]
            node = above
        return node

    placed_by: dict[int, Edge] = {}
    declined: list[Declined] = []
    ordered = sorted([*decided.same, *edges], key=astuple)
    ordered.sort(key=attrgetter("strength"), reverse=True)
    for edge in ordered:
        left = root(edge.left) if edge.left in parent else edge.left
        right = root(edge.right) if edge.right in parent else edge.right
        if left == right:
            continue
        both_named = left in decided_record_of and right in decided_record_of
        is_decision = both_named and edge in by_decision
        reason = (
            decided_groups.reason_to_keep_apart(decided_record_of[left], decided_record_of[right], edge)
            if both_named
            else None
        )
        if guard and not reason and not is_decision:
            left_traits = merged_traits[left] if left in merged_traits else guard.traits[left]
            right_traits = merged_traits[right] if right in merged_traits else guard.traits[right]
            reason = guard.veto(left_traits, right_traits, edge)
        if reason:
            declined.append(Declined(edge, reason))
            continue
        is_bridge = edge.left in placed_by and edge.right in placed_by
        if is_bridge and not (both_named and decided_groups.are_one(decided_record_of[left], decided_record_of[right])):
            _make_room(placed_by, edge)
        placed_by.setdefault(edge.left, edge)
        placed_by.setdefault(edge.right, edge)
        if both_named:
            decided_groups.join(decided_record_of[left], decided_record_of[right])
        if is_decision:
            continue
        older, newer = (left, right) if left < right else (right, left)
        parent[newer] = older
        if guard:
            merged_traits.pop(newer, None)
            merged_traits[older] = (
                guard.combine(left_traits, right_traits) if left < right else guard.combine(right_traits, left_traits)
            )
        if newer in decided_record_of:
            decided_record_of[older] = decided_record_of.pop(newer)
    for node, together in decided_groups.together.items():
        if root(node) != root(together[0]):
            parent[root(node)] = root(together[0])

    clusters: dict[int, list[int]] = {}
    for node in nodes:
        if (first := root(node) if node in parent else node) in clusters:
            clusters[first].append(node)
        else:
            clusters[first] = [node]
    still_apart = [merge for merge in declined if root(merge.edge.left) != root(merge.edge.right)]
    # A list that has grown keeps spare room, and its copy does not.
    return Grouping(list(map(list, clusters.values())), placed_by, still_apart)


def _make_room(placed_by: dict[int, Edge], bridge: Edge) -> None:
    """Keep an edge that joins two groups, although each of its records already has one.

    Following the edges from any record leads to a pair that share one. So each edge on the way can move one record on.
    """
    node, edge = bridge.right, bridge
    while placed_by[node] is not edge:
        placed_by[node], edge = edge, placed_by[node]
        node = edge.other_end(node)


def first_members(clusters: Iterable[Sequence[int]], nodes_total: int) -> list[int]:
    """For each node, the first of its cluster. A node in none stands for itself."""
    first = list(range(nodes_total))
    for members in clusters:
        for node in members:
            first[node] = members[0]
    return first
