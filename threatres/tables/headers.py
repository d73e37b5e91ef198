"""Finds the header among the first rows of a sheet."""

import re
from collections.abc import Collection, Sequence

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import spellings

SEARCH_ROWS = 30
_MAX_HEADING_LENGTH = 200
_NOTE_CELLS = 2
_HEADING_WORD = re.compile(r"[^\W\d_]+|#")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IN_BRACKETS = re.compile(r"\([^()]*\)")
_NOT_IN_KEY = re.compile(r"[\W_]")
# A number, date, address or domain: none of these is ever a column name.
_DATA = re.compile(r"[-+$€£]?\d[\d\s,.:/TZ+-]*|\S+://\S+|\S+@\S+\.\S+|[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,3}(/\S*)?")


def header_key(text: str) -> str:
    """A column name without case, spacing or punctuation."""
    return _NOT_IN_KEY.sub("", text.casefold())


def heading_roles(heading: str, vocabulary: str) -> set[str]:
    """What a heading's words say of its column, by a file of `role: word, word` lines. Any other word is `unknown`."""
    known, heading = spellings(vocabulary), heading[:_MAX_HEADING_LENGTH]
    words = _HEADING_WORD.findall(fold(_CAMEL_CASE.sub(" ", _IN_BRACKETS.sub("", heading) or heading)))
    whole = known.get("".join(words))
    return {whole} if whole else {known.get(word, "unknown") for word in words} - {"filler"}


def known_names(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted header keys a row holds."""
    return len({key for cell in row if len(cell) < _MAX_HEADING_LENGTH and (key := header_key(cell)) in wanted})


def is_data(cell: str) -> bool:
    return len(cell) < _MAX_HEADING_LENGTH and bool(_DATA.fullmatch(cell.strip()))


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, bool]:
    """The row at which the table starts, and whether that row is a header. In doubt, no row is left out."""
    top = rows[:SEARCH_ROWS]
    filled = [sum(1 for cell in row if cell.strip()) for row in top]
    known = [known_names(row, wanted) for row in top]
    likeliest = max(range(len(top)), key=lambda position: (known[position], filled[position]))
    if known[likeliest] > 1:
        return likeliest, True
    may_be_header = [not any(map(is_data, row)) for row in top]
    start = next(position for position, row in enumerate(top) if not _is_title(row, filled[position], max(filled)))
    # One known name can be a word in the title, or a value in a file that has no header.
    if known[start] and may_be_header[start]:
        return start, True
    if known[likeliest] and may_be_header[likeliest] and sum(known) == 1:
        is_above_data = likeliest < start and not may_be_header[start]
        if is_above_data or (likeliest > start and (filled[likeliest] > filled[start] or max(filled) == 1)):
            return likeliest, True
    # A lone column under no known name is a plain list.
    if may_be_header[start] and filled[start] > 1:
        return start, True
    # A header that leaves most of its columns unnamed.
    if start and may_be_header[start - 1] and filled[start - 1] > 1:
        return start - 1, True
    return 0, False


def _is_title(row: Sequence[str], filled: int, width: int) -> bool:
    """A title fills far fewer cells than the table does, or is a note such as `Exported:, 2024-03-01`."""
    return filled <= width / 2 or (
        filled == _NOTE_CELLS < width and (row[0].rstrip().endswith(":") or any(map(is_data, row)))
    )
