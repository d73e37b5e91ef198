"""Divides a resolved corpus into neighbourhoods."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.rules.statistics import spelling_of
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import domain_labels
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge
from threatres.normalize.domains import label_of, registrable_domain
from threatres.normalize.names import name_key
from threatres.resolution.rules.clustering import cluster, first_members

# A rule asks whether a public body's name is also known with this in front.
_FEDERAL = "us"

# Each text, with the records that have it.
KeyedNodes = Iterable[tuple[str, Sequence[int]]]


def bonds(index: VictimIndex, decisions: Iterable[Decision] = ()) -> dict[str, list[int]]:
    """The texts that put records into one neighbourhood, whatever the rules conclude.

    They are each record's name, its domain's label, and what decisions tie it to.
    """
    corpus = index.corpus
    found: dict[str, list[int]] = {}
    by_domain: dict[str, list[int]] = {}
    for node, record in enumerate(corpus.records):
        found.setdefault(spelling_of(record.name), []).append(node)
        if record.domain:
            by_domain.setdefault(record.domain, []).append(node)
    for node, domain in corpus.shared_domain_of.items():
        by_domain.setdefault(domain, []).append(node)
    for domain, nodes in by_domain.items():
        for label in domain_labels(domain):
            found.setdefault(label, []).extend(nodes)
    for key, nodes in index.by_key.items():
        if key.startswith(_FEDERAL):
            found.setdefault(key.removeprefix(_FEDERAL), []).append(nodes[0])
    if decided := _decided_bonds(decisions):
        for node, report in enumerate(corpus.reports):
            for text in decided.get(report.id, ()):
                found.setdefault(text, []).append(node)
    return found


def neighbourhood_numbers(resolution: Resolution, bonded: Mapping[str, Sequence[int]]) -> list[int]:
    """For each record, the first node of its neighbourhood."""
    first = first_members(resolution.victims.clusters, len(resolution.reports))
    edges = chain((edge for edge, _ in resolution.victims.declined), (edge for _, edge in resolution.related))
    pairs = {(first[edge.left], first[edge.right]) for edge in edges}.union(_bonded_pairs(bonded.values(), first))
    between = [Edge(1, left, right, "") for left, right in pairs if left != right]
    joined = cluster(sorted({node for edge in between for node in (edge.left, edge.right)}), between).clusters
    first_of_all = {node: members[0] for members in joined for node in members}
    return [first_of_all.get(node, node) for node in first]


def _bonded_pairs(groups: Iterable[Sequence[int]], first: Sequence[int]) -> Iterator[tuple[int, int]]:
    for nodes in groups:
        if len(nodes) > 1:
            own = first[nodes[0]]
            yield from ((own, first[node]) for node in nodes if first[node] != own)


def _decided_bonds(decisions: Iterable[Decision]) -> dict[str, set[str]]:
    """By record id. Both records of a pair get the id of the first."""
    texts: dict[str, set[str]] = {}
    for decision in decisions:
        if decision.right:
            for record_id in (decision.left, decision.right):
                texts.setdefault(record_id, set()).add(decision.left)
        elif decision.verdict is Verdict.ALIAS and decision.value:
            domain = registrable_domain(decision.value)
            texts.setdefault(decision.left, set()).add(label_of(domain) if domain else name_key(decision.value))
    return texts
