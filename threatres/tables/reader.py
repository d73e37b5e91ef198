"""The one table reader: delimited text, lists, workbooks, pages, PDFs and JSON, packed or not, as rows of text."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from threatres.model.errors import BadPayload
from threatres.tables.cells import workbook_cell
from threatres.tables.delimited import Delimited, is_row, line_ends, read_delimited
from threatres.tables.headers import find_header, header_key, known_names
from threatres.tables.markup import Rows, html_tables, markdown_tables
from threatres.tables.pdf import PDF, pdf_tables
from threatres.tables.unpack import MAX_VALUES, archive_members, decode, read_json, refuse_misread, unpack
from threatres.tables.workbook_reader import XLS, NumberFormats, is_workbook, number_formats, sheet_values

MAX_COLUMNS = 2000
MAX_CELL_LENGTH = 200_000
_CELLS_SHOWN, _CELL_LENGTH_SHOWN, _KEYS_SHOWN, _MESSAGE_LENGTH_SHOWN = 3, 40, 8, 100
# Text has no more than this many NUL characters near its start.
_MOST_NULS, _NUL_SEARCH_LENGTH = 3, 1000
_PAGE_TITLE_SEARCH_LENGTH = 5000
_DEEPEST_RECORD_LIST = 4
_MOST_LAYOUT_ROWS = 2
_MARKUP = re.compile(r"\s*<(!|\?|[a-zA-Z]+[\s>])")
_JSON = re.compile(r'\s*(\[\s*([{\["\]]|$)|\{\s*["}])')
_JSON_LINES = re.compile(r"\s*\{[^\r\n]*\}\s*[\r\n]\s*\{")


class Table(NamedTuple):
    """Every row is at least as long as the header. Empty rows, and repeats of the header, are left out."""

    header: list[str]
    rows: list[list[str]]
    # False for a file without a header, whose columns are then called `column 1`, `column 2` and so on.
    headed: bool = True
    # What the file holds that was not read. Show these to the user.
    notes: Sequence[str] = ()
    # None for a workbook, whose cells have types of their own.
    separator: str | None = ","
    # The text that it was read from, if that was delimited. It tells on which line a row is.
    origin: Delimited | None = None


def read_table(data: bytes, expected: Collection[str] = (), tolerant: bool = False, as_saved: bool = False) -> Table:
    """Read any supported form. `expected` column names, which need not all be there, find the header and the sheet.

    A row that `row_faults` objects to refuses the file, unless the caller is `tolerant` and sets such rows aside.
    """
    wanted = set(map(header_key, expected)) - {""}
    tables = read_tables(data, expected, as_saved)
    main = max(
        tables.values(), key=lambda sheet: (known_names(sheet.header, wanted), len(sheet.rows) * len(sheet.header))
    )
    parts = {name: sheet for name, sheet in tables.items() if sheet is main or _continues(sheet, main, wanted)}
    unread = [f"Worksheet {name!r} was NOT read: it has other columns" for name in tables if name not in parts]
    table = (stacked(list(parts.values())) if len(parts) > 1 else main)._replace(notes=[*main.notes, *unread])
    if not tolerant:
        refuse_faulty_rows(table)
    # The origin would keep every row in memory after the caller has let go of them.
    return table._replace(origin=None)


def refuse_faulty_rows(table: Table) -> None:
    """Name the first row that `row_faults` objects to, by its line in the file if it has one."""
    if faults := row_faults(table):
        position, fault = min(faults.items())
        row = table.rows[position]
        line = table.origin and table.origin.line_of(row)
        place = f"line {line}" if line else f"data row {position + 1}"
        start = ", ".join(repr(cell[:_CELL_LENGTH_SHOWN]) for cell in row[:_CELLS_SHOWN])
        raise BadPayload(f"{place} ({start}) has {fault}")


def _continues(sheet: Table, main: Table, wanted: Collection[str]) -> bool:
    """Whether a sheet is a part of the main one's table: it has mostly the same columns, in any order."""
    if not (sheet.headed and main.headed):
        return False
    narrower, wider = sorted((set(map(header_key, table.header)) - {""} for table in (sheet, main)), key=len)
    shared, known = narrower & wider, (narrower | wider).intersection(wanted)
    is_most = len(shared) > len(wider) / 2 or (shared == narrower and len(wider) == len(shared) + 1)
    return is_most or (len(known) > 1 and known <= shared)


