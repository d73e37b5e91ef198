"""A threat entity as the command line, the API and the pages show it."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from pydantic import Field, JsonValue

from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Fields


@dataclass(frozen=True)
class Threat:
    id: str
    type: str
    title: str
    aliases: list[str]
    status: Annotated[str, Field(description="standalone or unified.")]
    tlp: Tlp
    sources: list[str]
    relevance: float


@dataclass(frozen=True)
class ActiveThreat(Threat):
    """A threat entity with the incidents that are tied to it."""

    country: str | None
    incidents: int
    latest: date | None


@dataclass(frozen=True)
class ThreatSummary(Threat):
    # The owning group of a unified entity, or the source of a standalone one.
    source_name: str
    reliability: Reliability
    half_life: int
    owning_group: str | None
    golden: Fields
    changed_at: datetime


@dataclass(frozen=True)
class Contributor:
    """One record of a threat entity."""

    id: str
    status: str
    source: str
    reliability: Reliability
    credit: str
    fields: Fields
    tlp: Tlp
    # What joined it to the entity's other records.
    rule: str | None
    evidence: str | None
    edit: Fields | None


@dataclass(frozen=True)
class ThreatValue:
    """A golden value, with the record that stated it unless the reader may not see that record."""

    attribute: str
    value: JsonValue
    source: str | None
    record_id: str | None


@dataclass(frozen=True)
class ThreatConflict:
    attribute: str
    # The values that differ, each with its source.
    stated: JsonValue


@dataclass(frozen=True)
class ThreatLink:
    """A link, described by its other end."""

    type: str
    outward: bool
    id: str
    entity_type: str
    title: str
    reason: str


@dataclass(frozen=True)
class ClaimingGroup:
    """A name under which the threat entity claims victims, and how many incidents have that name."""

    actor: str
    events: int


@dataclass(frozen=True)
class ThreatDetails(ThreatSummary):
    contributors: list[Contributor]
    values: list[ThreatValue]
    conflicts: list[ThreatConflict]
    links: list[ThreatLink]
    claims: list[ClaimingGroup]
