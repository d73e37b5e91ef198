"""Gives incidents as the sources that allow redistribution state them, for STIX, MISP and `--shareable`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from operator import attrgetter
from typing import Any

from threatres.exports.content import (
    RECORD_SUMMARIES,
    SHARED_RECORD_FIELDS,
    EventWithRecords,
    ExportedRecord,
    ExportedVictim,
    ExportNotes,
)
from threatres.incidents.fields import ALL_FIELDS, STORED_FIELDS, VICTIM_FIELDS
from threatres.incidents.model.declarations import EventField
from threatres.incidents.summaries.titles import NameUse, choose_title
from threatres.model.markings import TLP_RANK
from threatres.normalize.actor_names import display_name
from threatres.normalize.names import parse_name
from threatres.normalize.sectors import canonical_sector

_FIELDS = {field.name: field for field in ALL_FIELDS}
# These are replaced by `restrict_event` and its helpers.
_WITH_OWN_RULE = (
    *("victim", "date", "date_precision", "date_meaning", "actor_name"),
    *("affected", "affected_unit", "affected_qualifier", "vendors", *RECORD_SUMMARIES),
)
# Every other field is withheld, unless it is a conclusion, a correction, or stated by a permitted record.
_CHECKED_FIELDS = [
    field for field in ALL_FIELDS if field.exported and not field.conclusion and field.name not in _WITH_OWN_RULE
]
# The values that count as left out. A record's dates count as one.
_counted_values = attrgetter(*SHARED_RECORD_FIELDS)
_NOT_A_LETTER = re.compile(r"[\W_]")


def shareable(victims: Iterable[ExportedVictim], permitted: set[str], notes: ExportNotes) -> Iterator[ExportedVictim]:
    """Change each victim and event to what the `permitted` sources alone say. `notes` counts what is left out."""
    rank = {name: TLP_RANK[terms.tlp] for name, terms in notes.terms.items()}
    for victim in victims:
        victim.events = [event for event in victim.events if restrict_event(event, permitted, notes)]
        if not victim.events:
            continue
        # Events of every marking refer to the victim, so it holds only what its lowest-marked records say.
        records = [record for record in victim.records if record.source in permitted]
        lowest = min([rank[record.source] for record in records])
        victim.records = [record for record in records if rank[record.source] == lowest]
        _describe_victim(victim)
        notes.events += len(victim.events)
        notes.credited.update([record.source for record in victim.records], *[event.sources for event in victim.events])
        yield victim


def _describe_victim(victim: ExportedVictim) -> None:
    event = victim.events[0]
    victim.title = _title(event, victim.records)
    victim.country, victim.sector = event.victim_country, canonical_sector(event.victim_sector or "") or None
    for name in VICTIM_FIELDS:
        if name not in event.victim_corrected:
            setattr(victim, name, permitted_value(_FIELDS[name], getattr(victim, name), victim.records))


def permitted_value(field: EventField, shown: Any, records: Sequence[ExportedRecord]) -> Any:
    """The value that is shown if one of these records states it, or else the most trusted one that they do state.

    Of a list, the items that they state are kept. A field that no record has gives no value.
    """
    if field.is_list:
        return shown and [
            item for item in shown if any(item in (getattr(record, field.name, None) or ()) for record in records)
        ]
    most_trusted = None
    for record in records:
        if stated := getattr(record, field.name, None):
            if stated == shown:
                return shown
            most_trusted = most_trusted or stated
    return most_trusted


def restrict_event(event: EventWithRecords, permitted: set[str], notes: ExportNotes) -> bool:
    """Change an event to what the `permitted` sources say. Returns whether anything is left of it."""
    kept = [record for record in event.observations if record.source in permitted]
    notes.left_out.records += len(event.observations) - len(kept)
    if not kept:
        notes.left_out.events += 1
        return False
    if len(kept) < len(event.observations):
        left_out = [record for record in event.observations if record.source not in permitted]
        notes.left_out.values += _count_values_left_out(left_out, kept)
    terms = notes.terms.of([record.source for record in kept])
    event.tlp = event.marked(terms.tlp)
    if lower := (event.lower_rows or {}).get(terms.tlp):
        _take_lower_values(event, lower)
    # The title can come from the victim's other events, so it is checked even when every record is permitted.
    event.victim = _title(event, kept)
    shown_actor, is_whole = event.actor, event.records == len(kept)
    if not is_whole and "date" not in event.corrected:
        _replace_date(event, kept)
    if (not is_whole or "affected" in event.inferred) and "affected" not in event.corrected:
        _replace_total(event, kept)
    for field in _CHECKED_FIELDS:
        if field.name not in event.corrected:
            setattr(event, field.name, permitted_value(field, getattr(event, field.name), kept))
    if event.actor != shown_actor:
        event.actor_name = event.actor and display_name(event.actor, {}, event.actor)
    # A vendor's one name can come from any source, so each is given as a permitted record spells it.
    event.vendors = sorted({record.vendor for record in kept if record.vendor})
    event.inferred, event.observations = [], kept
    event.summarise_records(terms)
    return True


def _take_lower_values(event: EventWithRecords, row: dict[str, Any]) -> None:
    """Use the summary that was made without the higher-marked records, so that the event can have a lower marking."""
    for field in STORED_FIELDS:
        value = row[field.name]
        setattr(event, field.name, date.fromisoformat(value) if value and field.value_type is date else value)


def _replace_date(event: EventWithRecords, records: Sequence[ExportedRecord]) -> None:
    """Keep the date if one of these records states it. Otherwise take the one that ends first."""
    if event.stated_date in [record.date for record in records]:
        return
    # "~" sorts after "-", so a day comes before its own month and year.
    record = min((record for record in records if record.date), key=lambda record: f"{record.date}~", default=None)
    event.date = date.fromisoformat(f"{record.date}-01-01"[: len("YYYY-MM-DD")]) if record else None
    event.date_precision = record.date_precision if record else None
    event.date_meaning = record.date_meaning if record else None


def _replace_total(event: EventWithRecords, records: Sequence[ExportedRecord]) -> None:
    """Keep the count if one of these records states it. Otherwise take the most trusted one, with its own unit."""
    counted = [record for record in records if record.affected]
    if any(record.affected == event.affected for record in counted):
        return
    record = counted[0] if counted else None
    event.affected, event.affected_unit = (record.affected, record.affected_unit) if record else (None, None)
    event.affected_qualifier = None


def _count_values_left_out(left_out: Sequence[ExportedRecord], kept: Sequence[ExportedRecord]) -> int:
    """How many distinct values the records that are left out state, and none of the kept ones does."""
    kept_by_field = list(zip(*map(_counted_values, kept), strict=True))
    return len(
        {
            (position, str(value))
            for record in left_out
            for position, value in enumerate(_counted_values(record))
            if value and value not in kept_by_field[position]
        }
    )


def _title(event: EventWithRecords, records: Sequence[ExportedRecord]) -> str:
    """The victim's title if it was corrected or is part of one of these names. Otherwise the best of these names."""
    title = event.victim_title
    if title and title in [record.name for record in records]:
        return title
    letters = _NOT_A_LETTER.sub("", title)
    is_stated = letters and any(letters in _NOT_A_LETTER.sub("", record.name) for record in records)
    if is_stated or "title" in event.victim_corrected:
        return title
    return choose_title(NameUse(parse_name(record.name), record.source) for record in records)
