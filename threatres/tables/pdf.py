"""The one reader of tables in PDFs. It reads tables whose cells are drawn with lines, from a PDF that has text."""

import io
import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from threatres.model.errors import BadPayload
from threatres.tables.markup import Rows

if TYPE_CHECKING:
    from pdfplumber.page import Page
    from pdfplumber.table import Table as RuledTable

PDF = b"%PDF"
MAX_PAGES, MAX_DRAWING_BYTES, MAX_LINES_ON_A_PAGE = 2000, 128 * 2**20, 20_000
# In font sizes: the widest gap between the letters of one run of text, and the narrowest between two words.
_LETTER_GAP, _WORD_GAP = 0.08, 0.15
# More lines of text than this, on a page with no table, may be rows without borders.
_MOST_LINES_OF_A_TITLE = 5
# Strokes within this many points are one line.
_SAME_LINE = 3
_SIDES_OF_A_BOX = 2

# pdfplumber's description of one character: its text, its font size and its box.
Character = dict[str, Any]

# The libraries log each flaw that they work around, quoting the file.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class PdfTables(NamedTuple):
    # A table that runs over several pages is one table.
    tables: list[Rows]
    # The numbers of the pages that have much text and no table.
    unread_pages: list[int]


def pdf_tables(data: bytes) -> PdfTables:
    import pdfplumber
    from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    _check_size(data)
    found = PdfTables([], [])
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            for page in document.pages:
                tables = list(_page_tables(page))
                for rows in tables:
                    _add_rows(found.tables, rows)
                if not tables and len({round(character["top"]) for character in page.chars}) > _MOST_LINES_OF_A_TITLE:
                    found.unread_pages.append(page.page_number)
                # Otherwise every page's characters stay in memory.
                page.close()
    except (MalformedPDFException, PdfminerException) as error:
        raise BadPayload(f"not a readable PDF: {error}") from None
    if not found.tables:
        raise BadPayload("a PDF with no table of text whose cells are drawn with lines; save it as CSV or xlsx")
    return found


def _check_size(data: bytes) -> None:
    """pdfplumber unpacks a page without any limit, so pypdf, which has limits, measures the pages first."""
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, PyPdfError

    try:
        pages, size = PdfReader(io.BytesIO(data)).pages, 0
        if len(pages) > MAX_PAGES:
            raise BadPayload(f"more than the limit of {MAX_PAGES:,} pages")
        for page in pages:
            contents = page.get_contents()
            if (size := size + (0 if contents is None else len(contents.get_data()))) > MAX_DRAWING_BYTES:
                raise BadPayload(f"a PDF whose pages unpack to more than the limit of {MAX_DRAWING_BYTES >> 20} MB")
    except (FileNotDecryptedError, DependencyError):
        raise BadPayload("an encrypted PDF; use a copy that is saved without a password") from None
    except PyPdfError as error:
        raise BadPayload(f"not a readable PDF: {error}") from None


def _page_tables(page: "Page") -> Iterator[Rows]:
    if len(page.edges) > MAX_LINES_ON_A_PAGE:
        raise BadPayload(f"a PDF page with more than the limit of {MAX_LINES_ON_A_PAGE:,} lines")
    for table in page.find_tables({"explicit_horizontal_lines": _ends_of_columns(page)}):
        rows = [row for row in _cells(table, page.chars) if any(row)]
        if rows and len(rows[0]) > 1:
            yield rows


def _ends_of_columns(page: "Page") -> list[int]:
    """The heights at which a table's sides start and end. A row at a page break can lack its border there."""
    from pdfplumber.table import merge_edges

    sides = merge_edges(page.vertical_edges, *[_SAME_LINE] * 4)
    ends = Counter(round(side[end]) for side in sides for end in ("top", "bottom"))
    return [height for height in ends if sum(ends[height + shift] for shift in (-1, 0, 1)) > _SIDES_OF_A_BOX]


def _cells(table: "RuledTable", characters: Sequence[Character]) -> Rows:
    """The text of each cell. A long name that runs on over the next cell stays in the cell where it starts."""
    tops, lefts = (sorted({cell[side] for cell in table.cells}) for side in (1, 0))
    left, top, right, bottom = table.bbox
    grid: list[list[list[Character]]] = [[[] for _ in lefts] for _ in tops]
    previous, cell = None, None
    for character in characters:
        if not (previous and _continues(previous, character)):
            x, y = (character["x0"] + character["x1"]) / 2, (character["top"] + character["bottom"]) / 2
            is_inside = left <= x < right and top <= y < bottom
            cell = grid[bisect_right(tops, y) - 1][bisect_right(lefts, x) - 1] if is_inside else None
        if cell is not None:
            cell.append(character)
        previous = character
    return [list(map(_text, row)) for row in grid]


def _continues(previous: Character, character: Character) -> bool:
    tolerance = _LETTER_GAP * character["size"]
    return bool(abs(character["x0"] - previous["x1"]) < tolerance > abs(character["top"] - previous["top"]))


def _text(characters: list[Character]) -> str:
    from pdfplumber.utils.text import extract_text

    text = ""
    for line in extract_text(characters, x_tolerance_ratio=_WORD_GAP).splitlines() if characters else ():
        text = _joined(text, line)
    return text


def _joined(start: str, rest: str) -> str:
    """A line that breaks after a hyphen, as in `15-Jul-`, goes on without a space."""
    is_one_word = start.endswith("-") and not start.endswith(" -")
    return start + rest if is_one_word else f"{start} {rest}".strip()


def _add_rows(tables: list[Rows], rows: Rows) -> None:
    """Rows with as many columns as the last table continue it."""
    if not tables or len(tables[-1][0]) != len(rows[0]):
        tables.append(rows)
        return
    table = tables[-1]
    header_rows = next((count for count, (old, new) in enumerate(zip(table, rows, strict=False)) if old != new), 0)
    rows = rows[header_rows:]
    # The rest of a row that the page break has cut fills few cells, and not the first.
    if not rows[0][0] and table[-1][0] and sum(map(bool, rows[0])) < sum(map(bool, table[-1])) / 2:
        table[-1] = list(map(_joined, table[-1], rows.pop(0)))
    table += rows
