"""Removes leak-site addresses from every text of an event and its records, whichever field it is in."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from threatres.exports.content import (
    EXPORTED_RECORD_FIELDS,
    RECORD_SUMMARIES,
    EventWithRecords,
    RecordName,
    record_fields,
)
from threatres.incidents.fields import ALL_FIELDS
from threatres.model.records import COUNT_FIELDS, DATE_FIELDS, CellType
from threatres.normalize.leak_addresses import REMOVED, without_leak_addresses

# The fields that hold text, and whether each is a list.
_EVENT_TEXTS = {
    field.name: field.is_list
    for field in ALL_FIELDS
    if field.value_type is str and not field.is_id and field.name not in RECORD_SUMMARIES
} | {"victim_title": False}
_RECORD_TEXTS = {
    name: declared.cell is CellType.LIST
    for name, declared in EXPORTED_RECORD_FIELDS.items()
    if name not in (*DATE_FIELDS, *COUNT_FIELDS)
}
# An event's name repeats in its records, and a domain is often a name too.
_CACHED_TEXTS = 4096


class Scrubber:
    """Changes what it is given in place. Give it many rows at once: it reads each distinct text of a field once."""

    def __init__(self, is_leak_site: Callable[[str], object], record_type: type[RecordName]) -> None:
        self._scrub_text = lru_cache(_CACHED_TEXTS)(lambda text: without_leak_addresses(text, is_leak_site))
        self._record_texts = {name: _RECORD_TEXTS[name] for name in record_fields(record_type) if name in _RECORD_TEXTS}

    def scrub_events(self, events: Sequence[EventWithRecords]) -> None:
        self._scrub_rows(events, _EVENT_TEXTS)
        for row in [row for event in events if event.lower_rows for row in event.lower_rows.values()]:
            row.update({name: self._scrub_text(row[name]) for name in _EVENT_TEXTS if type(row.get(name)) is str})
        self.scrub_records([record for event in events for record in event.observations])

    def scrub_records(self, records: Sequence[RecordName]) -> None:
        self._scrub_rows(records, self._record_texts)
        for record in records:
            if record.domain == REMOVED:
                record.domain = None

    def _scrub_rows(self, rows: Sequence[object], text_fields: Mapping[str, bool]) -> None:
        scrub = self._scrub_text
        for name, is_list in text_fields.items():
            values = filter(None, map(attrgetter(name), rows))
            texts = set(chain.from_iterable(values) if is_list else values)
            changed = {text: scrubbed for text in texts if text and (scrubbed := scrub(text)) != text}
            for row in rows if changed else ():
                if value := getattr(row, name):
                    setattr(row, name, list(map(changed.get, value, value)) if is_list else changed.get(value, value))