def stacked(tables: Sequence[Table]) -> Table:
    """One table with the rows of all, in order, and the columns of any. Columns are matched by heading."""
    labels = [_column_labels(table.header) for table in tables]
    headings: dict[tuple[str, int], str] = {}
    for table, its_labels in zip(tables, labels, strict=True):
        headings |= {label: text for label, text in zip(its_labels, table.header, strict=True) if label not in headings}
    _check_size(len(headings), sum(len(table.rows) for table in tables))
    rows: list[list[str]] = []
    for table, its_labels in zip(tables, labels, strict=True):
        positions = list(map({label: position for position, label in enumerate(its_labels)}.get, headings))
        width = len(table.header)
        rows += ([*("" if place is None else row[place] for place in positions), *row[width:]] for row in table.rows)
    return tables[0]._replace(header=list(headings.values()), rows=rows)


def _column_labels(header: Sequence[str]) -> list[tuple[str, int]]:
    """Each heading's key, and how many columns before it have the same."""
    keys = list(map(header_key, header))
    return [(key, keys[:position].count(key)) for position, key in enumerate(keys)]


def row_faults(table: Table) -> dict[int, str]:
    """What is wrong with the rows that cannot be trusted, by index."""
    faults, width = {}, len(table.header)
    if max(map(len, table.rows), default=0) > width:
        overflowing = (position for position, row in enumerate(table.rows) if "".join(row[width:]).strip())
        faults = dict.fromkeys(overflowing, "more cells than the header: a value with the separator needs quotes")
    if max(map(len, map("".join, table.rows)), default=0) > MAX_CELL_LENGTH:
        long = (position for position, row in enumerate(table.rows) if max(map(len, row), default=0) > MAX_CELL_LENGTH)
        faults |= dict.fromkeys(long, f"a cell longer than the limit of {MAX_CELL_LENGTH:,} characters")
    return faults


def read_tables(data: bytes, expected: Collection[str] = (), as_saved: bool = False) -> dict[str, Table]:
    """The table on each visible sheet that has any, by sheet name. A page's tables count as sheets.

    `as_saved` is for a table that will be written back. A row of empty cells then keeps its place, and a workbook's
    numbers and dates are each a `TypedCell`. An empty line of text is never a row.
    """
    wanted = set(map(header_key, expected)) - {""}
    data = unpack(data)
    members = archive_members(data)
    if members is not None and not is_workbook(members):
        if len(members) != 1:
            raise BadPayload(f"an archive of {len(members)} files, where one CSV, JSON or Excel file was expected")
        (data,) = members.values()
        members = archive_members(data)
    if (members and is_workbook(members)) or data.startswith(XLS):
        return _workbook_tables(data, members or {}, wanted, as_saved)
    if data.startswith(PDF):
        return _pdf_tables(data, wanted, as_saved)
    text, skipped_lines = _text(data)
    if _JSON.match(text):
        return {"": json_table(_json_document(text), expected)}
    if _MARKUP.match(text):
        return _html_page_tables(text, wanted, as_saved)
    if found := markdown_tables(text):
        return _tables(_numbered(found), wanted, as_saved)
    origin = read_delimited(text, wanted, skipped_lines)
    return {"": split_header(origin.rows, wanted, as_saved)._replace(separator=origin.separator, origin=origin)}


def is_filled(row: Sequence[str]) -> bool:
    return any(map(str.strip, row))


