"""What a lookup answers. The command line, the API and the page all show this one shape."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from threatres.model.records import Observation

Strength = Literal["strong", "medium", "weak"]


class Statement(NamedTuple):
    """One version of a record, with what the store knows about it."""

    observation: Observation
    # None until it is resolved.
    entity_id: str | None
    # False once it is revised, or judged junk.
    counts: bool
    reliability: str
    credit: str
    first_seen: datetime
    last_seen: datetime

    @property
    def key(self) -> str:
        return str(self.observation.fields["key"])


@dataclass
class Answer:
    value: str
    source: str
    strength: Strength
    # Why it has that strength.
    basis: str
    last_seen: datetime
    # The entity that it was stated of.
    entity_id: str | None


@dataclass
class Subject:
    """An address, network, ASN or domain that bears on the lookup, with its golden values."""

    type: str
    key: str
    entity_id: str | None
    facts: dict[str, Any]


@dataclass
class Version:
    key: str
    source: str
    first_seen: datetime
    last_seen: datetime
    current: bool
    facts: dict[str, Any]


@dataclass
class Claim:
    value: Any
    source: str
    # What the value is said to be, where the two sides of a conflict differ in that.
    role: str = ""


@dataclass
class Conflict:
    key: str
    attribute: str
    claims: list[Claim]


@dataclass
class Activity:
    count: int
    first_seen: str
    last_seen: str
    highest_score: float | None
    layers: list[str]


@dataclass
class Related:
    """The other end of a link."""

    id: str
    title: str
    confidence: float
    reason: str


@dataclass
class Lookup:
    key: str
    type: str
    found: bool = False
    address: Answer | None = None
    domain: Answer | None = None
    network: Answer | None = None
    asn: Answer | None = None
    holder: Answer | None = None
    # The holder of the ASN that announces an address or network.
    operator: Answer | None = None
    registrar: Answer | None = None
    abuse_contact: Answer | None = None
    registered_country: Answer | None = None
    operating_country: Answer | None = None
    victims: list[Related] = field(default_factory=list)
    known_benign: list[str] = field(default_factory=list)
    sightings: Activity | None = None
    co_occurring: list[Related] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)
    history: list[Version] = field(default_factory=list)
    credits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def answers(self) -> dict[str, Answer]:
        return {name: answer for name, answer in vars(self).items() if isinstance(answer, Answer)}
