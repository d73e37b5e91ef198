"""Works out the answers of a lookup from the records of a value and of the ranges that contain it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from threatres.infrastructure.model.addresses import number_range
from threatres.infrastructure.model.entity_types import ASN, DOMAIN, NETWORK
from threatres.infrastructure.model.lookup import (
    ConflictSide,
    LookupAnswer,
    LookupConflict,
    LookupHistoryEntry,
    LookupRecord,
    LookupSubject,
    Strength,
)
from threatres.infrastructure.rules.grouping import POLICIES, most_trusted_first
from threatres.model.records import Fields
from threatres.normalize.names import name_key
from threatres.normalize.places import nation
from threatres.resolution.rules.consolidation import consolidate

# A record with one of these fields comes from a delegation file or a routing table, in which ranges never overlap.
_RANGE_TABLE_FIELDS = frozenset({"status", "asn", "routed"})
_LIST_FIELDS = frozenset({"known_benign", "blocklist"})
_REGISTRATION_FIELDS = ("status", "registry", "name", "holder")
# Registries use these in place of a country, for Europe and for Asia-Pacific.
_REGION_CODES = ("EU", "AP")


class KeyProfile(NamedTuple):
    """The current records of one key, most trusted first, consolidated as the resolver would."""

    records: list[LookupRecord]
    golden: Fields
    # For each golden value, the record that stated it. For a list, that of its first value.
    stated_by: dict[str, LookupRecord]

    @property
    def subject(self) -> LookupSubject:
        first = self.records[0]
        return LookupSubject(first.type, first.key, first.entity_id, self.golden)

    def answer(self, *attributes: str) -> LookupAnswer:
        """The golden value of the first of these attributes that the key has."""
        attribute = next(attribute for attribute in attributes if attribute in self.golden)
        chosen = self.golden[attribute]
        agreeing = [record for record in self.records if _same_value(record.fields.get(attribute), chosen)]
        return _answer(chosen if isinstance(chosen, str) else ", ".join(chosen), self.stated_by[attribute], agreeing)

    def key_answer(self) -> LookupAnswer:
        """The key itself as an answer. Imported lists count only if nothing else has it, since they may disagree."""
        records = [record for record in self.records if _LIST_FIELDS.isdisjoint(record.fields)] or self.records
        return _answer(records[0].key, records[0], records)


def without_redrawn_ranges(records: Sequence[LookupRecord]) -> list[LookupRecord]:
    """Mark a range as not current when a later file of its source has another range around the same value."""
    ranges = [record for record in records if record.is_current and not _RANGE_TABLE_FIELDS.isdisjoint(record.fields)]
    newest = {record.source: record.last_seen for record in sorted(ranges, key=lambda record: record.last_seen)}
    redrawn = {record.seq for record in ranges if record.last_seen < newest[record.source]}
    return [record._replace(is_current=False) if record.seq in redrawn else record for record in records]


def key_profiles(records: Iterable[LookupRecord]) -> list[KeyProfile]:
    """A profile for each key that has a current record, with the most specific key first."""
    by_key: dict[str, dict[int, LookupRecord]] = {}
    for record in records:
        if record.is_current:
            by_key.setdefault(record.key, {})[record.seq] = record
    profiles = []
    for by_seq in by_key.values():
        reliability = {record.source: record.reliability for record in by_seq.values()}
        trusted = most_trusted_first((record.observation for record in by_seq.values()), reliability)
        golden, provenance = consolidate(trusted, POLICIES)
        stated_by = {name: by_seq[seqs if isinstance(seqs, int) else seqs[0]] for name, seqs in provenance.items()}
        profiles.append(KeyProfile([by_seq[observation.seq] for observation in trusted], golden, stated_by))
    return sorted(profiles, key=_breadth)


def first_with(profiles: Iterable[KeyProfile], *attributes: str) -> KeyProfile | None:
    return next((profile for profile in profiles if not profile.golden.keys().isdisjoint(attributes)), None)


def most_specific(profiles: Iterable[KeyProfile], *attributes: str) -> LookupAnswer | None:
    """The answer of the most specific profile that has any of these attributes."""
    profile = first_with(profiles, *attributes)
    return profile.answer(*attributes) if profile else None


def smallest_network(networks: Sequence[KeyProfile]) -> LookupAnswer | None:
    """The smallest registered network, or else the smallest announced range."""
    for attributes in (_REGISTRATION_FIELDS, ("asn",)):
        if profile := first_with(networks, *attributes):
            return replace(profile.answer(*attributes), value=profile.subject.key)
    return inferred(networks[0].key_answer(), "no source gives its registration or route") if networks else None


def announcing_asn(networks: Sequence[KeyProfile]) -> LookupAnswer | None:
    route = first_with(networks, "asn", "routed")
    return route.answer("asn") if route and "asn" in route.golden else None


def inferred(answer: LookupAnswer | None, basis: str, strength: Strength = "weak") -> LookupAnswer | None:
    return replace(answer, strength=strength, basis=basis) if answer else None


def weakened_if_catch_all(contact: LookupAnswer | None, catch_alls: Mapping[str, int]) -> LookupAnswer | None:
    """`catch_alls` maps each catch-all contact to the number of entities that give it."""
    fewest = min(catch_alls.get(name, 0) for name in contact.value.split(", ")) if contact else 0
    return inferred(contact, f"a catch-all: {fewest:,} entities give this contact") if fewest else contact


def country_conflicts(
    key: str, registered: LookupAnswer | None, operating: LookupAnswer | None
) -> list[LookupConflict]:
    """The two countries belong to different entities, so the `conflicts` view does not compare them."""
    if not registered or not operating or registered.value in _REGION_CODES or operating.value in _REGION_CODES:
        return []
    if (nation(registered.value) or registered.value) == (nation(operating.value) or operating.value):
        return []
    sides = [
        ConflictSide(registered.value, registered.source, "registered"),
        ConflictSide(operating.value, operating.source, "operating"),
    ]
    return [LookupConflict(key, "country", sides)]


def history(records: Iterable[LookupRecord]) -> list[LookupHistoryEntry]:
    """An entry for each record, newest first."""
    entries = (
        LookupHistoryEntry(
            key=record.key,
            source=record.source,
            first_seen=record.first_seen,
            last_seen=record.last_seen,
            current=record.is_current,
            facts={name: value for name, value in record.fields.items() if name != "key"},
        )
        for record in records
    )
    return sorted(entries, key=lambda entry: (entry.last_seen, entry.first_seen, entry.key), reverse=True)


def _answer(value: str, stated_by: LookupRecord, agreeing: Iterable[LookupRecord]) -> LookupAnswer:
    other_sources = sorted({record.source_title for record in agreeing if record.source != stated_by.source})
    basis = f"a source of reliability {stated_by.reliability}"
    if other_sources:
        basis += f"; also stated by {', '.join(other_sources)}"
    strength: Strength = "strong" if other_sources or stated_by.reliability == "A" else "medium"
    return LookupAnswer(value, stated_by.source, strength, basis, stated_by.last_seen, stated_by.entity_id)


def _same_value(left: object, right: object) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return left == right or name_key(left) == name_key(right) != ""
    return left == right


def _breadth(profile: KeyProfile) -> tuple[int, str]:
    """Sorts a smaller range, or a longer host name, first."""
    subject = profile.subject
    if subject.type in (NETWORK, ASN):
        return number_range(subject.key).size, subject.key
    return (-len(subject.key) if subject.type == DOMAIN else 0), subject.key
