"""Groups infrastructure records into entities, and chooses their golden values. One key makes one entity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from threatres.infrastructure.model.entity_types import TYPES
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping
from threatres.model.records import Observation
from threatres.resolution.rules.clustering import cluster, decided_edges
from threatres.resolution.rules.consolidation import Fact, Policy, highest, most_trusted, union


def _most_trusted_list(facts: list[Fact]) -> list[Fact]:
    """The whole list of the most trusted record. A union would mix outdated contacts with current ones."""
    _, most_trusted_seq = facts[0]
    return [(value, seq) for value, seq in facts if seq == most_trusted_seq]


_SINGLE_VALUED = (
    *("name", "arin_name", "holder", "holder_id", "holder_handle", "country", "registry", "served_by", "status"),
    *("asn", "routed", "registrar", "registered", "modified", "expires", "blocklists"),
)
POLICIES: Mapping[str, Policy] = {
    **dict.fromkeys(_SINGLE_VALUED, most_trusted),
    **dict.fromkeys(("abuse_contact", "abuse_email", "email", "nameservers"), _most_trusted_list),
    **dict.fromkeys(("known_benign", "blocklist", "layer", "sensor"), union),
    **dict.fromkeys(("score", "occurred"), highest),
}


def most_trusted_first(records: Iterable[Observation], reliability: Mapping[str, str]) -> list[Observation]:
    return sorted(records, key=lambda record: (reliability[record.source], record.source, record.record_id))


def group_by_key(
    records: Sequence[Observation], decisions: Sequence[Decision]
) -> tuple[dict[str, Grouping], list[tuple[Observation, str]]]:
    """A grouping for each entity type, and the records that are in none, each with the reason."""
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    in_decisions = {record_id for decision in decisions for record_id in (decision.left, decision.right)}
    nodes_by_type: dict[str, list[int]] = {entity_type: [] for entity_type in TYPES}
    position, skipped = {}, []
    for node, record in enumerate(records):
        if record.record_id in junk:
            skipped.append((record, "judged junk"))
        elif record.type not in nodes_by_type:
            skipped.append((record, f"a {record.type} names no one address, network or domain"))
        else:
            nodes_by_type[record.type].append(node)
            if record.record_id in in_decisions:
                position[record.record_id] = node
    groupings = {
        entity_type: cluster(nodes, _same_key_edges(records, nodes), decided_edges(decisions, entity_type, position))
        for entity_type, nodes in nodes_by_type.items()
    }
    return groupings, skipped


def _same_key_edges(records: Sequence[Observation], nodes: Iterable[int]) -> Iterator[Edge]:
    first: dict[str, int] = {}
    for node in nodes:
        key = records[node].fields["key"]
        if first.setdefault(key, node) != node:
            yield Edge(1, first[key], node, "same key", key)