def _text(data: bytes) -> tuple[str, int]:
    """The text, and how many lines were taken off its start."""
    whole = decode(data).removesuffix("\x1a")
    text = whole.lstrip("\r\n")
    skipped_lines = line_ends(whole[: len(whole) - len(text)])
    if text.startswith("```"):
        # Pasted from a chat or a wiki.
        text = text.partition("\n")[2].rstrip().removesuffix("```")
        skipped_lines += 1
    if text.count("\0", 0, _NUL_SEARCH_LENGTH) > _MOST_NULS:
        raise BadPayload("binary data, or UTF-16 without its byte-order mark, where text was expected")
    if text.startswith(("MIME-Version:", "{\\rtf")):
        raise BadPayload("a web archive or rich text, where a table was expected; save it as CSV or xlsx")
    refuse_misread(data, text)
    return text, skipped_lines


def _workbook_tables(
    data: bytes, members: Mapping[str, bytes], wanted: Collection[str], as_saved: bool
) -> dict[str, Table]:
    visible, hidden = sheet_values(data, members)
    formats = number_formats(members) if as_saved else {}
    sheets = {
        name: _without_empty_margin(
            _typed_rows(sheet, formats.get(name, {})) if as_saved else [list(map(cell_text, row)) for row in sheet]
        )
        for name, sheet in visible.items()
    }
    notes = [f"Worksheet {name!r} was NOT read: it is hidden" for name in hidden]
    if notes and not any(sheets.values()):
        raise BadPayload(f"its visible sheets are empty. {notes[0]}")
    tables = _tables(sheets, wanted, as_saved)
    return {name: table._replace(notes=notes, separator=None) for name, table in tables.items()}


def _typed_rows(sheet: Sequence[Sequence[Any]], formats: NumberFormats) -> Rows:
    return [
        [
            value if type(value) is str else workbook_cell(cell_text(value), value, formats.get((line, column), ""))
            for column, value in enumerate(row)
        ]
        for line, row in enumerate(sheet)
    ]


def _without_empty_margin(rows: Rows) -> Rows:
    """Without the empty columns on the left."""
    used = (column for column in range(len(rows[0]) if rows else 0) if any(row[column] for row in rows))
    return [row[margin:] for row in rows] if (margin := next(used, 0)) else rows


def _html_page_tables(text: str, wanted: Collection[str], as_saved: bool) -> dict[str, Table]:
    """An error page can be laid out with tables too, so a table needs a known heading, or a header and some rows."""
    sheets = _numbered(html_tables(text))
    tables = _tables(sheets, wanted, as_saved) if sheets else {}
    if any(
        table.headed and (known_names(table.header, wanted) or len(table.rows) > _MOST_LAYOUT_ROWS)
        for table in tables.values()
    ):
        return tables
    title = re.search(r"<title>([^<]{1,100})", text[:_PAGE_TITLE_SEARCH_LENGTH], re.IGNORECASE)
    raise BadPayload(f"an HTML or XML page{f' ({title[1]!r})' if title else ''} with no table of data")


def _pdf_tables(data: bytes, wanted: Collection[str], as_saved: bool) -> dict[str, Table]:
    found = pdf_tables(data)
    pages = ", ".join(map(str, found.unread_pages))
    notes = [f"Page {pages} of the PDF was NOT read: it has no table that is drawn with lines"] if pages else []
    tables = _tables(_numbered(found.tables), wanted, as_saved)
    return {name: table._replace(notes=notes) for name, table in tables.items()}


def _numbered(tables: Iterable[Rows]) -> dict[str, Rows]:
    filled = (rows for rows in tables if any(map(is_filled, rows)))
    return {f"table {number}": rows for number, rows in enumerate(filled, 1)}


def _tables(sheets: Mapping[str, Rows], wanted: Collection[str], as_saved: bool) -> dict[str, Table]:
    filled = {name: rows for name, rows in sheets.items() if any(map(is_filled, rows))}
    if not filled:
        raise BadPayload("it is empty")
    return {name: split_header(rows, wanted, as_saved) for name, rows in filled.items()}


