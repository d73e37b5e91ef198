"""Reads delimited text as rows, finding its separator. A plain list has none, even if its names hold commas."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from threading import Lock
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.normalize.vocabulary import words
from threatres.tables.headers import SEARCH_ROWS, header_key, known_names
from threatres.tables.unpack import MAX_VALUES

MAX_ROWS = 5_000_000
MAX_LINE_LENGTH = 10_000_000
_SEPARATORS = "\t;|,^"
# Excel's hint, on the first line.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n?|\n)', re.IGNORECASE)
_SAMPLE_LENGTH, _SAMPLE_ROWS = 200_000, 200
# A short last line means truncation only when the rows before it are all whole, and the table is wide or long.
_LAST_ROWS_COMPARED = 50
_FEWEST_ROWS, _WIDEST_TYPED_LIST, _LONGEST_TYPED_LIST = 3, 2, 10
_RECENT_CELLS = 20_000
_FIELD_LIMIT_LOCK = Lock()


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    """Raise the csv module's limit on a cell, and then put it back, since the whole process shares it.

    The table reader has its own limit, which refuses one row instead of the whole file.
    """
    with _FIELD_LIMIT_LOCK:
        previous = csv.field_size_limit(MAX_LINE_LENGTH)
        try:
            yield
        finally:
            csv.field_size_limit(previous)


class Delimited(NamedTuple):
    rows: list[list[str]]
    separator: str
    # How many lines of the file come before the first row.
    skipped_lines: int

    def line_of(self, row: Sequence[str]) -> int | None:
        """The line of the file on which the first row with these cells starts. Empty cells may have been added."""
        line = self.skipped_lines + 1
        for cells in self.rows:
            if cells == row[: len(cells)] and not any(row[len(cells) :]):
                return line
            line += 1 + sum(map(line_ends, cells))
        return None


def line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


@_long_cells_allowed()
def read_delimited(text: str, wanted: Collection[str], skipped_lines: int = 0) -> Delimited:
    """`wanted` are the keys of expected column names, which help to find the separator.

    `skipped_lines` is how many lines of the file come before the text.
    """
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise BadPayload(f"more than the limit of {MAX_ROWS:,} rows")
    if declared := _DECLARED.match(text):
        text, skipped_lines = text[declared.end() :], skipped_lines + 1
    samples = {separator: _sample(text, separator) for separator in (declared[1] if declared else _SEPARATORS)}
    separator = max(samples, key=lambda candidate: _separator_score(samples[candidate], wanted))
    if text.count(separator) > MAX_VALUES:
        raise BadPayload(f"more than the limit of {MAX_VALUES:,} cells")
    if not declared and _is_plain_list(samples[separator], wanted):
        names = [[",".join(row).strip(", ")] if is_row(row) else [] for row in _rows(text, ",", padded=False)]
        return Delimited(names, ",", skipped_lines)
    later_cells = [cell for row in samples[separator] for cell in row[1:] if cell]
    rows = _rows(text, separator, padded=sum(cell[0] == " " for cell in later_cells) > len(later_cells) / 2)
    if not text.endswith(("\n", "\r")):
        _refuse_cut_row(rows)
    return Delimited(rows, separator, skipped_lines)


def is_row(cells: list[str]) -> bool:
    """False for a line that is empty or has only spaces."""
    return len(cells) > 1 or (bool(cells) and not cells[0].isspace())


def _sample(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text[:_SAMPLE_LENGTH], newline=""), delimiter=separator)
    return list(islice(filter(None, rows), _SAMPLE_ROWS))


def _separator_score(rows: list[list[str]], wanted: Collection[str]) -> tuple[int, float, int]:
    """Higher is better: the known column names, the share of rows that have the usual width, and that width."""
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0, 0, 0
    width, count = Counter(map(len, split)).most_common(1)[0]
    return max(known_names(row, wanted) for row in split[:SEARCH_ROWS]), round(count / len(rows), 1), width


def _is_plain_list(rows: list[list[str]], wanted: Collection[str]) -> bool:
    split = [row for row in rows if len(row) > 1]
    forms, few_are_split = words("legal_forms"), len(split) < len(rows) / 2
    has_form = any(row[-1].startswith(" ") and header_key(row[-1]) in forms for row in split)
    for row in split[:SEARCH_ROWS]:
        # Among names such as `Acme, Inc.`, a lone `Company` after a comma is not a column name.
        known = known_names(row, wanted)
        if known > 1 or (known and not few_are_split and (not has_form or known_names(row[:1], wanted))):
            return False
    has_space_after_commas = all(cell.startswith(" ") for row in split for cell in row[1:])
    return few_are_split or (has_space_after_commas and (has_form or len(set(map(len, rows))) > 1))


def _rows(text: str, separator: str, padded: bool) -> list[list[str]]:
    """A stray quote within a line is text. One that would swallow the following lines is refused."""
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="").readlines()
    if max(map(len, lines), default=0) > MAX_LINE_LENGTH:
        raise BadPayload(f"a line longer than the limit of {MAX_LINE_LENGTH:,} characters")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    rows: list[list[str]] = []
    lines_read = 0
    # Most cells of a large table repeat, so equal cells of nearby rows share one text.
    recent: dict[str, str] = {}
    while True:
        try:
            for row in reader:
                if len(recent) > _RECENT_CELLS:
                    recent.clear()
                row[:] = map(recent.setdefault, row, row)
                rows.append(row)
                lines_read = reader.line_num
            return rows
        except csv.Error as error:
            if reader.line_num > lines_read + 1 or "end of data" in str(error):
                raise BadPayload(
                    f"damaged or truncated CSV: a quote on line {lines_read + 1} is never closed"
                ) from None
            rows += csv.reader([lines[lines_read]], delimiter=separator, skipinitialspace=padded)
            lines_read += 1


def _refuse_cut_row(rows: list[list[str]]) -> None:
    """A short, typed list may leave out its last cells. An export, whose other rows are all whole, does not."""
    widths = {len(row) for row in rows[-_LAST_ROWS_COMPARED:-1] if len(row) > 1}
    if len(widths) != 1 or len(rows) < _FEWEST_ROWS:
        return
    (width,) = widths
    if len(rows[-1]) < width and (width > _WIDEST_TYPED_LIST or len(rows) > _LONGEST_TYPED_LIST):
        raise BadPayload(f"truncated CSV: the last line has no line end, and {len(rows[-1])} of {width} cells")
