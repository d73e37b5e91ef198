"""Leaves out of STIX and MISP every value that only a source with no redistribution stated."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from threatres.exports.content import (
    EXPORTED_RECORD_FIELDS,
    RECORD_SUMMARIES,
    EventWithRecords,
    ExportedRecord,
    ExportedVictim,
    ExportNotes,
)
from threatres.incidents.fields import ALL_FIELDS
from threatres.incidents.model.declarations import EventField
from threatres.model.markings import TLP_RANK
from threatres.model.records import DATE_FIELDS

_FIELDS = {field.name: field for field in ALL_FIELDS}
# These are replaced by `_title`, `_replace_date`, `_replace_unit`, `_restrict_event` and `summarise_records`.
_WITH_OWN_RULE = ("victim", "date", "date_precision", "date_meaning", "affected_unit", "vendors", *RECORD_SUMMARIES)
# Every other field is withheld, unless it is a conclusion or a permitted record states it under the same name.
_CHECKED_FIELDS = [field for field in ALL_FIELDS if not field.conclusion and field.name not in _WITH_OWN_RULE]
# The values that count as left out. A record's dates count as one.
_COUNTED_VALUES = ["date", *(name for name in EXPORTED_RECORD_FIELDS if name not in DATE_FIELDS)]


def shareable(victims: Iterable[ExportedVictim], permitted: set[str], notes: ExportNotes) -> Iterator[ExportedVictim]:
    """Change each victim and event to what the `permitted` sources alone say. `notes` counts what is left out."""
    rank = {name: TLP_RANK[terms.tlp] for name, terms in notes.terms.items()}
    for victim in victims:
        events = [event for event in victim.events if _restrict_event(event, permitted, notes)]
        if not events:
            continue
        # Events of every marking refer to the victim, so it holds only what its lowest-marked records say.
        records = [record for record in victim.records if record.source in permitted]
        lowest = min(rank[record.source] for record in records)
        records = [record for record in records if rank[record.source] == lowest]
        notes.events += len(events)
        notes.credited.update((record.source for record in records), *(event.sources for event in events))
        yield ExportedVictim(
            id=victim.id,
            title=_title(victim.title, records),
            country=permitted_value(_FIELDS["country"], victim.country, records),
            sector=permitted_value(_FIELDS["sector"], victim.sector, records),
            has_namesake=victim.has_namesake,
            records=records,
            events=events,
        )


def permitted_value(field: EventField, shown: Any, records: Sequence[ExportedRecord]) -> Any:
    """The value that is shown if one of these records states it, or else the most trusted one that they do state.

    Of a list, the items that they state are kept. A field that no record has gives no value.
    """
    if field.is_list:
        items = {field.spell(item) for record in records for item in getattr(record, field.name, None) or ()}
        return [item for item in shown if item in items]
    most_trusted = None
    for record in records:
        if (stated := getattr(record, field.name, None)) and (stated := field.spell(stated)):
            if shown and stated == field.spell(shown):
                return stated
            most_trusted = most_trusted or stated
    return most_trusted


def _restrict_event(event: EventWithRecords, permitted: set[str], notes: ExportNotes) -> bool:
    """Returns whether anything is left of it."""
    kept = [record for record in event.observations if record.source in permitted]
    notes.left_out.records += len(event.observations) - len(kept)
    if not kept:
        notes.left_out.events += 1
        return False
    if len(kept) < len(event.observations):
        notes.left_out.values += len(_values(event.observations) - _values(kept))
    # The title can come from the victim's other events, so it is checked even when every record is permitted.
    event.victim = _title(event.victim, kept)
    _replace_date(event, kept)
    for field in _CHECKED_FIELDS:
        setattr(event, field.name, permitted_value(field, getattr(event, field.name), kept))
    _replace_unit(event, kept)
    # A vendor's one name can come from any source, so each is given as a permitted record spells it.
    event.vendors = sorted({record.vendor for record in kept if record.vendor})
    event.observations = kept
    event.summarise_records(notes.terms)
    return True


def _replace_date(event: EventWithRecords, records: Sequence[ExportedRecord]) -> None:
    """Keep the date if one of these records states it. Otherwise take the one that ends first."""
    shown = event.stated_date, event.date_meaning
    # "~" sorts after "-", so a day comes before its own month and year.
    record = min(
        (record for record in records if record.date),
        key=lambda record: ((record.date, record.date_meaning) != shown, f"{record.date}~"),
        default=None,
    )
    event.date = date.fromisoformat(f"{record.date}-01-01"[: len("YYYY-MM-DD")]) if record else None
    event.date_precision = record.date_precision if record else None
    event.date_meaning = record.date_meaning if record else None


def _replace_unit(event: EventWithRecords, records: Sequence[ExportedRecord]) -> None:
    """Take the unit from the record that states the count which is left."""
    units = (record.affected_unit for record in records if record.affected == event.affected)
    event.affected_unit = next(units, None)


def _values(records: Sequence[ExportedRecord]) -> set[tuple[str, str]]:
    return {(name, str(value)) for record in records for name in _COUNTED_VALUES if (value := getattr(record, name))}


def _title(shown: str, records: Sequence[ExportedRecord]) -> str:
    return min(records, key=lambda record: (record.name != shown, record.masked)).name
