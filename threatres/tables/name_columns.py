"""Chooses the columns that hold organisations' names, by their values as well as their headings."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import TypeVar

from threatres.model.errors import BadPayload
from threatres.normalize.names import GENERIC_WORDS, SMALL_WORDS, split_words
from threatres.normalize.vocabulary import words

Item = TypeVar("Item")
# A sample of one column. All samples of a table are of the same rows.
Cells = Sequence[str]

_SAMPLE_ROWS, _LONGEST_CELL = 300, 200
# A column repeats itself when another has this many times as many different values.
_VARIETY_RATIO = 2
_FEWEST_ROWS = 3
_MOST, _NEARLY_ALL, _FEW = 0.5, 0.9, 0.2
_SHARED_LETTERS = 4
_NUMBER_OR_CODE = re.compile(r"\S*\d\d\S?|[\d\W_]+|\d[\d:./T +-]{7,}Z?|(?=\S*\d{3})[A-Z\d_./#-]+")
_SHORT_CODE = re.compile(r"[A-Z\d_./#-]+|[a-z\d]+(?:[_-][a-z\d]+)+")
_PERSON = re.compile(r"(?:[^\W\d_][\w'’.-]*,? ){1,2}[^\W\d_][\w'’.-]*")
_ORGANISATION_WORDS = GENERIC_WORDS - SMALL_WORDS


class HeadingRank(IntEnum):
    """How surely a heading labels the organisation that a row is about."""

    # Such as `Key supplier` or `Title`, which count only when there is nothing better.
    LAST_RESORT = 1
    # `Name` alone may mean a contact person.
    BARE_NAME = 2
    # `Company` or `Legal entity` may mean the user's own.
    ORGANISATION = 3
    # `Supplier` in a sheet of suppliers, and `Victim` in a table of incidents.
    SUBJECT = 4


class TwoNameColumns(BadPayload):
    """Neither the headings nor the values tell which of two columns holds the names."""


def sample_of(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // _SAMPLE_ROWS + 1]


def share_of(cells: Cells, test: Callable[[str], object]) -> float:
    """The share of the filled cells that pass a test."""
    filled = [text[:_LONGEST_CELL] for cell in cells if (text := cell.strip())]
    return sum(map(bool, map(test, filled))) / len(filled) if filled else 0


def holds_text(cells: Cells) -> bool:
    """False for a column of numbers, codes, dates or answers such as Yes and No."""
    answers = words("answer_words")
    return share_of(cells, lambda cell: not _NUMBER_OR_CODE.fullmatch(cell) and cell.lower() not in answers) >= _MOST


def holds_organisations(cells: Cells) -> bool:
    """Whether enough cells have a word such as `Ltd` or `Logistics`."""
    return share_of(cells, lambda cell: not _ORGANISATION_WORDS.isdisjoint(split_words(cell))) > _FEW


def repeats_itself(cells: Cells, beside: Cells) -> bool:
    """Whether a well-filled column has far fewer different values than another, as the buyer's own firm has."""
    return _filled(cells) > len(cells) * _MOST and _variety(cells) * _VARIETY_RATIO <= _variety(beside)


def name_columns(header: Sequence[str], ranks: Mapping[int, HeadingRank], samples: Mapping[int, Cells]) -> list[int]:
    """The best of the ranked columns, and then any that name the same organisations. Empty if none holds names."""
    found = [column for column in ranks if holds_text(samples[column])]
    found = [column for column in found if ranks[column] > HeadingRank.LAST_RESORT] or found
    found = [
        column
        for column in found
        if not any(_yields_to(samples[column], samples[other], ranks[column]) for other in found if other != column)
    ] or found
    if not found:
        return []
    best, *others = sorted(found, key=lambda column: (-ranks[column], -_filled(samples[column])))
    same = [column for column in others if _name_the_same(samples[best], samples[column])]
    for other in (column for column in others if column not in same):
        is_lesser = ranks[best] > ranks[other] and (
            _holds_people(samples[other])
            or (ranks[best] is HeadingRank.SUBJECT and not repeats_itself(samples[best], samples[other]))
        )
        if not is_lesser:
            raise TwoNameColumns(f"both {header[best]!r} and {header[other]!r} may hold the organisations' names")
    return [best, *same]


def _yields_to(cells: Cells, other: Cells, rank: HeadingRank) -> bool:
    """Whether a column holds the user's own codes or firms, and the other one holds the names."""
    if _holds_codes(cells) and not _holds_codes(other):
        return _name_the_same(cells, other) or not _holds_people(other) or share_of(cells, str.isalpha) < _MOST
    is_one_value = _variety(cells) == 1 and len(cells) >= _FEWEST_ROWS
    is_own_firm = rank is not HeadingRank.SUBJECT and repeats_itself(cells, other)
    return is_own_firm and (is_one_value or not _holds_people(other)) and not _name_the_same(cells, other)


def _name_the_same(cells: Cells, other: Cells) -> bool:
    """Whether two columns give the same organisation in most rows, or each fills the rows that the other leaves."""
    both = [(left, right) for left, right in zip(cells, other, strict=True) if left.strip() and right.strip()]
    return sum(_share_a_word(left, right) or _share_a_word(right, left) for left, right in both) >= len(both) * _MOST


def _share_a_word(cell: str, other: str) -> bool:
    own = [word for word in split_words(cell[:_LONGEST_CELL]) if word not in GENERIC_WORDS]
    return cell == other or (bool(own) and own[0][:_SHARED_LETTERS] in "".join(split_words(other[:_LONGEST_CELL])))


def _holds_codes(cells: Cells) -> bool:
    return share_of(cells, _SHORT_CODE.fullmatch) >= _NEARLY_ALL


def _holds_people(cells: Cells) -> bool:
    return share_of(cells, _PERSON.fullmatch) >= _NEARLY_ALL and not holds_organisations(cells)


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _variety(cells: Cells) -> int:
    return len({cell.strip().lower() for cell in cells} - {""})
