"""Finds the header among the first rows of a sheet."""

import re
from collections.abc import Collection, Sequence

SEARCH_ROWS = 30
_NOT_IN_KEY = re.compile(r"[\W_]")
# A number, date, address or domain: something that no one calls a column.
_DATA = re.compile(r"[-+$€£]?\d[\d\s,.:/TZ+-]*|\S+://\S+|\S+@\S+\.\S+|[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,3}(/\S*)?")


def header_key(text: str) -> str:
    """A column name without case, spacing or punctuation."""
    return _NOT_IN_KEY.sub("", text.casefold())


def known_names(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted header keys a row holds."""
    return len({key for cell in row if len(cell) < 200 and (key := header_key(cell)) in wanted})


def is_data(cell: str) -> bool:
    return len(cell) < 200 and bool(_DATA.fullmatch(cell.strip()))


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, bool]:
    """The row at which the table starts, and whether that row is a header. In doubt, no row is left out."""
    top = rows[:SEARCH_ROWS]
    filled = [sum(1 for cell in row if cell.strip()) for row in top]
    known = [known_names(row, wanted) for row in top]
    best = max(range(len(top)), key=lambda at: (known[at], filled[at]))
    if known[best] > 1:
        return best, True
    labels = [not any(map(is_data, row)) for row in top]
    start = next(at for at, row in enumerate(top) if not _is_title(row, filled[at], max(filled)))
    # One known name can be a word in the title, or a value in a file that has no header.
    if known[start] and labels[start]:
        return start, True
    if known[best] and labels[best] and sum(known) == 1:
        is_above_data = best < start and not labels[start]
        if is_above_data or (best > start and (filled[best] > filled[start] or max(filled) == 1)):
            return best, True
    # A lone column under no known name is a plain list.
    if labels[start] and filled[start] > 1:
        return start, True
    # A header that leaves most of its columns unnamed.
    if start and labels[start - 1] and filled[start - 1] > 1:
        return start - 1, True
    return 0, False


def _is_title(row: Sequence[str], filled: int, width: int) -> bool:
    """A title fills far fewer cells than the table does, or is a note such as `Exported:, 2024-03-01`."""
    return filled <= width / 2 or (filled == 2 < width and (row[0].rstrip().endswith(":") or any(map(is_data, row))))
