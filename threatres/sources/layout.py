"""Parses a flat table from a declaration of which column holds which field."""

import html
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from itertools import repeat
from operator import itemgetter
from typing import Any

from threatres.model.errors import BadPayload
from threatres.model.records import COUNT_FIELDS, DATE_FIELDS, RECORD_FIELDS, CellType, Fields, Parsed, Record, Rejected
from threatres.normalize.dates import day_order, last_date, parse_date
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.places import country_code
from threatres.sources import cells
from threatres.tables.headers import header_key
from threatres.tables.reader import Table, read_table, row_faults

MAX_NAME_LENGTH = 2000
# Mapped like a field, but no record keeps it. Its host is added to those that are never contacted.
LEAK_ADDRESS = "leak_address"
_EXCERPT_LENGTH = 300

Reader = Callable[[str], Any]
# Field name to its value in each row. An empty string stands for no value.
Columns = dict[str, list[Any]]

# Dates are not here, because their reader depends on the order of day and month in each file.
_CELL_READERS: dict[CellType, Reader] = {
    CellType.TEXT: cells.text,
    CellType.VERBATIM: str,
    CellType.IDENTIFIER: cells.identifier,
    CellType.COUNTRY: country_code,
    CellType.COUNT: cells.count,
    CellType.LIST: cells.items,
}
_FIELD_READERS = {name: _CELL_READERS[field.cell] for name, field in RECORD_FIELDS.items() if name not in DATE_FIELDS}
# The headers that programs give to a column that had none.
_UNNAMED = re.compile(r"|(unnamed|column)\d+")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
# What identifies a row whose id is blank.
_KEY_WITHOUT_ID = ("name", "actor", "occurred", "reported")
_EVENT_DATES = frozenset({"occurred", "discovered", "reported"})
# A field that is read from the column of another.
_DEPENDENT_FIELDS = {"occurred": "occurred_end", "affected": "affected_unit"}


