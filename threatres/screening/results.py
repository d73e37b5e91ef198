"""The result of screening: the columns that are added to each row, and a summary of the sheet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from itertools import groupby
from operator import attrgetter

from threatres.model.markings import Tlp
from threatres.screening.model import Supplier
from threatres.screening.rules.coverage import UNCHECKED, NoMatch
from threatres.screening.rules.findings import Finding, ScreenedRecord, by_incident, earliest, vendors_named
from threatres.screening.rules.matching import HIT, why_unchecked, why_unwatchable
from threatres.screening.rules.ties import Relation
from threatres.screening.sheets import SupplierSheet
from threatres.tables.reader import is_filled

# These keep a list within the 32,767 characters of a spreadsheet cell.
_MOST_LISTED, _MOST_OTHER_IDS, _LONGEST_REASON = 100, 800, 280
_FOOTER = "a footer or a row of totals; if it is a supplier, give its full name or domain"
_WHOSE = {
    Relation.POSSIBLE: "of possible matches",
    Relation.FAMILY: "in its family",
    Relation.THROUGH: "at customers breached through it",
}


@dataclass(frozen=True)
class OtherEvent:
    """An incident that concerns a supplier, and is not known to be its own."""

    # None until it is resolved.
    event_id: str | None
    date: str
    relation: Relation
    reason: str

    def __str__(self) -> str:
        return f"{self.date or 'undated'}, {self.relation}, {self.reason[:_LONGEST_REASON]}"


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
    # The incidents that `event_ids` leaves out: of possible matches, of its family, and those that came through it.
    other_event_ids: list[str] = field(default_factory=list)
    other_events: list[OtherEvent] = field(default_factory=list)
    # The vendors that the incidents in `event_ids` came through.
    breached_through: list[str] = field(default_factory=list)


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
    # Which kinds of source are current, and through when.
    coverage: str
    # How the sheet was read.
    read: list[str]
    # Why rows without a match are unchecked and not clear.
    warning: str | None


def row_result(supplier: Supplier, findings: Sequence[Finding], since: date | None, no_match: NoMatch) -> RowResult:
    """`findings` must have the closest first."""
    in_period = [(finding, events) for finding in findings if (events := _events_in_period(finding.records, since))]
    if not in_period:
        if reason := why_unchecked(supplier):
            return RowResult(supplier.label, UNCHECKED, reason)
        earlier = f"; before {since}, {findings[0].reason}" if findings else ""
        return RowResult(supplier.label, no_match.status, no_match.reason + earlier)
    best, _ = in_period[0]
    shown = None if best.tie else best.relation
    own = [event for finding, events in in_period if finding.relation is shown for event in events]
    own.sort(key=_date, reverse=True)
    others = _other_events([(finding, events) for finding, events in in_period if finding.relation is not shown])
    records = [record for event in own for record in event]
    pending = "" if all(record.resolved or record.skipped for record in records) else " (not yet resolved)"
    opening = best.reason + pending if own else "no record names the supplier itself"
    vendors = _shortened(vendors_named(records))
    through = [f"breached through its vendor {', '.join(vendors)}"] if vendors else []
    return RowResult(
        supplier=supplier.label,
        status=best.status,
        reason="; ".join([opening, *through, *_summaries(others)]),
        events=len(own),
        latest_event=_date(own[0]) if own else "",
        matched_names=_shortened(dict.fromkeys(record.name for record in [best.matched, *records] if own)),
        event_dates=_shortened(_date(event) or "undated" for event in own),
        actors=_shortened(sorted({record.actor for record in records if record.actor})),
        sources=sorted({record.source for record in records}),
        event_ids=_shortened(event[0].event_id for event in own if event[0].event_id),
        also_possible=_shortened(
            f"{finding.matched.name} ({max(map(_date, events)) or 'undated'})"
            for finding, events in in_period
            if finding.relation is Relation.POSSIBLE and best.status == HIT
        ),
        other_event_ids=_shortened((other.event_id for other in others if other.event_id), _MOST_OTHER_IDS),
        other_events=others[:_MOST_LISTED],
        breached_through=vendors,
    )


def footer_result(row: Sequence[str]) -> RowResult:
    label = " ".join(max(row, key=lambda cell: sum(map(str.isalpha, cell))).split())
    return RowResult(label, UNCHECKED, _FOOTER)


def unwatchable_rows(sheet: SupplierSheet) -> list[str]:
    """The rows that no record can ever match, each with the reason."""
    return [
        f"{(supplier and supplier.label) or f'row {number}'}: {reason}"
        for number, (row, supplier) in enumerate(zip(sheet.table.rows, sheet.suppliers, strict=True), 1)
        if is_filled(row) and (reason := why_unwatchable(supplier) if supplier else _FOOTER)
    ]


def _other_events(found: Sequence[tuple[Finding, Sequence[Sequence[ScreenedRecord]]]]) -> list[OtherEvent]:
    """By relation, closest first, and then newest first."""
    others = [
        OtherEvent(event[0].event_id, _date(event), finding.relation, finding.reason)
        for finding, events in found
        for event in events
    ]
    others.sort(key=attrgetter("date"), reverse=True)
    return [other for relation in Relation for other in others if other.relation is relation]


def _summaries(others: Sequence[OtherEvent]) -> Iterator[str]:
    """One phrase for each relation, such as `2 incidents in its family, the latest on 2024-03-01 (its parent: "X")`."""
    for relation, group in groupby(others, attrgetter("relation")):
        latest, *earlier = group
        counted = f"{len(earlier) + 1:,} incidents" if earlier else "1 incident"
        dated = f", {'the latest ' if earlier else ''}dated {latest.date}" if latest.date else ""
        yield f"{counted} {_WHOSE[relation]}{dated} ({latest.reason})"


def _date(event: Sequence[ScreenedRecord]) -> str:
    return earliest(event).when


def _events_in_period(records: Sequence[ScreenedRecord], since: date | None) -> list[list[ScreenedRecord]]:
    """An event is in the period if it happened or became known in it, or if it has no date."""
    events = by_incident(records).values()
    if not since:
        return list(events)
    return [event for event in events if not 0 < max(record.last_day for record in event) < since.toordinal()]


def _shortened(values: Iterable[str], most: int = _MOST_LISTED) -> list[str]:
    listed = list(values)
    if len(listed) <= most:
        return listed
    return [*listed[:most], f"and {len(listed) - most:,} more"]
