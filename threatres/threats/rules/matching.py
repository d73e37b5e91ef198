"""Groups the records of one type into threat entities: equal titles first, then the most shared names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from threatres.model.entities import Declined, Edge, Grouping
from threatres.resolution.rules.clustering import DecidedEdges, cluster

SAME_TITLE, TITLE_IS_ALIAS, SHARED_ALIAS = "same_title", "title_is_alias", "shared_alias"
_SAME_TITLE_STRENGTH = 0.99
# An alias match gets closer to its maximum strength with each further shared name.
_MAX_ALIAS_STRENGTH, _MAX_AMBIGUOUS_STRENGTH = 0.98, 0.6
# When more groups than this share an ambiguous name, only neighbouring pairs go to review, instead of all pairs.
_MAX_GROUPS_PAIRED = 8

# Whether a record is of a family, and whether it is of ransomware.
_Kind = tuple[bool, bool]


class MatchKeys(NamedTuple):
    """What matching compares of one record. The title and aliases are keys, and the aliases include the title."""

    source: str
    title: str
    aliases: frozenset[str]
    is_family: bool
    is_ransomware: bool = False

    @property
    def kind(self) -> _Kind:
        """Rules merge only records of one kind."""
        return self.is_family, self.is_ransomware


class _TitleGroup(NamedTuple):
    """The records that share a title. Alias edges join these groups, by their positions in a list."""

    nodes: list[int]
    sources: frozenset[str]


def match(nodes: Sequence[int], keys: Mapping[int, MatchKeys], decided: DecidedEdges) -> Grouping:
    """`keys` has the nodes that rules may merge. Any other node merges only by decision."""
    by_title: dict[tuple[str, _Kind], list[int]] = {}
    for node, record in sorted(keys.items()):
        by_title.setdefault((record.title, record.kind), []).append(node)
    groups = [_TitleGroup(members, frozenset(keys[node].source for node in members)) for members in by_title.values()]
    title_edges = [
        Edge(_SAME_TITLE_STRENGTH, group.nodes[0], node, SAME_TITLE, keys[node].title)
        for group in groups
        for node in group.nodes[1:]
    ]

    def between_records(edge: Edge) -> Edge:
        """Turn an edge between groups into one between the record of each that has most of the shared names."""
        shared = set(edge.evidence.split(", "))
        left, right = (
            max(groups[group].nodes, key=lambda node: len(keys[node].aliases & shared))
            for group in (edge.left, edge.right)
        )
        return edge._replace(left=left, right=right)

    candidates, ambiguous = _alias_edges(groups, keys)
    accepted, refused = _accept_strongest_first(groups, candidates)
    grouping = cluster(nodes, [*title_edges, *map(between_records, accepted)], decided)
    entity_of = {node: members[0] for members in grouping.clusters for node in members}
    for group_edge, reason in [*refused, *ambiguous]:
        edge = between_records(group_edge)
        if entity_of[edge.left] != entity_of[edge.right]:
            grouping.declined.append(Declined(edge, reason))
    return grouping


def _alias_edges(groups: Sequence[_TitleGroup], keys: Mapping[int, MatchKeys]) -> tuple[list[Edge], list[Declined]]:
    """The edges between groups that share a name, and those that are declined because the name is ambiguous.

    A name is ambiguous for a group if one of the group's sources also gives it to another group. The title
    `Moth Ransomware` gives the name `Moth` in this sense, but does not match by it.
    """
    groups_by_name: dict[tuple[str, _Kind], list[int]] = {}
    groups_by_short_title: dict[tuple[str, _Kind], list[int]] = {}
    for index, group in enumerate(groups):
        first = keys[group.nodes[0]]
        groups_by_short_title.setdefault((first.title.removesuffix("ransomware"), first.kind), []).append(index)
        for key in {(name, keys[node].kind) for node in group.nodes for name in keys[node].aliases}:
            groups_by_name.setdefault(key, []).append(index)
    shared_names: dict[tuple[int, int], list[str]] = {}
    ambiguous_names: dict[tuple[int, int], list[str]] = {}
    for (name, kind), named in sorted(groups_by_name.items()):
        namesakes = {*named, *groups_by_short_title.get((name, kind), ())}
        uses = Counter(source for index in namesakes for source in groups[index].sources)
        identified = [index for index in named if all(uses[source] == 1 for source in groups[index].sources)]
        for pair in combinations(identified, 2):
            shared_names.setdefault(pair, []).append(name)
        for pair in combinations(named, 2) if len(named) <= _MAX_GROUPS_PAIRED else pairwise(named):
            if not {*pair} <= {*identified}:
                ambiguous_names.setdefault(pair, []).append(name)

    def edge(pair: tuple[int, int], names: list[str], max_strength: float) -> Edge:
        is_title = any(keys[groups[index].nodes[0]].title in names for index in pair)
        strength = max_strength * len(names) / (len(names) + 1)
        return Edge(strength, *pair, TITLE_IS_ALIAS if is_title else SHARED_ALIAS, ", ".join(names))

    reason = "the name is shared by entities that one source keeps apart, so it identifies neither"
    return (
        [edge(pair, names, _MAX_ALIAS_STRENGTH) for pair, names in shared_names.items()],
        [Declined(edge(pair, names, _MAX_AMBIGUOUS_STRENGTH), reason) for pair, names in ambiguous_names.items()],
    )


def _accept_strongest_first(groups: Sequence[_TitleGroup], edges: list[Edge]) -> tuple[list[Edge], list[Declined]]:
    """Accept the edges that put no source in a cluster twice, and decline the others.

    Edges of equal strength are judged together. If they cannot all be accepted, none of them is.
    """
    sources = [group.sources for group in groups]
    nodes = sorted({node for edge in edges for node in (edge.left, edge.right)})
    accepted: list[Edge] = []
    declined: list[Declined] = []
    # For each group, the sources in which its best matches tied. It may not take a weaker match from those.
    tied_sources: dict[int, set[str]] = {}

    def tied_in(members: list[int], other_sources: set[str]) -> bool:
        return any(tied_sources.get(node, set()) & other_sources for node in members)

    for _, equally_strong in groupby(sorted(edges, reverse=True), key=lambda edge: edge.strength):
        cluster_of = {node: members for members in cluster(nodes, accepted).clusters for node in members}
        possible = []
        for edge in equally_strong:
            left, right = cluster_of[edge.left], cluster_of[edge.right]
            if left is right:
                continue
            left_sources, right_sources = (
                {source for node in side for source in sources[node]} for side in (left, right)
            )
            if in_both := left_sources & right_sources:
                declined.append(Declined(edge, f"{', '.join(sorted(in_both))} keeps them apart"))
            elif tied_in(left, right_sources) or tied_in(right, left_sources):
                declined.append(Declined(edge, "weaker than matches that tie"))
            else:
                possible.append(edge)
        repeated = _repeated_sources(nodes, [*accepted, *possible], sources)
        for edge in possible:
            if rivals := repeated[edge.left]:
                declined.append(Declined(edge, f"ties with a match to another entity of {', '.join(sorted(rivals))}"))
                for node in (edge.left, edge.right):
                    tied_sources.setdefault(node, set()).update(rivals)
            else:
                accepted.append(edge)
    return accepted, declined


def _repeated_sources(
    nodes: Sequence[int], edges: list[Edge], sources: Sequence[frozenset[str]]
) -> dict[int, frozenset[str]]:
    """For each node, the sources that would be in its cluster more than once if all these edges were accepted."""
    repeated: dict[int, frozenset[str]] = {}
    for members in cluster(nodes, edges).clusters:
        counts = Counter(source for node in members for source in sources[node])
        repeated |= dict.fromkeys(members, frozenset(source for source, count in counts.items() if count > 1))
    return repeated
