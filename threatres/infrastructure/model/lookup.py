"""The result of a lookup, as the command line, the API and the page show it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import JsonValue

from threatres.model.records import Fields, Observation

Strength = Literal["strong", "medium", "weak"]


class LookupRecord(NamedTuple):
    """One version of a record that a lookup reads, with its source's terms and its dates."""

    seq: int
    record_id: str
    source: str
    source_title: str
    type: str
    fields: Fields
    # None until the record is resolved, and for a reader who may not see its entity.
    entity_id: str | None
    is_resolved: bool
    # False once the record is revised or judged junk.
    is_current: bool
    reliability: str
    credit: str
    first_seen: datetime
    last_seen: datetime

    @property
    def key(self) -> str:
        return str(self.fields["key"])

    @property
    def observation(self) -> Observation:
        return Observation(self.seq, self.record_id, self.source, self.type, self.fields)


@dataclass
class LookupAnswer:
    value: str
    source: str
    strength: Strength
    # Why it has that strength.
    basis: str
    last_seen: datetime
    # The entity whose record states it.
    entity_id: str | None


@dataclass
class LookupSubject:
    """An address, network, ASN or domain that the answers come from, with its golden values."""

    type: str
    key: str
    entity_id: str | None
    facts: Fields


@dataclass
class LookupHistoryEntry:
    key: str
    source: str
    first_seen: datetime
    last_seen: datetime
    current: bool
    facts: Fields


@dataclass
class ConflictSide:
    value: JsonValue
    source: str
    # What kind of value it is, such as "registered", when the sides are of different kinds.
    role: str = ""


@dataclass
class LookupConflict:
    key: str
    attribute: str
    claims: list[ConflictSide]


@dataclass
class SightingSummary:
    count: int
    first_seen: str
    last_seen: str
    highest_score: float | None
    layers: list[str]


@dataclass
class RelatedEntity:
    """The other end of a link."""

    id: str
    title: str
    confidence: float
    reason: str


class DomainVictim(NamedTuple):
    """A victim that a search for a domain finds."""

    id: str
    title: str
    # Those that its own records give.
    domains: list[str]


@dataclass
class BlocklistEntry:
    # What is listed: the value itself, or a network or domain that contains it.
    key: str
    source: str
    source_title: str
    # None for a source that gives only a count of lists.
    name: str | None
    count: int
    last_seen: datetime


@dataclass
class Lookup:
    key: str
    type: str
    found: bool = False
    # The evidence that it is hostile, as sentences.
    warnings: list[str] = field(default_factory=list)
    address: LookupAnswer | None = None
    domain: LookupAnswer | None = None
    network: LookupAnswer | None = None
    asn: LookupAnswer | None = None
    holder: LookupAnswer | None = None
    # The holder of the ASN that announces an address or network.
    operator: LookupAnswer | None = None
    registrar: LookupAnswer | None = None
    abuse_contact: LookupAnswer | None = None
    registered_country: LookupAnswer | None = None
    operating_country: LookupAnswer | None = None
    victims: list[RelatedEntity] = field(default_factory=list)
    blocklists: list[BlocklistEntry] = field(default_factory=list)
    warning_lists: list[str] = field(default_factory=list)
    # The warning lists that suggest it is harmless. Empty whenever there are warnings.
    known_benign: list[str] = field(default_factory=list)
    sightings: SightingSummary | None = None
    co_occurring: list[RelatedEntity] = field(default_factory=list)
    conflicts: list[LookupConflict] = field(default_factory=list)
    subjects: list[LookupSubject] = field(default_factory=list)
    history: list[LookupHistoryEntry] = field(default_factory=list)
    credits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def answers(self) -> dict[str, LookupAnswer]:
        return {name: answer for name, answer in vars(self).items() if isinstance(answer, LookupAnswer)}
