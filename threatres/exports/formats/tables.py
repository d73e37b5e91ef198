"""Incidents as a sheet with a row for each, and as JSON with their records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

import orjson
from msgspec.structs import asdict

from threatres.exports.content import EventWithRecords, ExportNotes, WatchedBy
from threatres.incidents.fields import ALL_FIELDS
from threatres.incidents.model.declarations import EventField
from threatres.incidents.model.filters import in_words
from threatres.model.batches import batches
from threatres.tables.writer import SheetFormat, sheet_chunks


def _column_order() -> list[EventField]:
    ordered: list[EventField] = []
    # Those that follow another field are placed last, since that field may be declared after them.
    for field in sorted(ALL_FIELDS, key=lambda field: bool(field.exported_after)):
        if field.exported:
            names = [earlier.name for earlier in ordered]
            ordered.insert(names.index(field.exported_after) + 1 if field.exported_after else len(ordered), field)
    return ordered


EXPORTED_FIELDS = _column_order()
COLUMNS = tuple(field.exported_as or field.name for field in EXPORTED_FIELDS)
_CELL_ATTRIBUTES = {"date": "date_cell", "tlp": "tlp.value"}
_cells = attrgetter(*(_CELL_ATTRIBUTES.get(field.name, field.name) for field in EXPORTED_FIELDS))


def _layout(notes: ExportNotes) -> tuple[Sequence[str], Callable[[EventWithRecords], Sequence[object]]]:
    """The columns, and what gives an event's cells. An export of a watchlist ends with its suppliers."""
    if (suppliers := notes.suppliers) is None:
        return COLUMNS, _cells
    return (*COLUMNS, *WatchedBy._fields), lambda event: (*_cells(event), *suppliers[event.id])


def incident_sheet(form: SheetFormat, events: Iterable[EventWithRecords], notes: ExportNotes) -> Iterator[bytes]:
    lines = [f"Incidents from threatres: {in_words(notes.filter)}.", *notes.lines()]
    columns, cells = _layout(notes)
    return sheet_chunks(form, columns, map(cells, events), lines)


def about(notes: ExportNotes) -> dict[str, object]:
    """The marking, filter, credits and caveats, for the formats that can hold them as data."""
    credits = [notes.terms[name] for name in sorted(notes.credited)]
    state = {"edition": notes.edition, "state": notes.state}
    return {"tlp": notes.marking, "filter": notes.filter, **state, "credits": credits, "caveats": notes.caveats}


def incident_json(events: Iterable[EventWithRecords], notes: ExportNotes) -> Iterator[bytes]:
    """One document, with one incident on each line."""
    columns, cells = _layout(notes)

    def as_json(event: EventWithRecords) -> bytes:
        records = list(map(asdict, event.observations))
        return orjson.dumps(dict(zip(columns, cells(event), strict=True), observations=records))

    yield orjson.dumps(about(notes)).removesuffix(b"}") + b',"events":['
    for position, batch in enumerate(batches(events)):
        yield (b",\n" if position else b"\n") + b",\n".join(map(as_json, batch))
    yield b'\n],"events_total":%d}\n' % notes.events
