"""Finds the rows of a table that are totals, page numbers or other footers, and name no one."""

import re
from collections.abc import Sequence
from itertools import compress, count
from operator import itemgetter

from threatres.normalize.vocabulary import any_pattern

_FOOTER = re.compile(rf"\W{{0,4}}(?:{any_pattern('footer_patterns')})\W{{0,4}}$", re.IGNORECASE)
_AMOUNT = re.compile(r"\(?[-+]?(?:[$€£¥]|[A-Z]{3})? ?[\d,.' \xa0]* ?(?:[$€£¥%kKmM]|[A-Z]{3})?\)?")
# Footers are this close to the end of a table.
_LAST_ROWS = 4


def footer_rows(rows: Sequence[Sequence[str]], name_column: int) -> list[int]:
    """The positions of the rows that have a footer's words in the column of names, and only amounts beside them."""
    worded = compress(count(), map(_FOOTER.match, map(itemgetter(name_column), rows)))
    return [
        position for position in worded if _text_cells(rows[position]) == 1 and _stands_out(rows, position, name_column)
    ]


def _stands_out(rows: Sequence[Sequence[str]], position: int, name_column: int) -> bool:
    """One word such as `Total` is also a company's name. It is a footer only at an end, or among fuller rows."""
    if not rows[position][name_column].strip().isalpha() or (position and _text_cells(rows[position - 1]) > 1):
        return True
    later = (row[name_column].strip() for row in rows[position + 1 : position + _LAST_ROWS])
    return position > 0 and all(not name or _FOOTER.match(name) for name in later)


def _text_cells(row: Sequence[str]) -> int:
    return sum(not _AMOUNT.fullmatch(cell.strip()) for cell in row)
