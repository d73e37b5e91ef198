"""Infrastructure's rules: records with one key are one entity, and which entities link to which."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from threatres.infrastructure.model.entity_types import ABUSE_CONTACT, CONTACT, HELD_BY, ORGANISATION, TYPES
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping, Link
from threatres.model.records import Observation
from threatres.resolution.rules.clustering import cluster, judged
from threatres.resolution.rules.consolidation import Fact, Policy, highest, most_trusted, union

# A contact of more entities than this is a registry's or a carrier's, and says nothing about who holds them.
CATCH_ALL_ABOVE = 100


def _most_trusted_list(facts: list[Fact]) -> list[Fact]:
    """A union would keep contacts from an old list beside those that the registry gives today."""
    return [fact for fact in facts if fact[1] == facts[0][1]]


_SINGLE = (
    *("name", "arin_name", "holder", "holder_id", "holder_handle", "country", "registry", "served_by", "status"),
    *("asn", "routed", "registrar", "registered", "modified", "expires", "blocklists"),
)
POLICIES: Mapping[str, Policy] = {
    **dict.fromkeys(_SINGLE, most_trusted),
    **dict.fromkeys(("abuse_contact", "abuse_email", "email", "nameservers"), _most_trusted_list),
    **dict.fromkeys(("known_benign", "layer", "sensor"), union),
    **dict.fromkeys(("score", "occurred"), highest),
}


class Held(NamedTuple):
    """A holder, a contact, or an entity that names one."""

    id: str
    type: str
    key: str
    golden: dict[str, Any]


def by_trust(observations: Iterable[Observation], reliability: Mapping[str, str]) -> list[Observation]:
    return sorted(observations, key=lambda one: (reliability[one.source], one.source, one.record_id))


def group_by_key(
    records: Sequence[Observation], decisions: Sequence[Decision]
) -> tuple[dict[str, Grouping], list[tuple[Observation, str]]]:
    """A grouping for each type, and the records that are in none, with the reason."""
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    named = {record for decision in decisions for record in (decision.left, decision.right)}
    nodes: dict[str, list[int]] = {kind: [] for kind in TYPES}
    position, skipped = {}, []
    for node, record in enumerate(records):
        if record.record_id in junk:
            skipped.append((record, "judged junk"))
        elif record.type not in nodes:
            skipped.append((record, f"a {record.type} names no one address, network or domain"))
        else:
            nodes[record.type].append(node)
            if record.record_id in named:
                position[record.record_id] = node
    groupings = {
        kind: cluster(own, _same_key(records, own), judged(decisions, kind, position)) for kind, own in nodes.items()
    }
    return groupings, skipped


def _same_key(observations: Sequence[Observation], nodes: Iterable[int]) -> Iterator[Edge]:
    first: dict[str, int] = {}
    for node in nodes:
        key = observations[node].fields["key"]
        if first.setdefault(key, node) != node:
            yield Edge(1, first[key], node, "same key", key)


def catch_alls(held: Iterable[Held]) -> dict[str, int]:
    """Handles and e-mail addresses with how many entities give each, where that is too many."""
    given = ({*one.golden.get("abuse_contact", ()), *one.golden.get("abuse_email", ())} for one in held)
    counts = Counter(contact for contacts in given for contact in contacts)
    return {contact: count for contact, count in counts.most_common() if count > CATCH_ALL_ABOVE}


def party_links(
    held: Iterable[Held], parties: Mapping[tuple[str, str], Held], too_common: Mapping[str, int]
) -> Iterator[tuple[str, Link]]:
    """To holders and abuse contacts. `parties` has those, by type and key."""
    for one in held:
        for attribute in ("holder_id", "holder_handle"):
            if holder := parties.get((ORGANISATION, one.golden.get(attribute, ""))):
                yield one.type, Link(HELD_BY, one.id, holder.id, "its registry names this holder", 1)
        for key in one.golden.get("abuse_contact", ()):
            contact = parties.get((CONTACT, key))
            if contact and too_common.keys().isdisjoint([key, *contact.golden.get("email", ())[:1]]):
                yield one.type, Link(ABUSE_CONTACT, one.id, contact.id, "its registry names this contact", 1)
