"""The visible sheets of an Excel or OpenDocument workbook."""

import io
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.tables.unpack import MAX_BYTES, read_xml

# The library holds a sheet as a full rectangle, however few of its cells are filled.
MAX_SHEET_CELLS = 20_000_000
_MAX_COLUMN_LETTERS = 8
# The first bytes of an xls file.
XLS = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_SHARED_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})""")
_STYLED_CELL = re.compile(
    rb"""<(?:\w+:)?c(?=[^<>]*\ss=["'](\d{1,9})["'])[^<>]*\sr=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>"""
)
# Excel shows its other built-in formats as the reader's locale does, so they are kept by number.
_BUILT_IN_FORMATS = {0: "", 9: "0%", 10: "0.00%"}
_ODS_REPEATS = re.compile(rb"""-repeated=["']\+?(\d+)""")
_ODS_SPACES = re.compile(rb"""\btext:c=["']\+?(\d+)""")
_MAX_NUMBER_DIGITS = 18

# A format's code, or the number of a built-in one, by row and column from 0.
NumberFormats = dict[tuple[int, int], str | int]


class WorkbookValues(NamedTuple):
    # By sheet name. The first cell is A1.
    visible: dict[str, Sequence[Sequence[object]]]
    hidden: list[str]


def is_workbook(members: Mapping[str, bytes]) -> bool:
    return "xl/workbook.xml" in members or b"opendocument.spreadsheet" in members.get("mimetype", b"")


def sheet_values(data: bytes, members: Mapping[str, bytes]) -> WorkbookValues:
    """`members` are the parts of an xlsx or ods file. An xls file has none, and its format bounds its size."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    cells, text = map(max, _xlsx_size(members), _ods_size(members.get("content.xml", b"")))
    if cells > MAX_SHEET_CELLS:
        raise BadPayload(f"a workbook that spans more than the limit of {MAX_SHEET_CELLS:,} cells")
    if text > MAX_BYTES:
        raise BadPayload(f"a workbook whose text is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        visible: dict[str, Sequence[Sequence[object]]] = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
            for sheet in sheets
            if sheet.name not in hidden
        }
    except CalamineError as error:
        raise BadPayload(f"not a readable workbook: {error}") from None
    return WorkbookValues(visible, hidden)


def number_formats(members: Mapping[str, bytes]) -> dict[str, NumberFormats]:
    """The formats of an xlsx file's cells, by sheet name. The library that reads the values does not give them."""
    parts = ("xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not all(map(members.__contains__, parts)):
        return {}
    styles, book, relations = (read_xml(members[part].decode("utf-8-sig", "replace")) for part in parts)
    codes = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
    numbers = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/*"))
    by_style = {b"%d" % style: codes.get(number) or _built_in(number) for style, number in enumerate(numbers)}
    paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in relations}
    found = {}
    for sheet in book.iterfind("{*}sheets/*"):
        link = next((value for attribute, value in sheet.items() if attribute.endswith("}id")), "")
        styled = _STYLED_CELL.findall(members.get(paths.get(link, ""), b""))
        columns = {letters: _column_number(letters) - 1 for letters in {letters for _, letters, _ in styled}}
        found[sheet.get("name", "")] = {
            (int(row) - 1, columns[letters]): by_style[style] for style, letters, row in styled if by_style.get(style)
        }
    return found


def _built_in(number: str) -> str | int:
    return _BUILT_IN_FORMATS.get(int(number), int(number)) if re.fullmatch("[1-4]?[0-9]", number) else ""


def _xlsx_size(members: Mapping[str, bytes]) -> tuple[int, int]:
    """Its cells and its text. A small file can fill memory by naming a far cell, or repeating a long shared string."""
    lengths = list(map(len, re.split(rb"<(?:\w+:)?si[\s/>]", members.get("xl/sharedStrings.xml", b""))[1:]))
    longest, cells, text = max(lengths, default=0), 0, 0
    for part in members.values():
        if filled := _FILLED_CELL.findall(part):
            columns, rows = map(set, zip(*filled, strict=True))
            cells += max(map(int, rows)) * max(map(_column_number, columns))
            if len(filled) * longest > MAX_BYTES / len(members):
                text += sum(lengths[number] for number in map(int, _SHARED_USE.findall(part)) if number < len(lengths))
    return cells, text


def _ods_size(content: bytes) -> tuple[int, int]:
    """As `_xlsx_size`. Here rows, cells and spaces can each be marked as repeated any number of times."""
    cells = text = 0
    for sheet in re.split(rb"<table:table[\s>]", content)[1:]:
        last_row = last_column = rows = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            attributes, *row_cells = re.split(rb"<table:(?:covered-)?table-cell", row)
            height, columns = _repeats(attributes), 0
            rows += height
            for cell in row_cells:
                columns += (width := _repeats(cell))
                if b"office:" in cell or b"<text:" in cell:
                    last_row, last_column = rows, max(last_column, columns)
                    spaces = sum(int(number[:_MAX_NUMBER_DIGITS]) for number in _ODS_SPACES.findall(cell))
                    text += height * width * (len(cell) + spaces)
        cells += last_row * last_column
    return cells, text


def _repeats(element: bytes) -> int:
    return int(found[1][:_MAX_NUMBER_DIGITS]) if (found := _ODS_REPEATS.search(element)) else 1


def _column_number(letters: bytes) -> int:
    """`A` is 1, and `AA` is 27."""
    digits = (letter - ord("A") + 1 for letter in reversed(letters.upper()[:_MAX_COLUMN_LETTERS]))
    return sum(digit * len(ascii_uppercase) ** place for place, digit in enumerate(digits))
