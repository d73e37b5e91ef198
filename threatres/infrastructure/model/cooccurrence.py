"""Sightings, and the links between addresses that are active together."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Sighting(NamedTuple):
    address: str
    # Since 1970, in UTC.
    seconds: float
    layer: str | None
    score: float | None
    entity_id: str


@dataclass
class CooccurrenceLink:
    addresses: list[str]
    confidence: float
    reason: str
    evidence: str
    # Each of the addresses that is on a known-benign list and on no blocklist, with the names of those lists.
    known_benign: dict[str, list[str]] = field(default_factory=dict)
