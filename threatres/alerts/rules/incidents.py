"""The incidents that a watchlist matches. Events with the same content count as one, even if resolution split them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.model.ids import make_id
from threatres.screening.rules.findings import Finding, ScreenedRecord, by_incident, earliest
from threatres.screening.rules.matching import HIT

# Resolution prefers a false split. Here a split would be a second alert.
_SAME_CLAIM_DAYS = 30


class Sketch(NamedTuple):
    """Enough of an incident to know it again under other ids."""

    # Digests of its name keys, its domains and the suppliers that it is a hit for. They outlive a redaction.
    names: Sequence[str]
    actor: str
    # An ordinal; 0 when it is undated.
    day: int
    masked: bool

    def resembles(self, other: "Sketch") -> bool:
        """For two incidents that match the same supplier."""
        if self.actor != other.actor:
            return False
        named_alike = not set(self.names).isdisjoint(other.names)
        if not self.actor:
            return named_alike and self.day == other.day
        close = abs(self.day - other.day) <= _SAME_CLAIM_DAYS
        return (named_alike and (close or not self.day or not other.day)) or (self.masked != other.masked and close)


class Incident(NamedTuple):
    records: list[ScreenedRecord]
    # By supplier key.
    findings: dict[str, Finding]

    @property
    def filed(self) -> bool:
        return any(record.kind == "notice" for record in self.records)

    @property
    def masked(self) -> bool:
        return all(record.masked for record in self.records)

    @property
    def actor(self) -> str:
        return next((record.actor for record in self.records if record.actor), "")

    @property
    def is_hit(self) -> bool:
        return any(finding.status == HIT for finding in self.findings.values())

    @property
    def sketch(self) -> Sketch:
        names = {name for record in self.records for name in (record.name_key, record.domain) if name}
        names |= {f"hit {supplier}" for supplier, finding in self.findings.items() if finding.status == HIT}
        # A claim is compared by the day of its posting, whatever a filing says of the breach.
        day = earliest([record for record in self.records if record.kind == "claim"] or self.records).date
        return Sketch(
            sorted(make_id("sketch", name)[:13] for name in names),
            self.actor,
            day.toordinal() if day else 0,
            self.masked,
        )


def incidents_of(findings: Mapping[str, Iterable[Finding]]) -> list[Incident]:
    """From each supplier's findings, hits first. Records that are not yet resolved wait."""
    events: dict[str, Incident] = {}
    for supplier, found in findings.items():
        for finding in found:
            for key, records in by_incident(record for record in finding.records if record.resolved).items():
                event = events.setdefault(key, Incident([], {}))
                event.records.extend(record for record in records if record not in event.records)
                event.findings.setdefault(supplier, finding)
    incidents: list[Incident] = []
    sketched: dict[str, list[tuple[Sketch, Incident]]] = {}
    ordered = sorted(
        ((event.sketch, key) for key, event in events.items()), key=lambda e: (e[0].masked, e[0].day, e[1])
    )
    for sketch, key in ordered:
        event = events[key]
        alike = (
            one for supplier in event.findings for seen, one in sketched.get(supplier, ()) if seen.resembles(sketch)
        )
        if same := next(alike, None):
            same.records.extend(event.records)
            for supplier, finding in event.findings.items():
                if same.findings.setdefault(supplier, finding).status != HIT and finding.status == HIT:
                    same.findings[supplier] = finding
        else:
            incidents.append(event)
            for supplier in event.findings:
                sketched.setdefault(supplier, []).append((sketch, event))
    return incidents
