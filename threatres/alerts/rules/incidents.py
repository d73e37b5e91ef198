"""The incidents that a watchlist matches. Events with the same content count as one, even if resolution split them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.model.ids import make_id
from threatres.screening.rules.findings import Finding, ScreenedRecord, by_incident, earliest
from threatres.screening.rules.matching import HIT

# Resolution splits an incident when in doubt. Here that would send a second alert, so claims this close count as one.
_SAME_CLAIM_DAYS = 30
_DIGEST_LENGTH = 13


class IncidentSignature(NamedTuple):
    """Enough about an incident to recognise it after its ids have changed."""

    # Digests of its name keys, its domains and the suppliers that it is a hit for. A redaction can leave digests alone.
    names: Sequence[str]
    actor: str
    # A date ordinal; 0 when it is undated.
    day: int
    masked: bool

    def resembles(self, other: "IncidentSignature") -> bool:
        """Whether two incidents that match the same supplier are probably one."""
        if self.actor != other.actor:
            return False
        named_alike = not set(self.names).isdisjoint(other.names)
        if not self.actor:
            return named_alike and self.day == other.day
        close = abs(self.day - other.day) <= _SAME_CLAIM_DAYS
        return (named_alike and (close or not self.day or not other.day)) or (self.masked != other.masked and close)


class MatchedIncident(NamedTuple):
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
    def signature(self) -> IncidentSignature:
        names = {name for record in self.records for name in (record.name_key, record.domain) if name}
        names |= {f"hit {supplier}" for supplier, finding in self.findings.items() if finding.status == HIT}
        # Use the day on which the claim was posted, even if a filing gives an earlier breach date.
        day = earliest([record for record in self.records if record.kind == "claim"] or self.records).date
        return IncidentSignature(
            # These digests are stored, so the way in which they are made must not change.
            names=sorted(make_id("sketch", name)[:_DIGEST_LENGTH] for name in names),
            actor=self.actor,
            day=day.toordinal() if day else 0,
            masked=self.masked,
        )


def incidents_of(findings_by_supplier: Mapping[str, Iterable[Finding]]) -> list[MatchedIncident]:
    """Group findings into incidents. Each supplier's hits must come first. Unresolved records are left out."""
    events = _events(findings_by_supplier)
    signatures = {key: event.signature for key, event in events.items()}
    incidents: list[MatchedIncident] = []
    by_supplier: dict[str, list[tuple[IncidentSignature, MatchedIncident]]] = {}
    for key in sorted(events, key=lambda key: (signatures[key].masked, signatures[key].day, key)):
        event, signature = events[key], signatures[key]
        alike = (
            incident
            for supplier in event.findings
            for known, incident in by_supplier.get(supplier, ())
            if known.resembles(signature)
        )
        if same := next(alike, None):
            same.records.extend(event.records)
            for supplier, finding in event.findings.items():
                if same.findings.setdefault(supplier, finding).status != HIT and finding.status == HIT:
                    same.findings[supplier] = finding
        else:
            incidents.append(event)
            for supplier in event.findings:
                by_supplier.setdefault(supplier, []).append((signature, event))
    return incidents


def _events(findings_by_supplier: Mapping[str, Iterable[Finding]]) -> dict[str, MatchedIncident]:
    """The matched records, grouped as resolution grouped them."""
    events: dict[str, MatchedIncident] = {}
    for supplier, findings in findings_by_supplier.items():
        for finding in findings:
            for key, records in by_incident(record for record in finding.records if record.resolved).items():
                event = events.setdefault(key, MatchedIncident(records=[], findings={}))
                event.records.extend(record for record in records if record not in event.records)
                event.findings.setdefault(supplier, finding)
    return events
