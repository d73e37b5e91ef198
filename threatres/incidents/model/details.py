"""An entity or a record with everything underneath it. The API returns these, without the `Internal` fields."""

import datetime
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from pydantic import ConfigDict, Field

from threatres.incidents.fields import Event
from threatres.incidents.model.corrections import Correction
from threatres.model.markings import Tlp
from threatres.model.records import Fields
from threatres.organisations.model.ties import Relation
from threatres.threats.model.threats import ClaimingGroup

RECORD = "record"

_Value = TypeVar("_Value")
# Pages and the command line show it, and the API leaves it out.
Internal = Annotated[_Value, Field(exclude=True)]


@dataclass(kw_only=True)
class SourcedObservation:
    """One version of a record, with its source and when it was seen."""

    seq: int
    record_id: str
    source: str
    source_title: Internal[str]
    kind: str
    licence: str
    credit: str
    reliability: Internal[str]
    fields: Fields
    collected_at: datetime.datetime
    payload: Annotated[str, Field(description="The SHA-256 of the bytes that first held it.")]
    first_seen: datetime.datetime | None
    last_seen: datetime.datetime | None
    # None if its source has a hidden record.
    times_seen: Internal[int | None]
    location: Internal[str | None]
    rule: Annotated[str | None, Field(description="The rule that tied it to the record `matched`.")] = None
    matched: str | None = None
    evidence: str | None = None


@dataclass(kw_only=True)
class LinkedEntity:
    """A link, with the entity at its other end."""

    type: Annotated[str, Field(description="`declined` is a merge that was considered and not made.")]
    reason: str
    evidence: str
    confidence: float
    outgoing: bool
    id: str
    entity_type: str
    title: str
    # Set when the other end is an event.
    date: Internal[datetime.date | None]
    date_precision: Internal[str | None]
    actor: Internal[str | None]


@dataclass(frozen=True)
class ConflictingValue:
    """One of the values of an attribute on which sources disagree."""

    attribute: str
    value: object
    sources: list[str]


@dataclass(frozen=True)
class ThreatReference:
    """A threat entity, such as an actor or its ransomware."""

    id: str
    type: str
    title: str


@dataclass(kw_only=True)
class FamilyTie:
    """`name` is the `relation` of `of`, such as its parent."""

    of: str
    relation: Relation
    name: str
    since: Annotated[str | None, Field(description="A year, month or day. A rename has the former name's dates.")]
    until: str | None
    source: Annotated[str | None, Field(description="Null for a person's decision.")]
    stated_in: Annotated[str, Field(description="The id of the record or the decision.")]


@dataclass(kw_only=True)
class FamilyMember:
    """An organisation that is tied to a victim by ownership or a rename."""

    victim_id: Annotated[str | None, Field(description="Null when no catalogue names it.")]
    name: str
    relation: Annotated[str, Field(description="What it is to the victim, and who says so, in words.")]
    ties: Annotated[list[FamilyTie], Field(description="The way to it. Empty if a list has both as one organisation.")]
    events: list[Event]


@dataclass(kw_only=True)
class EntityDetails:
    """An entity of any type, with its records, links and conflicts."""

    # The API always sends the fields that have a default.
    __pydantic_config__ = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str
    type: str
    title: str
    tlp: Tlp
    sources: list[str]
    records: int
    golden: Fields
    provenance: Annotated[
        Fields, Field(description="In the shape of `golden`: each value's `seq`, or null if corrected.")
    ]
    changed_at: datetime.datetime
    observations: list[SourcedObservation] = field(default_factory=list)
    links: list[LinkedEntity] = field(default_factory=list)
    conflicts: list[ConflictingValue] = field(default_factory=list)


@dataclass(kw_only=True)
class EventDetails(Event, EntityDetails):
    """One incident, with every record underneath it."""

    threat_entities: Annotated[
        list[ThreatReference], Field(description="The actor and the ransomware that its group's name refers to.")
    ]
    corrections: Annotated[list[Correction], Field(description="The values that people have set, its victim's too.")]


@dataclass(kw_only=True)
class VictimDetails(EntityDetails):
    """One organisation, with its incidents."""

    events: list[Event]
    corrections: list[Correction]
    family: list[FamilyMember]


@dataclass(kw_only=True)
class ThreatEntityDetails(EntityDetails):
    """An entity of any type. The fields from `status` on are set only for an actor, a malware or a tool."""

    status: str | None = None
    owning_group: str | None = None
    reliability: str | None = None
    half_life: int | None = None
    claims: list[ClaimingGroup] = field(default_factory=list)


@dataclass(kw_only=True)
class RecordDetails:
    """One record. `entities` gives the id of each entity that holds it, by type."""

    id: str
    type: Internal[str] = RECORD
    title: str
    entities: dict[str, str]
    skipped: str | None
    observations: Annotated[
        list[SourcedObservation], Field(description="Every version, with the one that counts first.")
    ]


Details = EntityDetails | RecordDetails
