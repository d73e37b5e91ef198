"""Which records of one type are one threat entity: equal titles first, then the most shared names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from threatres.model.entities import Declined, Edge, Grouping
from threatres.resolution.rules.clustering import Judged, cluster

SAME_TITLE, TITLE_IS_ALIAS, SHARED_ALIAS = "same_title", "title_is_alias", "shared_alias"
# Among more holders of one name than this, only neighbours go to review.
_MAX_HOLDERS_PAIRED = 8


class Names(NamedTuple):
    """A record as matching sees it. Names are keys; the aliases include the title."""

    source: str
    title: str
    aliases: frozenset[str]
    is_family: bool


class _Titled(NamedTuple):
    """The records that share a title."""

    nodes: list[int]
    sources: frozenset[str]


def match(nodes: Sequence[int], names: Mapping[int, Names], decided: Judged) -> Grouping:
    """`names` holds the nodes that rules may merge. The others merge only by decision."""
    by_title: dict[tuple[str, bool], list[int]] = {}
    for node, one in sorted(names.items()):
        by_title.setdefault((one.title, one.is_family), []).append(node)
    groups = [_Titled(members, frozenset(names[node].source for node in members)) for members in by_title.values()]
    edges = [Edge(0.99, one.nodes[0], node, SAME_TITLE, names[node].title) for one in groups for node in one.nodes[1:]]

    def between_records(edge: Edge) -> Edge:
        """An edge between two groups rests on the record of each that has most of its names."""
        shared = set(edge.evidence.split(", "))
        left, right = (
            max(groups[at].nodes, key=lambda node: len(names[node].aliases & shared)) for at in (edge.left, edge.right)
        )
        return edge._replace(left=left, right=right)

    candidates, ambiguous = _alias_edges(groups, names)
    accepted, refused = _strongest_first(groups, candidates)
    grouping = cluster(nodes, [*edges, *map(between_records, accepted)], decided)
    entity = {node: members[0] for members in grouping.clusters for node in members}
    declined = (Declined(between_records(edge), reason) for edge, reason in [*refused, *ambiguous])
    grouping.declined.extend(near for near in declined if entity[near.edge.left] != entity[near.edge.right])
    return grouping


def _alias_edges(groups: Sequence[_Titled], names: Mapping[int, Names]) -> tuple[list[Edge], list[Declined]]:
    """Edges between groups, by position: those on names that identify, and those only on names that do not."""
    holders: dict[tuple[str, bool], list[int]] = {}
    for at, group in enumerate(groups):
        for key in {(name, names[node].is_family) for node in group.nodes for name in names[node].aliases}:
            holders.setdefault(key, []).append(at)
    shared: dict[tuple[int, int], list[str]] = {}
    doubtful: dict[tuple[int, int], list[str]] = {}
    for (name, _), held in sorted(holders.items()):
        stating = Counter(source for at in held for source in groups[at].sources)
        clear = [at for at in held if all(stating[source] == 1 for source in groups[at].sources)]
        for pair in combinations(clear, 2):
            shared.setdefault(pair, []).append(name)
        for pair in combinations(held, 2) if len(held) <= _MAX_HOLDERS_PAIRED else pairwise(held):
            if not {*pair} <= {*clear}:
                doubtful.setdefault(pair, []).append(name)

    def edge(pair: tuple[int, int], keys: list[str], ceiling: float) -> Edge:
        is_title = any(names[groups[at].nodes[0]].title in keys for at in pair)
        strength = ceiling * len(keys) / (len(keys) + 1)
        return Edge(strength, *pair, TITLE_IS_ALIAS if is_title else SHARED_ALIAS, ", ".join(keys))

    reason = "the name is shared by entities that one source keeps apart, so it identifies neither"
    ambiguous = [Declined(edge(pair, keys, 0.6), reason) for pair, keys in doubtful.items()]
    return [edge(pair, keys, 0.98) for pair, keys in shared.items()], ambiguous


def _strongest_first(groups: Sequence[_Titled], edges: list[Edge]) -> tuple[list[Edge], list[Declined]]:
    """Takes each number of shared names in turn, so that equal edges that cannot all hold are all refused."""
    sources = [group.sources for group in groups]
    nodes = sorted({at for edge in edges for at in (edge.left, edge.right)})
    accepted: list[Edge] = []
    refused: list[Declined] = []
    # The sources among whose entities a group could not choose. It must not settle for a weaker match there.
    undecided: dict[int, set[str]] = {}
    for _, equals in groupby(sorted(edges, reverse=True), key=lambda edge: edge.strength):
        together = {at: members for members in cluster(nodes, accepted).clusters for at in members}
        possible = []
        for edge in equals:
            sides = together[edge.left], together[edge.right]
            if sides[0] is sides[1]:
                continue
            left, right = (frozenset(source for at in side for source in sources[at]) for side in sides)
            torn = any(
                undecided.get(at, set()) & other
                for side, other in zip(sides, (right, left), strict=True)
                for at in side
            )
            if reason := _kept_apart(left, right) or ("weaker than matches that tie" if torn else ""):
                refused.append(Declined(edge, reason))
            else:
                possible.append(edge)
        for edge, rivals in _rivals(nodes, accepted, possible, sources):
            if rivals:
                refused.append(Declined(edge, f"ties with a match to another entity of {', '.join(sorted(rivals))}"))
                for at in (edge.left, edge.right):
                    undecided.setdefault(at, set()).update(rivals)
            else:
                accepted.append(edge)
    return accepted, refused


def _rivals(
    nodes: Sequence[int], accepted: list[Edge], equals: list[Edge], sources: Sequence[frozenset[str]]
) -> list[tuple[Edge, frozenset[str]]]:
    """Each edge, with the sources that would be in its cluster twice if all these edges held."""
    twice: dict[int, frozenset[str]] = {}
    for members in cluster(nodes, [*accepted, *equals]).clusters:
        counts = Counter(source for at in members for source in sources[at])
        twice |= dict.fromkeys(members, frozenset(source for source, count in counts.items() if count > 1))
    return [(edge, twice[edge.left]) for edge in equals]


def _kept_apart(left: frozenset[str], right: frozenset[str]) -> str:
    return f"{', '.join(sorted(left & right))} keeps them apart" if left & right else ""
