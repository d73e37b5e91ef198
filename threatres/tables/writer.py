"""The one writer of sheets: a header and rows, streamed as CSV or XLSX, in which no text becomes a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from threatres.model.batches import BATCH_SIZE, batches
from threatres.model.errors import Refusal
from threatres.model.mapper import Mapper
from threatres.tables.cells import typed_column
from threatres.tables.streams import write_file
from threatres.tables.workbook_writer import workbook, written_texts

SheetFormat = Literal["csv", "xlsx"]
Rows = Iterable[Sequence[object]]

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
NOTES_COLUMN = "about_this_file"

_SIGNS = "=+\\-@＝＋－＠"
_FORMULA = re.compile(rf"[\t\r]|[\s\x00-\x1f\ufeff]*[{_SIGNS}]")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*( ?%)?")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after one.
_INNER_FORMULA = re.compile(rf'[;\t][ "]*(?=[{_SIGNS}])')
# Where it is a comma, a spreadsheet splits a file that has another separator at its commas.
_AFTER_COMMA = re.compile(rf',[ "]*(?=[{_SIGNS}][^;\t|,])')
# For cells that are joined, with NUL before each.
_SUSPECT_CELLS = re.compile(rf'\0[\s"\x01-\x1f\ufeff]*[\r{_SIGNS}]')


class WrittenBack(NamedTuple):
    """How the user saved a table that is written back with columns added."""

    # Its `Table.separator`.
    separator: str | None
    # How many of the columns are the user's own.
    columns: int


def sheet_format(path: Path) -> SheetFormat:
    """The format that a file's name asks for. Call it before long work, to refuse early."""
    suffix = path.suffix.lower()
    if suffix not in ("", ".csv", ".tsv", ".txt", ".xlsx"):
        raise Refusal(f"cannot write {path}: name a .csv or .xlsx file")
    return "xlsx" if suffix == ".xlsx" else "csv"


def write_sheet(
    path: Path, header: Sequence[str], rows: Rows, notes: Sequence[str] = (), original: WrittenBack | None = None
) -> None:
    if sheet_format(path) == "csv":
        write_file(path, _csv(header, rows, notes, _separator(original, path)))
    else:
        write_file(path, sheet_chunks("xlsx", header, rows, notes, original))


def write_columns(
    path: Path, header: Sequence[str], columns: Sequence[Sequence[object]], original: WrittenBack, mapper: Mapper
) -> None:
    """As `write_sheet`, for a table that is held as columns of one length."""
    if sheet_format(path) != "csv":
        write_sheet(path, header, zip(*columns, strict=True), original=original)
        return
    separator = _separator(original, path)

    def lines_from(start: int) -> bytes:
        return _lines([column[start : start + BATCH_SIZE] for column in columns], separator)

    write_file(path, chain([_first_line(header, separator)], mapper(lines_from, range(0, len(columns[0]), BATCH_SIZE))))


def sheet_chunks(
    form: SheetFormat, header: Sequence[str], rows: Rows, notes: Sequence[str] = (), original: WrittenBack | None = None
) -> Iterator[bytes]:
    """Cells are None, text, numbers, booleans, dates or lists of these, and each row is as long as the header.

    `notes` become a second worksheet or, since CSV has no comments, a last column that only the first row fills.
    """
    if form == "csv":
        return _csv(header, rows, notes, _separator(original))
    if original and (separator := original.separator):
        columns = list(zip(*rows, strict=True))
        typed = (typed_column(cells, "," if separator == ";" else ".") for cells in columns[: original.columns])
        rows = zip(*typed, *columns[original.columns :], strict=True)
    about = [("About", [NOTES_COLUMN], [[note] for note in notes])] if notes else []
    return workbook([("Data", header, rows), *about])


def _separator(original: WrittenBack | None, path: Path | None = None) -> str:
    if path and path.suffix.lower() == ".tsv":
        return "\t"
    # A spreadsheet does not split a .csv file at tabs.
    return original.separator if original and original.separator in (";", "|") else ","


def _csv(header: Sequence[str], rows: Rows, notes: Sequence[str], separator: str) -> Iterator[bytes]:
    if notes:
        header = [*header, NOTES_COLUMN]
        rows = ([*row, "" if position else " | ".join(notes)] for position, row in enumerate(rows))
    yield _first_line(header, separator)
    yield from (_lines(zip_longest(*batch, fillvalue=""), separator) for batch in batches(rows))


def _first_line(header: Sequence[str], separator: str) -> bytes:
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    return b"\xef\xbb\xbf" + _lines(zip(header), separator)


def _lines(columns: Iterable[Sequence[object]], separator: str) -> bytes:
    texts = [_cells(column, separator) for column in columns]
    lines = StringIO()
    csv.writer(lines, delimiter=separator).writerows(zip(*texts, strict=True))
    return lines.getvalue().encode(errors="replace")


def _cells(column: Sequence[object], separator: str) -> Sequence[str]:
    """Each search covers the whole column, so that the cells of most columns need no check of their own."""
    texts = written_texts(column)
    joined = "\0".join(["", *texts])
    if "\t" in joined or _SUSPECT_CELLS.search(joined.replace(";", "\0")):
        texts = list(map(_without_formula, texts))
    if separator != "," and "," in joined:
        texts = [_AFTER_COMMA.sub(r"\g<0>'", text) for text in texts]
    return texts


def _without_formula(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would evaluate."""
    if ";" in text or "\t" in text:
        text = _INNER_FORMULA.sub(r"\g<0>'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