def split_header(rows: Rows, wanted: Collection[str], as_saved: bool = False) -> Table:
    """Rows as a table. `wanted` are the keys of expected column names."""
    filled = list(filter(is_filled, rows))
    if not filled:
        raise BadPayload("it is empty")
    start, headed = find_header(filled, wanted)
    width = len(filled[start]) if headed else max(map(len, filled))
    header = filled[start] if headed else [f"column {number + 1}" for number in range(width)]
    kept = list(filter(is_row, rows[rows.index(filled[start]) :])) if as_saved else filled[start:]
    _check_size(width, len(kept))
    body = [row if len(row) >= width else row + [""] * (width - len(row)) for row in kept if row != header]
    return Table(header, body, headed)


def _check_size(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_VALUES:
        raise BadPayload(f"more than the limit of {MAX_COLUMNS:,} columns or {MAX_VALUES:,} cells")


def _json_document(text: str) -> Any:
    if not _JSON_LINES.match(text):
        return read_json(text)
    # Each line break becomes a comma and stays, so that an error still names the right line.
    return read_json("[" + re.sub(r"(?<=\})(?=[ \t]*[\r\n]\s*\{)", ",", text) + "]")


def json_table(document: Any, expected: Collection[str] = ()) -> Table:
    """A list of objects or of names, or an object around one. An expected name such as `victim.name` is a path."""
    if isinstance(document, dict):
        document = _records_in(document, expected)
    if not isinstance(document, list):
        raise BadPayload("JSON with no list of records")
    if document and all(isinstance(item, str) for item in document):
        return Table(["column 1"], [[item] for item in document if item.strip()], headed=False)
    items = [item if isinstance(item, dict) else {} for item in document]
    header = list(dict.fromkeys(chain.from_iterable(items)))
    _check_size(len(header), len(items))
    columns = [_cell_texts([item.get(key, "") for item in items]) for key in header]
    rows = list(map(list, zip(*columns, strict=True))) if header else [[] for _ in items]
    for path in expected:
        if "." in path and path not in header and path.partition(".")[0] in header:
            header.append(path)
            for row, item in zip(rows, items, strict=True):
                row.append(cell_text(follow_path(item, path.split("."))))
    return Table(header, rows)


def _cell_texts(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) == {str} else list(map(cell_text, values))


def _records_in(document: dict[str, Any], expected: Collection[str]) -> list[Any]:
    """The list in a JSON object that most likely holds its records, or the object itself if it is one record."""
    if document.get("error"):
        message = cell_text(document["error"])[:_MESSAGE_LENGTH_SHOWN]
        raise BadPayload(f"an error message where data was expected: {message!r}")
    wanted = {header_key(name.partition(".")[0]) for name in expected} | set(map(header_key, expected))

    def holds_objects(items: list[Any]) -> bool:
        return bool(items) and isinstance(items[0], dict)

    def score(items: list[Any]) -> tuple[int, bool, int]:
        return known_names(list(items[0]), wanted) if holds_objects(items) else 0, holds_objects(items), len(items)

    likeliest = max(_lists_in(document), key=score, default=None)
    if known_names(list(document), wanted) > 1 and not holds_objects(likeliest or []):
        return [document]
    if likeliest is None:
        raise BadPayload(f"a JSON object with no list of records; its keys are {list(document)[:_KEYS_SHOWN]}")
    return likeliest


def _lists_in(document: dict[str, Any], depth: int = _DEEPEST_RECORD_LIST) -> Iterator[list[Any]]:
    for value in document.values():
        if isinstance(value, list):
            yield value
        elif isinstance(value, dict) and depth:
            yield from _lists_in(value, depth - 1)


def follow_path(value: Any, path: Sequence[str]) -> Any:
    """The value under these keys in nested objects. Of any list on the way, the first item is taken."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, list):
            value = value[0] if value else None
    return value


def cell_text(value: object) -> str:
    """A value from JSON, a workbook or a DataFrame, as the text of a cell."""
    if type(value) is str:
        return value
    if isinstance(value, list | dict):
        try:
            return json.dumps(value, ensure_ascii=False)
        except RecursionError:
            raise BadPayload("JSON nested deeper than the limit of about 1,000 levels") from None
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
