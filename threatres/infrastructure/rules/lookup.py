"""From what sources state about a value and the ranges around it, to the answers of a lookup."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from threatres.infrastructure.model.addresses import span
from threatres.infrastructure.model.answers import Answer, Claim, Conflict, Statement, Strength, Subject, Version
from threatres.infrastructure.model.entity_types import ASN, DOMAIN, NETWORK
from threatres.infrastructure.rules.resolve import POLICIES, by_trust
from threatres.normalize.names import name_key
from threatres.normalize.places import nation
from threatres.resolution.rules.consolidation import consolidate

# Fields that mark a row of a delegation file or a routing table. The ranges in one such file never overlap.
_PARTITIONING = frozenset({"status", "asn", "routed"})
_REGISTRATION = ("status", "registry", "name", "holder")
_REGIONS = ("EU", "AP")


class Profile(NamedTuple):
    """One key's statements in force, most trusted first, consolidated as the resolver does it."""

    statements: list[Statement]
    golden: dict[str, Any]
    provenance: dict[str, Any]

    @property
    def subject(self) -> Subject:
        first = self.statements[0]
        return Subject(first.observation.type, first.key, first.entity_id, self.golden)

    def stating(self, attribute: str) -> Statement:
        seq = self.provenance[attribute]
        return next(one for one in self.statements if one.observation.seq == (seq if type(seq) is int else seq[0]))

    def answer(self, attribute: str, value: str = "") -> Answer:
        """The golden value of an attribute; or `value`, on the strength of the statement behind that one."""
        chosen, statement = self.golden[attribute], self.stating(attribute)
        text = chosen if isinstance(chosen, str) else "" if value else ", ".join(chosen)
        agreeing = [one for one in self.statements if _alike(one.observation.fields.get(attribute), chosen)]
        return _answer(value or text, statement, agreeing)

    def itself(self) -> Answer:
        return _answer(self.statements[0].key, self.statements[0], self.statements)


def in_force(statements: Sequence[Statement]) -> list[Statement]:
    """Of ranges around one value, those that a later file of the same source has redrawn no longer count."""
    rows = [one for one in statements if one.counts and not _PARTITIONING.isdisjoint(one.observation.fields)]
    newest = {one.observation.source: one.last_seen for one in sorted(rows, key=lambda one: one.last_seen)}
    redrawn = {one.observation.seq for one in rows if one.last_seen < newest[one.observation.source]}
    return [one._replace(counts=False) if one.observation.seq in redrawn else one for one in statements]


def profiles(statements: Iterable[Statement]) -> list[Profile]:
    """The most specific first."""
    by_key: dict[str, dict[int, Statement]] = {}
    for one in statements:
        if one.counts:
            by_key.setdefault(one.key, {})[one.observation.seq] = one
    found = []
    for stated in by_key.values():
        reliability = {one.observation.source: one.reliability for one in stated.values()}
        trusted = by_trust((one.observation for one in stated.values()), reliability)
        found.append(Profile([stated[one.seq] for one in trusted], *consolidate(trusted, POLICIES)))
    return sorted(found, key=_breadth)


def first_with(around: Iterable[Profile], *attributes: str) -> Profile | None:
    return next((one for one in around if not one.golden.keys().isdisjoint(attributes)), None)


def stated(around: Iterable[Profile], *attributes: str) -> Answer | None:
    """From the most specific profile that has any of these attributes, the first that it has."""
    profile = first_with(around, *attributes)
    return profile.answer(next(filter(profile.golden.__contains__, attributes))) if profile else None


def network(networks: Sequence[Profile]) -> Answer | None:
    """The smallest registered network; failing that, the announced range."""
    for attributes in (_REGISTRATION, ("asn",)):
        if profile := first_with(networks, *attributes):
            return profile.answer(next(filter(profile.golden.__contains__, attributes)), profile.subject.key)
    return inferred(networks[0].itself(), "no source gives its registration or route") if networks else None


def announcing(networks: Sequence[Profile]) -> Answer | None:
    route = first_with(networks, "asn", "routed")
    return route.answer("asn") if route and "asn" in route.golden else None


def inferred(answer: Answer | None, basis: str, strength: Strength = "weak") -> Answer | None:
    return replace(answer, strength=strength, basis=basis) if answer else None


def marking_catch_alls(contact: Answer | None, catch_alls: Mapping[str, int]) -> Answer | None:
    counts = [catch_alls.get(one, 0) for one in contact.value.split(", ")] if contact else [0]
    if not all(counts):
        return contact
    return inferred(contact, f"a catch-all: {min(counts):,} entities give this contact")


def country_conflict(key: str, registered: Answer | None, operating: Answer | None) -> Iterator[Conflict]:
    """These two are facts about different entities, so the `conflicts` view cannot see them disagree."""
    if not registered or not operating or registered.value in _REGIONS or operating.value in _REGIONS:
        return
    if (nation(registered.value) or registered.value) != (nation(operating.value) or operating.value):
        sides = {"registered": registered, "operating": operating}
        yield Conflict(key, "country", [Claim(side.value, side.source, role) for role, side in sides.items()])


def history(statements: Iterable[Statement]) -> list[Version]:
    """The newest first."""
    versions = (
        Version(one.key, one.observation.source, one.first_seen, one.last_seen, one.counts, _without_key(one))
        for one in statements
    )
    return sorted(versions, key=lambda one: (one.last_seen, one.first_seen, one.key), reverse=True)


def _without_key(statement: Statement) -> dict[str, Any]:
    return {name: value for name, value in statement.observation.fields.items() if name != "key"}


def _answer(value: str, statement: Statement, agreeing: Iterable[Statement]) -> Answer:
    source = statement.observation.source
    others = sorted({one.observation.source for one in agreeing} - {source})
    basis = f"a source of reliability {statement.reliability}"
    if others:
        basis += f"; also stated by {', '.join(others)}"
    strength: Strength = "strong" if others or statement.reliability == "A" else "medium"
    return Answer(value, source, strength, basis, statement.last_seen, statement.entity_id)


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return one == other or name_key(one) == name_key(other) != ""
    return bool(one == other)


def _breadth(profile: Profile) -> tuple[int, str]:
    subject = profile.subject
    if subject.type in (NETWORK, ASN):
        return span(subject.key).size, subject.key
    return (-len(subject.key) if subject.type == DOMAIN else 0), subject.key
