"""Edges between records, as links between the entities that hold them."""

from collections.abc import Iterable, Iterator, Sequence

from threatres.model.entities import DECLINED, Edge, Grouping, Link
from threatres.model.records import ObservationHeader


def edge_links(
    entity_type: str,
    edges: Iterable[tuple[str, str, Edge]],
    observations: Sequence[ObservationHeader],
    entity_of: Sequence[str | None],
) -> Iterator[tuple[str, Link]]:
    """A link for each edge between two entities. `edges` holds the type, the reason and the edge of each link."""
    for link_type, reason, edge in edges:
        left, right = entity_of[edge.left], entity_of[edge.right]
        if left and right and left != right:
            records = observations[edge.left].record_id, observations[edge.right].record_id
            evidence = f"{edge.rule}: {edge.evidence}" if edge.evidence else edge.rule
            yield entity_type, Link(link_type, left, right, reason, min(edge.strength, 1), *records, evidence)


def declined_links(
    entity_type: str, grouping: Grouping, observations: Sequence[ObservationHeader], entity_of: Sequence[str | None]
) -> Iterator[tuple[str, Link]]:
    """One link for each pair of entities whose merge was declined, whichever way their edges point."""
    pairs: dict[frozenset[str | None], tuple[str, str, Edge]] = {}
    for edge, reason in grouping.declined:
        pairs.setdefault(frozenset((entity_of[edge.left], entity_of[edge.right])), (DECLINED, reason, edge))
    return edge_links(entity_type, pairs.values(), observations, entity_of)
