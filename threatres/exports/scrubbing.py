"""Removes leak-site addresses from every text of an event and its records, whichever field it is in."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from operator import attrgetter

from threatres.exports.content import EXPORTED_RECORD_FIELDS, RECORD_SUMMARIES, EventWithRecords, RecordName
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
# Actors, countries and sectors repeat, and an event's name repeats in its records.
_CACHED_TEXTS = 16_384


class _ScrubbedTexts(dict[str | None, str | None]):
    """Looking up a text gives it without leak-site addresses. It is faster than `lru_cache`."""

    def __init__(self, is_leak_site: Callable[[str], object]) -> None:
        self._is_leak_site = is_leak_site

    def __missing__(self, text: str | None) -> str | None:
        if len(self) == _CACHED_TEXTS:
            self.clear()
        scrubbed = self[text] = text and without_leak_addresses(text, self._is_leak_site)
        return scrubbed


class Scrubber:
    """Changes what it is given in place."""

    def __init__(self, is_leak_site: Callable[[str], object], record_type: type[RecordName]) -> None:
        self._scrub_text = _ScrubbedTexts(is_leak_site).__getitem__
        self._scrub_event = self._row_scrubber(_EVENT_TEXTS)
        self._scrub_record = self._row_scrubber(
            {field.name: _RECORD_TEXTS[field.name] for field in fields(record_type) if field.name in _RECORD_TEXTS}
        )

    def scrub_event(self, event: EventWithRecords) -> None:
        self._scrub_event(event)
        for row in (event.lower_rows or {}).values():
            row.update({name: self._scrub_text(row[name]) for name in _EVENT_TEXTS if type(row.get(name)) is str})
        self.scrub_records(event.observations)

    def scrub_records(self, records: Iterable[RecordName]) -> None:
        for record in records:
            self._scrub_record(record)
            if record.domain == REMOVED:
                record.domain = None

    def _row_scrubber(self, text_fields: Mapping[str, bool]) -> Callable[[object], None]:
        lists = [name for name, is_list in text_fields.items() if is_list]
        singles = [name for name in text_fields if name not in lists]
        scrub, texts_of = self._scrub_text, attrgetter(*singles)

        def scrub_row(row: object) -> None:
            texts = texts_of(row)
            # Most rows have nothing to remove, so they are compared whole.
            if (scrubbed := tuple(map(scrub, texts))) != texts:
                vars(row).update(zip(singles, scrubbed, strict=True))
            for name in lists:
                if items := getattr(row, name):
                    setattr(row, name, list(map(scrub, items)))

        return scrub_row
