"""The columns that screening adds to a row."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding, ScreenedRecord, by_incident, earliest
from threatres.screening.rules.matching import why_unchecked

CLEAR, UNCHECKED = "clear", "unchecked"
# A spreadsheet cell holds 32,767 characters.
_MOST_LISTED = 100


class Result(NamedTuple):
    status: str
    reason: str
    events: int = 0
    latest_event: str = ""
    matched_names: Sequence[str] = ()
    # Newest first.
    event_dates: Sequence[str] = ()
    actors: Sequence[str] = ()
    sources: Sequence[str] = ()
    event_ids: Sequence[str] = ()
    # Beside a hit, the weaker matches, which the columns above leave out.
    also_possible: Sequence[str] = ()


def result(supplier: Supplier, findings: Sequence[Finding], since: date | None, no_match: Result) -> Result:
    """`findings` come hits first. `no_match` is what the state of the store allows to be said of the rest."""
    in_period = [(one, events) for one in findings if (events := _events(one.records, since))]
    if not in_period:
        if reason := why_unchecked(supplier):
            return Result(UNCHECKED, reason)
        earlier = f"; before {since}, {findings[0].reason}" if findings else ""
        return no_match._replace(reason=no_match.reason + earlier)
    best = in_period[0][0]
    events = [event for one, found in in_period if one.status == best.status for event in found]
    dated = sorted(((earliest(event).when, event[0].event_id) for event in events), key=lambda e: e[0], reverse=True)
    records = [record for event in events for record in event]
    pending = "" if all(record.resolved or record.skipped for record in records) else " (not yet resolved)"
    weaker = (
        (one, max(earliest(event).when for event in found)) for one, found in in_period if one.status != best.status
    )
    return Result(
        best.status,
        best.reason + pending,
        len(events),
        dated[0][0],
        _listed(dict.fromkeys([best.matched.name, *(record.name for record in records)])),
        _listed(when or "undated" for when, _ in dated),
        _listed(sorted({record.actor for record in records if record.actor})),
        sorted({record.source for record in records}),
        _listed(event_id for _, event_id in dated if event_id),
        _listed(f"{one.matched.name} ({when or 'undated'})" for one, when in weaker),
    )


def _events(records: Sequence[ScreenedRecord], since: date | None) -> list[list[ScreenedRecord]]:
    """An event is in the period if it happened or became known in it, or if nothing dates it."""
    events = by_incident(records).values()
    if not since:
        return list(events)
    return [event for event in events if not 0 < max(record.last_day for record in event) < since.toordinal()]


def _listed(values: Iterable[str]) -> list[str]:
    listed = list(values)
    return (
        listed if len(listed) <= _MOST_LISTED else [*listed[:_MOST_LISTED], f"and {len(listed) - _MOST_LISTED:,} more"]
    )
