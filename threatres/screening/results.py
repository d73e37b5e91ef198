"""The result of screening: the columns that are added to each row, and a summary of the sheet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding, ScreenedRecord, by_incident, earliest
from threatres.screening.rules.matching import why_unchecked

CLEAR, UNCHECKED = "clear", "unchecked"
# Keeps a list within the 32,767 characters of a spreadsheet cell.
_MOST_LISTED = 100


@dataclass(frozen=True)
class RowResult:
    supplier: str
    status: str
    reason: str
    events: int = 0
    latest_event: str = ""
    matched_names: list[str] = field(default_factory=list)
    # Newest first.
    event_dates: list[str] = field(default_factory=list)
    actors: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    event_ids: list[str] = field(default_factory=list)
    # For a hit, the supplier's possible matches. The fields above describe only the hits.
    also_possible: list[str] = field(default_factory=list)


# The user's sheet has the supplier already.
RESULT_COLUMNS = tuple(column.name for column in fields(RowResult) if column.name != "supplier")


@dataclass(frozen=True)
class ScreeningSummary:
    rows: int
    hit: int
    possible: int
    clear: int
    unchecked: int
    screened_at: str
    as_of: date | None
    since: date | None
    tlp: Tlp
    # Each source with the date of its data.
    current_sources: dict[str, date]
    stale_sources: dict[str, date]
    # How the sheet was read.
    read: list[str]
    # Why rows without a match are unchecked and not clear.
    warning: str | None


class NoMatch(NamedTuple):
    """What is said of a supplier without a match: clear, or unchecked if the store has no current data."""

    status: str
    reason: str


def row_result(supplier: Supplier, findings: Sequence[Finding], since: date | None, no_match: NoMatch) -> RowResult:
    """`findings` must have the hits first."""
    in_period = [(finding, events) for finding in findings if (events := _events_in_period(finding.records, since))]
    if not in_period:
        if reason := why_unchecked(supplier):
            return RowResult(supplier.label, UNCHECKED, reason)
        earlier = f"; before {since}, {findings[0].reason}" if findings else ""
        return RowResult(supplier.label, no_match.status, no_match.reason + earlier)
    best, _ = in_period[0]
    events = [event for finding, its_events in in_period if finding.status == best.status for event in its_events]
    records = [record for event in events for record in event]
    newest_first = sorted(events, key=_date, reverse=True)
    pending = "" if all(record.resolved or record.skipped for record in records) else " (not yet resolved)"
    return RowResult(
        supplier=supplier.label,
        status=best.status,
        reason=best.reason + pending,
        events=len(events),
        latest_event=_date(newest_first[0]),
        matched_names=_shortened(dict.fromkeys([best.matched.name, *(record.name for record in records)])),
        event_dates=_shortened(_date(event) or "undated" for event in newest_first),
        actors=_shortened(sorted({record.actor for record in records if record.actor})),
        sources=sorted({record.source for record in records}),
        event_ids=_shortened(event[0].event_id for event in newest_first if event[0].event_id),
        also_possible=_shortened(
            f"{finding.matched.name} ({max(map(_date, its_events)) or 'undated'})"
            for finding, its_events in in_period
            if finding.status != best.status
        ),
    )


def _date(event: Sequence[ScreenedRecord]) -> str:
    return earliest(event).when


def _events_in_period(records: Sequence[ScreenedRecord], since: date | None) -> list[list[ScreenedRecord]]:
    """An event is in the period if it happened or became known in it, or if it has no date."""
    events = by_incident(records).values()
    if not since:
        return list(events)
    return [event for event in events if not 0 < max(record.last_day for record in event) < since.toordinal()]


def _shortened(values: Iterable[str]) -> list[str]:
    listed = list(values)
    if len(listed) <= _MOST_LISTED:
        return listed
    return [*listed[:_MOST_LISTED], f"and {len(listed) - _MOST_LISTED:,} more"]
