"""What a message says of the records that it tells of.

It quotes no description, and never presents a criminal group's claim as a fact.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from threatres.alerts.model import LONGEST_VICTIM_NAME
from threatres.alerts.rules.lifecycle import Change
from threatres.alerts.rules.records import MatchedRecord, RecordDetails
from threatres.alerts.rules.repeats import CLAIM, FILING
from threatres.alerts.wording.standings import group_name
from threatres.channels.model import one_line
from threatres.screening.rules.findings import ScreenedRecord, earliest, vendors_named

_LONGEST_ACTOR = 40
_MOST_DATES = 4
# A record that is first seen this long after its last date is said to be so.
_LATE_DAYS = 7


class IncidentDetails(NamedTuple):
    """The names are keys of a message's `data`."""

    incident_type: str | None
    data_types: list[str]
    affected: int | None
    affected_unit: str | None
    # A vendor that no record names is followed by a note that it is inferred.
    vendors: list[str]
    event_ids: list[str]


def records_of(change: Change) -> list[ScreenedRecord]:
    return [matched.record for matched in change.records]


def statement(records: Sequence[ScreenedRecord]) -> str:
    kinds, victim = {record.kind for record in records}, f'"{victim_of(records)}"'
    actor = actor_of(records)
    claim = f"{one_line(group_name(actor), _LONGEST_ACTOR) if actor else 'a ransomware group'} claims"
    if FILING in kinds:
        return f"a filing reports a breach at {victim}" + (f", which {claim}" if CLAIM in kinds else "")
    if CLAIM in kinds:
        return f"{claim} to have breached {victim}"
    return f"the press reports an incident at {victim}" if "press" in kinds else f"a breach directory lists {victim}"


def victim_of(records: Sequence[ScreenedRecord]) -> str:
    """The shortest name, preferring one that is neither masked nor a bare domain."""
    best = min(records, key=lambda record: (record.masked, " " not in record.name, len(record.name), record.name))
    return one_line(best.name, LONGEST_VICTIM_NAME)


def actor_of(records: Sequence[ScreenedRecord]) -> str | None:
    named = [record for record in records if record.actor]
    return min(named, key=lambda record: record.kind != CLAIM).actor if named else None


def first_seen(change: Change) -> date:
    return max(matched.arrival.first_seen for matched in change.fresh or change.records)


def dates(change: Change) -> str:
    """The incident's date, the dates of its news where those differ, and when that was seen if it was much later."""
    news = [matched for matched in change.fresh if not change.thread.records[matched.record.record_id].is_repeat]
    dated = dict.fromkeys(map(_dated, [earliest(records_of(change)), *(matched.record for matched in news)]))
    texts = list(dated)[:_MOST_DATES]
    if any(map(_is_late, news)):
        texts.append(f"first seen {first_seen(change)}")
    return "; ".join(texts)


def _dated(record: ScreenedRecord) -> str:
    return f"{record.date_meaning} {record.when}" if record.date else "undated"


def _is_late(matched: MatchedRecord) -> bool:
    return matched.arrival.first_seen.toordinal() - matched.record.last_day > _LATE_DAYS


def incident_details(records: Iterable[ScreenedRecord], by_observation: Mapping[int, RecordDetails]) -> IncidentDetails:
    """Only from these records. The incident that resolution has put them in may be an older one."""
    ordered = sorted(records, key=lambda record: (record.kind != CLAIM, record.kind != FILING, record.seq))
    stated = [by_observation[record.seq] for record in ordered]
    largest = max(stated, key=lambda found: found.affected or 0)
    return IncidentDetails(
        incident_type=next(filter(None, (found.incident_type for found in stated)), None),
        data_types=sorted({name for found in stated for name in found.data_types or ()}),
        affected=largest.affected,
        affected_unit=largest.affected_unit,
        vendors=[one_line(vendor, LONGEST_VICTIM_NAME) for vendor in vendors_named(ordered)],
        event_ids=list(dict.fromkeys(filter(None, (found.event_id for found in stated)))),
    )


def detail_lines(details: IncidentDetails) -> Iterator[str]:
    if details.incident_type:
        yield f"Type: {details.incident_type.replace('_', ' ')}"
    if details.vendors:
        yield f"Came through its vendor: {', '.join(details.vendors)}"
    if details.affected:
        yield f"Affected: {details.affected:,} {details.affected_unit or ''}".rstrip()
    if details.data_types:
        yield f"Data: {', '.join(details.data_types).replace('_', ' ')}"
