"""Turns the relationships that sources state into links between threat entities."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threatres.model.entities import DECLINED, DISPUTED, Link
from threatres.model.markings import TLP_RANK, Tlp
from threatres.model.records import Observation
from threatres.threats.model.entity_types import RELATIONSHIP
from threatres.threats.rules.descriptions import PublishedThreat


class _Relationship(NamedTuple):
    stated_in: Observation
    tlp: Tlp
    source_ref: str
    verb: str
    target_ref: str


class _LinkEnd(NamedTuple):
    threat: PublishedThreat
    record: Observation


def stated_links(
    threats: Sequence[PublishedThreat], relationship_records: Sequence[tuple[Observation, Tlp]]
) -> Iterator[tuple[str, Link]]:
    """Anyone who sees both ends of a link sees the link, so a relationship marked higher than both is left out."""
    in_source: dict[tuple[str, str], _LinkEnd] = {}
    in_any_source: dict[str, _LinkEnd] = {}
    for threat in threats:
        for record in threat.records:
            if uuid := _uuid(record.fields.get("source_id", "")):
                in_source[record.source, uuid] = in_any_source[uuid] = _LinkEnd(threat, record)

    def find(source: str, reference: str) -> _LinkEnd | None:
        return in_source.get((source, _uuid(reference))) or in_any_source.get(_uuid(reference))

    for stated_in, tlp, source_ref, verb, target_ref in _relationships(threats, relationship_records):
        start, end = find(stated_in.source, source_ref), find(stated_in.source, target_ref)
        if not start or not end or start.threat is end.threat or verb in ("", DECLINED, DISPUTED):
            continue
        if TLP_RANK[tlp] <= max(TLP_RANK[start.threat.description.tlp], TLP_RANK[end.threat.description.tlp]):
            link = Link(
                verb,
                from_id=start.threat.id,
                to_id=end.threat.id,
                reason=f"stated by {stated_in.source}",
                confidence=1,
                from_record=stated_in.record_id,
                to_record=end.record.record_id,
                evidence=f"{RELATIONSHIP} in record {stated_in.record_id}",
            )
            yield start.threat.type, link


def _relationships(
    threats: Sequence[PublishedThreat], relationship_records: Sequence[tuple[Observation, Tlp]]
) -> Iterator[_Relationship]:
    """STIX states a relationship as a record of its own, and MISP in an entity's `related` field."""
    for record, tlp in relationship_records:
        yield _Relationship(
            record,
            tlp,
            source_ref=record.fields.get("source_ref", ""),
            verb=record.fields.get("relationship_type", ""),
            target_ref=record.fields.get("target_ref", ""),
        )
    for threat in threats:
        for record in threat.records:
            for related in record.fields.get("related", ()):
                verb, _, target_ref = related.rpartition(" ")
                yield _Relationship(
                    record, threat.description.tlp, record.fields.get("source_id", ""), verb, target_ref
                )


def _uuid(reference: str) -> str:
    """A STIX id without its type, since MISP refers to ATT&CK's objects by the bare UUID."""
    return reference.rpartition("--")[2]
