"""Divides a resolved corpus into neighbourhoods."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.rules.statistics import spelling_of
from threatres.incidents.rules.victims.index import is_bare_address
from threatres.incidents.rules.victims.keys import domain_labels
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge
from threatres.normalize.domains import label_of, registrable_domain
from threatres.normalize.names import is_weak, name_key
from threatres.resolution.rules.clustering import cluster, first_members

# A rule asks whether a public body's name is also known with this in front.
_FEDERAL = "us"

# Texts, each with a record that has it.
Texts = Iterable[tuple[str, int]]


def bonds(corpus: Corpus, decisions: Iterable[Decision]) -> Texts:
    """The texts that put records into one neighbourhood, whatever the rules conclude.

    They are each record's name, its domain's label, and what decisions tie it to.
    """
    for node, record in enumerate(corpus.records):
        name = record.name
        yield spelling_of(name), node
        if record.domain:
            for label in domain_labels(record.domain):
                yield label, node
        if name.key.startswith(_FEDERAL) and not (node in corpus.skipped or is_weak(name) or is_bare_address(record)):
            yield name.key.removeprefix(_FEDERAL), node
    for node, domain in corpus.shared_domain_of.items():
        yield from ((label, node) for label in domain_labels(domain))
    if decided := _decided_bonds(decisions):
        for node, report in enumerate(corpus.reports):
            for text in decided.get(report.id, ()):
                yield text, node


def neighbourhood_numbers(resolution: Resolution, decisions: Iterable[Decision]) -> list[int]:
    """For each record, the first node of its neighbourhood."""
    first = first_members(resolution.victims.clusters, len(resolution.reports))
    edges = chain((edge for edge, _ in resolution.victims.declined), (edge for _, edge in resolution.related))
    pairs = {(first[edge.left], first[edge.right]) for edge in edges}
    pairs.update(_bonded_pairs(bonds(resolution.corpus, decisions), first))
    between = [Edge(1, left, right, "") for left, right in pairs if left != right]
    joined = cluster(sorted({node for edge in between for node in (edge.left, edge.right)}), between).clusters
    first_of_all = {node: members[0] for members in joined for node in members}
    return [first_of_all.get(node, node) for node in first]


def _bonded_pairs(texts: Texts, first: Sequence[int]) -> Iterator[tuple[int, int]]:
    earliest_with: dict[str, int] = {}
    for text, node in texts:
        if (other := earliest_with.setdefault(text, first[node])) != first[node]:
            yield other, first[node]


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