@dataclass(frozen=True)
class Layout:
    """Calling a layout parses bytes, so it can serve as a source's `parse`."""

    # Field name to the header, or the alternative headers, of its column. `Report` lists the fields.
    columns: Mapping[str, str | tuple[str, ...]]
    # The fields that identify a record. Their columns must be present, as must that of `name`. One date
    # may be absent if the table has another.
    key: tuple[str, ...]
    # The fields that identify a record in a copy that gives it another key: one without the id's column, or one whose
    # names are spaced or punctuated differently.
    fallback_key: tuple[str, ...] = ()
    # Further fields whose columns must be present.
    required: tuple[str, ...] = ()
    # Headers that are known and not used. None when the table may have any others.
    ignored: tuple[str, ...] | None = ()
    # Headers that show that the file is a different table, each with a description of that table.
    foreign: Mapping[str, str] = field(default_factory=dict)
    # Fields that have the same value in every record.
    constants: Fields = field(default_factory=dict)
    # The date fields that the publisher writes day-first; the others are month-first. None when that is not known.
    dayfirst: tuple[str, ...] | None = ()
    zone: tzinfo = UTC
    # Whether further breach dates continue in the unnamed columns after that of `occurred`.
    dates_run_on: bool = False
    # Whether times are cut from dates, because other copies of the table have only the day.
    drops_times: bool = False
    # Whether the publisher mistypes the separators of dates, as in `12/19,2024`.
    mends_dates: bool = False
    # Whether the parser builds the table from nested documents, so that a key that they all lack gives an empty column.
    is_flattened: bool = False
    # Field name to a reader for its cells, in place of the usual one.
    readers: Mapping[str, Reader] = field(default_factory=dict)
    # Edits a row's fields in place, after its key is made. It can return a reason to quarantine the row.
    adjust: Callable[[Fields], str | None] | None = None

    def __call__(self, data: bytes) -> Parsed:
        return self.parse(self.read(data))

    def read(self, data: bytes) -> Table:
        return read_table(data, [*self.headers, *(self.ignored or ())], tolerant=True)

    @property
    def headers(self) -> list[str]:
        return [header for attribute in self.columns for header in self.headers_of(attribute)]

    def parse(self, table: Table) -> Parsed:
        parsed = Parsed(identity=self.fallback_key or self.key, keys_vary=bool(self.fallback_key), notes=[*table.notes])
        if not table.header and not table.rows:
            return parsed
        located = self._locate(table)
        if self.dates_run_on and "occurred" in located:
            table = _join_overflowing_dates(table, located["occurred"])
        if self.ignored is not None:
            known = set(map(header_key, [*self.headers, *self.ignored]))
            named = (text for text in table.header if not _UNNAMED.fullmatch(header_key(text)))
            parsed.unknown_fields = {text for text in named if header_key(text) not in known}
        faults = row_faults(table)
        values = self._read_columns(table, located)
        parsed.absent_fields = self._absent_fields(table, located, values)
        parsed.leak_addresses = set(values.pop(LEAK_ADDRESS, ())) - {""}
        if _ends_in_total(values):
            faults[len(table.rows) - 1] = "a row of totals"
        has_key = not self.fallback_key or values.keys() >= set(self.key)
        keys, names = _keys(values, self.key if has_key else self.fallback_key), [*values, *self.constants]
        rows = zip(*values.values(), *map(repeat, self.constants.values()), strict=False)
        for position, row in enumerate(rows):
            fields = {name: value for name, value in zip(names, row) if value != ""}  # noqa: B905
            if reason := faults.get(position) or (self.adjust and self.adjust(fields)) or _name_fault(fields):
                parsed.rejected.append(
                    Rejected(position + 1, reason, " | ".join(table.rows[position])[:_EXCERPT_LENGTH])
                )
            else:
                parsed.records.append(Record(keys[position], fields))
        return parsed

    def headers_of(self, attribute: str) -> tuple[str, ...]:
        headers = self.columns[attribute]
        return (headers,) if isinstance(headers, str) else headers

    def _locate(self, table: Table) -> dict[str, int]:
        """The position of each field's column. Raises BadPayload when one that is needed is missing."""
        present = {header_key(text): position for position, text in reversed(list(enumerate(table.header)))}
        for header, other_table in self.foreign.items():
            if header_key(header) in present:
                raise BadPayload(f"the wrong table: its column {header!r} belongs to {other_table}")
        located = {}
        for attribute in self.columns:
            if found := [present[key] for key in map(header_key, self.headers_of(attribute)) if key in present]:
                located[attribute] = found[0]
        has_a_date = not _EVENT_DATES.isdisjoint(located)
        key = {part for part in self.fallback_key or self.key if not (has_a_date and part in _EVENT_DATES)}
        for attribute in self.columns:
            if attribute in ("name", *key, *self.required) and attribute not in located:
                shown = [text[:60] for text in table.header[:12]]
                have = f"the columns are {shown}" if table.headed else "the file has no header"
                raise BadPayload(f"no column {' or '.join(map(repr, self.headers_of(attribute)))}; {have}")
        return located

    def _absent_fields(self, table: Table, located: Mapping[str, int], values: Columns) -> set[str]:
        # A path into nested JSON gives an empty column when its last key is missing.
        paths = {name for name in located if "." in table.header[located[name]]}
        if self.is_flattened:
            paths = located.keys() - set(self.key)
        empty_paths = {name for name in paths if not any(values[name])}
        absent = (self.columns.keys() - located.keys() | empty_paths) - {LEAK_ADDRESS}
        if absent - RECORD_FIELDS.keys():
            # A column that is no field feeds `adjust`, which can make any field that has no column.
            absent |= RECORD_FIELDS.keys() - self.columns.keys()
        absent |= {_DEPENDENT_FIELDS[name] for name in absent & _DEPENDENT_FIELDS.keys()} - located.keys()
        return absent & RECORD_FIELDS.keys()

    def _read_columns(self, table: Table, located: Mapping[str, int]) -> Columns:
        """Each distinct cell of a column is read only once, since dates and countries repeat a lot."""
        columns = {attribute: list(map(itemgetter(position), table.rows)) for attribute, position in located.items()}
        if self.mends_dates:
            columns |= {name: list(map(cells.mended_date, columns[name])) for name in DATE_FIELDS if name in columns}
        distinct = {attribute: set(column) for attribute, column in columns.items()}
        dated = {name: (table.header[located[name]], distinct[name]) for name in located if name in DATE_FIELDS}
        orders = self._day_orders(dated)
        readers = _FIELD_READERS | {name: self._date_reader(order) for name, order in orders.items()}
        if self.dates_run_on and "occurred" in located:
            columns["occurred_end"], distinct["occurred_end"] = columns["occurred"], distinct["occurred"]
            readers["occurred_end"] = lambda text: last_date(text, orders["occurred"])
        values = {}
        for attribute, column in columns.items():
            read = self.readers.get(attribute) or readers.get(attribute, cells.text)
            read_as = {cell: read(cells.tidy(cell)) for cell in distinct[attribute]}
            values[attribute] = list(map(read_as.__getitem__, column))
        return values

    def _day_orders(self, dated: Mapping[str, tuple[str, Collection[str]]]) -> dict[str, bool]:
        """Whether each date field is written day-first. `dated` gives its header and its distinct cells."""
        declared = {name: None if self.dayfirst is None else name in self.dayfirst for name in dated}
        try:
            orders = {name: day_order(texts, header, declared[name]) for name, (header, texts) in dated.items()}
        except BadPayload as ambiguous:
            raise BadPayload(f"{ambiguous} with dayfirst = true or false in the source's settings") from None
        if self.dayfirst is None or orders == declared:
            return orders
        # The file was saved again in another locale, so the publisher's order holds for none of its columns.
        saved_as = next(order for name, order in orders.items() if order != declared[name])
        return {name: day_order(texts, header, saved_as) for name, (header, texts) in dated.items()}

    def _date_reader(self, dayfirst: bool) -> Reader:
        length = DAY_LENGTH if self.drops_times else None
        return lambda text: parse_date(text, dayfirst, self.zone)[:length]


