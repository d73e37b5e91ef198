"""The visible sheets of an Excel workbook."""

import io
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from threatres.model.errors import BadPayload
from threatres.tables.unpack import MAX_BYTES

# The library holds a sheet as a full rectangle, however few of its cells are filled.
MAX_SHEET_CELLS = 20_000_000
_MAX_COLUMN_LETTERS = 8
# The first bytes of an xls file.
XLS = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_SHARED_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})""")


def is_workbook(members: Mapping[str, bytes]) -> bool:
    return "xl/workbook.xml" in members


def sheet_values(data: bytes, members: Mapping[str, bytes]) -> dict[str, Sequence[Sequence[object]]]:
    """`members` are the parts of an xlsx file. An xls file has none, and its format bounds its size."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _check_size(members)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise BadPayload(f"not a readable workbook: {error}") from None


def _check_size(members: Mapping[str, bytes]) -> None:
    """Refuse a small file that would fill memory, by naming a far cell or by repeating a long shared string."""
    lengths = list(map(len, re.split(rb"<(?:\w+:)?si[\s/>]", members.get("xl/sharedStrings.xml", b""))[1:]))
    longest, cells, text = max(lengths, default=0), 0, 0
    for part in members.values():
        if filled := _FILLED_CELL.findall(part):
            columns, rows = map(set, zip(*filled, strict=True))
            cells += max(map(int, rows)) * max(map(_column_number, columns))
            if len(filled) * longest > MAX_BYTES / len(members):
                text += sum(lengths[number] for number in map(int, _SHARED_USE.findall(part)) if number < len(lengths))
    if cells > MAX_SHEET_CELLS:
        raise BadPayload(f"a workbook that spans more than the limit of {MAX_SHEET_CELLS:,} cells")
    if text > MAX_BYTES:
        raise BadPayload(f"a workbook whose text is larger than the limit of {MAX_BYTES >> 20} MB")


def _column_number(letters: bytes) -> int:
    """`A` is 1, and `AA` is 27."""
    digits = (letter - ord("A") + 1 for letter in reversed(letters.upper()[:_MAX_COLUMN_LETTERS]))
    return sum(digit * len(ascii_uppercase) ** place for place, digit in enumerate(digits))
