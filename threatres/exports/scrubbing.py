"""Removes leak-site addresses from every text of an event and its records, whichever field it is in."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from threatres.exports.content import EXPORTED_RECORD_FIELDS, RECORD_SUMMARIES, EventWithRecords, ExportedRecord
from threatres.incidents.fields import ALL_FIELDS
from threatres.model.records import COUNT_FIELDS, DATE_FIELDS
from threatres.normalize.leak_addresses import REMOVED, without_leak_addresses

_EVENT_TEXTS = [
    field.name
    for field in ALL_FIELDS
    if field.value_type is str and not field.is_id and field.name not in RECORD_SUMMARIES
] + ["victim_title"]
_RECORD_TEXTS = [name for name in EXPORTED_RECORD_FIELDS if name not in (*DATE_FIELDS, *COUNT_FIELDS)]
# Actors, countries and sectors repeat, and an event's name repeats in its records.
_CACHED_TEXTS = 4096


class Scrubber:
    """Changes what it is given in place."""

    def __init__(self, is_leak_site: Callable[[str], object]) -> None:
        self._scrub_text = lru_cache(_CACHED_TEXTS)(partial(without_leak_addresses, is_leak_site=is_leak_site))

    def scrub_event(self, event: EventWithRecords) -> None:
        self._scrub(event, _EVENT_TEXTS)
        for row in (event.lower_rows or {}).values():
            row.update({name: self._scrub_text(row[name]) for name in _EVENT_TEXTS if type(row.get(name)) is str})
        self.scrub_records(event.observations)

    def scrub_records(self, records: Iterable[ExportedRecord]) -> None:
        for record in records:
            self._scrub(record, _RECORD_TEXTS)
            if record.domain == REMOVED:
                record.domain = None

    def _scrub(self, row: object, names: Iterable[str]) -> None:
        scrub = self._scrub_text
        for name in names:
            if value := getattr(row, name):
                setattr(row, name, list(map(scrub, value)) if type(value) is list else scrub(value))