def _join_overflowing_dates(table: Table, position: int) -> Table:
    """Append to one column the dates from unnamed columns and beyond the header. Bare numbers are row indexes."""
    width = len(table.header)
    unnamed = [other for other, text in enumerate(table.header) if _UNNAMED.fullmatch(header_key(text))]
    rows = []
    for row in table.rows:
        further = (cell.strip() for cell in (*map(row.__getitem__, unnamed), *row[width:]))
        dates = ", ".join([row[position], *(cell for cell in further if cell and not cell.isdigit())])
        rows.append([*row[:position], dates, *row[position + 1 : width]])
    return table._replace(rows=rows)


def _keys(values: Columns, parts: Sequence[str]) -> list[str]:
    """Each row's key, from the fields in `parts`.

    Times are cut to the minute, because spreadsheets drop the seconds. HTML entities are decoded, because only some
    of a source's feeds write `&` as `&amp;`.
    """
    columns = [
        [value[:16].removesuffix("T00:00") for value in values[part]] if part in DATE_FIELDS else map(str, values[part])
        for part in parts
        if part in values
    ]
    keys = [html.unescape(key) if "&" in key else key for key in map("|".join, zip(*columns, strict=True))]
    if "" in keys and parts != _KEY_WITHOUT_ID:
        return [key or f"|{other}" for key, other in zip(keys, _keys(values, _KEY_WITHOUT_ID), strict=True)]
    return keys


def _ends_in_total(values: Columns) -> bool:
    """Whether the last row is a sum. A company called Total is not, because its row has more than counts."""
    last = {name: column[-1] for name, column in values.items() if column and column[-1] != ""}
    stated = last.keys() - {"name", *COUNT_FIELDS}
    return len(values) > 1 and not stated and bool(_TOTAL.fullmatch(last.get("name", "")))


def _name_fault(fields: Fields) -> str | None:
    if not (name := fields.get("name")):
        return "no name"
    return f"a name of more than {MAX_NAME_LENGTH} characters" if len(name) > MAX_NAME_LENGTH else None
