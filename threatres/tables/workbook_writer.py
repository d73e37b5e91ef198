"""XLSX in constant memory. Every cell is written as a number, a date or a string, so none is a formula or a link."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import chain, islice
from math import isfinite
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType
from typing import Any

from threatres.model.errors import Refusal
from threatres.tables.cells import TypedCell

# Name, header and rows.
Worksheet = tuple[str, Sequence[str], Iterable[Sequence[object]]]

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
# Excel keeps 15 digits of a number, and counts a 29 February 1900 that never was.
_MAX_EXACT = 10**15
_FIRST_DATE = date(1900, 3, 1)
# A column is as wide as its first rows need, in characters.
_ROWS_MEASURED, _COLUMN_PADDING, _WIDEST_COLUMN = 200, 2, 60
_BLOCK_BYTES = 2**16
_USUAL_FORMATS: dict[type, str] = {datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def written_text(value: object) -> str:
    """A value as it is written in a sheet. A list becomes its items, separated by semicolons."""
    return _TEXT_WRITERS[type(value)](value)


def written_texts(values: Iterable[object]) -> list[str]:
    return [
        value if type(value) is str else "" if value is None else _TEXT_WRITERS[type(value)](value) for value in values
    ]


def _joined(items: Sequence[Any]) -> str:
    try:
        return "; ".join(items)
    except TypeError:
        return "; ".join(written_texts(items))


class _TextWriters(dict[type, Callable[[Any], str]]):
    """How each type is written. A lookup by type is several times faster than testing each value."""

    def __missing__(self, kind: type) -> Callable[[Any], str]:
        self[kind] = next(self[base] for base in kind.__mro__ if base in self)
        return self[kind]


_TEXT_WRITERS = _TextWriters(
    {
        NoneType: {None: ""}.__getitem__,
        bool: {True: "true", False: "false"}.__getitem__,
        list: _joined,
        tuple: _joined,
        datetime: methodcaller("isoformat", timespec="seconds"),
        object: str,
    }
)


def workbook(sheets: Sequence[Worksheet]) -> Iterator[bytes]:
    # Importing it takes longer than writing a small CSV.
    from xlsxwriter import Workbook

    with TemporaryDirectory() as folder:
        path = Path(folder) / "book.xlsx"
        options = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}
        with Workbook(path, {**options, "tmpdir": folder}) as book:
            for name, header, rows in sheets:
                _fill(book, book.add_worksheet(name), header, iter(rows))
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")


def _fill(book: Any, sheet: Any, header: Sequence[str], rows: Iterator[Sequence[object]]) -> None:
    if len(header) > MAX_COLUMNS:
        raise Refusal(f"XLSX holds at most {MAX_COLUMNS:,} columns; write CSV instead")
    first = [header, *islice(rows, _ROWS_MEASURED)]
    for column in range(len(header)):
        longest = max(len(written_text(row[column])) for row in first if column < len(row))
        sheet.set_column(column, column, min(_WIDEST_COLUMN, longest + _COLUMN_PADDING))
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    # Keeps text that looks like a formula as text when someone edits the cell.
    quoted = book.add_format({"quote_prefix": True})
    style_of = cache(lambda number_format: book.add_format({"num_format": number_format}) if number_format else None)
    for line, row in enumerate(chain(first, rows)):
        if line > MAX_ROWS:
            raise Refusal(f"XLSX holds at most {MAX_ROWS:,} rows; write CSV instead")
        for column, value in enumerate(row):
            if (type(value) is int and abs(value) < _MAX_EXACT) or (type(value) is float and isfinite(value)):
                sheet.write_number(line, column, value)
            elif type(value) is date and value >= _FIRST_DATE:
                sheet.write_datetime(line, column, value)
            elif type(value) is TypedCell:
                sheet.write(line, column, value.value, style_of(value.number_format or _usual_format(value)))
            elif text := value if type(value) is str else written_text(value):
                _write_text(sheet, line, column, text, quoted if text[0] in "=+-@" else None)
    sheet.autofilter(0, 0, line, len(header) - 1)


def _usual_format(cell: TypedCell) -> str:
    return _USUAL_FORMATS.get(type(cell.value), "")


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any) -> None:
    if len(text) > MAX_CELL_CHARACTERS:
        raise Refusal(f"an XLSX cell holds at most {MAX_CELL_CHARACTERS:,} characters; write CSV instead")
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for its own markup, and would copy it into the file unescaped.
        sheet.write_rich_string(line, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, column, text, style)
