"""Finds the rows of a table that are totals, page numbers or other footers, and name no one."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count

from threatres.normalize.vocabulary import any_pattern

_FOOTER = re.compile(rf"\W{{0,4}}(?:{any_pattern('footer_patterns')})\W{{0,4}}$", re.IGNORECASE)
_AMOUNT = re.compile(r"\(?[-+]?(?:[$€£¥]|[A-Z]{3})? ?[\d,.' \xa0]* ?(?:[$€£¥%kKmM]|[A-Z]{3})?\)?")
# Footers are this close to the end of a table.
_LAST_ROWS = 4


def footer_rows(names: Sequence[str], row_at: Callable[[int], Sequence[str]]) -> list[int]:
    """The positions of the rows that have a footer's words in the column of `names`, and only amounts beside them."""

    def stands_out(position: int) -> bool:
        """One word such as `Total` is also a company's name. It is a footer only at the end, or among fuller rows."""
        if not names[position].strip().isalpha() or (position and _text_cells(row_at(position - 1)) > 1):
            return True
        later = names[position + 1 : position + _LAST_ROWS]
        return position > 0 and all(not name.strip() or _FOOTER.match(name) for name in later)

    worded = compress(count(), map(_FOOTER.match, names))
    return [position for position in worded if _text_cells(row_at(position)) == 1 and stands_out(position)]


def _text_cells(row: Sequence[str]) -> int:
    return sum(not _AMOUNT.fullmatch(cell.strip()) for cell in row)
