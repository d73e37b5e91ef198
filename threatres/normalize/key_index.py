"""The one index for finding name keys that look alike, without comparing every pair.

A key is filed under its start and under its end, each with the other half of the key deleted. A typo spoils only one
half, so the right spelling is filed under the other. Whether two keys are compared depends on those two alone.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

MIN_TYPO_LENGTH = 7
_MIN_TWO_TYPOS_LENGTH = 16
# Halves have only these lengths, so that keys of slightly different lengths mostly need just one pair of halves.
_HALF_LENGTHS = (3, 4, 5, 6, 7, 9, 11, 14, 18)
# A half that more keys share says too little. This limit also keeps the cost near linear.
_MOST_KEYS_WITH_HALF = 500
# Every key of the first length or more has only the longest halves.
_ANY_LENGTH, _ENDLESS = 3 * max(_HALF_LENGTHS), 10**9
# Up to this many keys, comparing each pair is faster than one search for each key.
_FEW_KEYS = 12
_LAST_CHARACTER = "\U0010ffff"

_KeysByHalf = dict[str, list[str]]


class Half(NamedTuple):
    text: str
    is_start: bool

    def key_lengths(self) -> range:
        """The lengths of the keys that are filed under a half of this length."""
        return _key_lengths(len(self.text))


class KeyIndex:
    """`crowded` has the halves that are crowded in a larger set, of which these keys are a part."""

    def __init__(self, keys: Collection[str], crowded: Set[Half] = frozenset()) -> None:
        self.keys, self._crowded = keys, crowded

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.keys)

    def _by_half(self, is_start: bool) -> _KeysByHalf:
        by_half: _KeysByHalf = defaultdict(list)
        for key in self.keys:
            for length in _half_lengths(len(key)):
                by_half[key[:length] if is_start else key[-length:]].append(key)
        for half in self._crowded:
            if half.is_start == is_start:
                by_half.pop(half.text, None)
        return by_half

    @cached_property
    def _by_start_and_end(self) -> tuple[_KeysByHalf, _KeysByHalf]:
        return self._by_half(True), self._by_half(False)

    @cached_property
    def _shared_halves(self) -> list[tuple[str, bool, list[str]]]:
        """Each half that several keys have, and those keys. Most halves have one, and are not kept."""
        return [
            (text, is_start, block)
            for is_start in (True, False)
            for text, block in self._by_half(is_start).items()
            if len(block) > 1
        ]

    def crowded_halves(self) -> set[Half]:
        return {Half(text, is_start) for text, is_start, block in self._shared_halves if is_crowded(block)}

    def typos_of(self, key: str) -> list[str]:
        """The keys that are one edit from this one, or two in one half if both are long. Crowded halves count too."""
        by_start, by_end = self._by_start_and_end
        blocks = ((by_start if half.is_start else by_end).get(half.text) for half in halves_of(key))
        return sorted({typo for block in blocks if block for typo in typos_among(key, block)})

    def typo_pairs(self) -> set[tuple[str, str]]:
        """Every key with each of its `typos_of`, as sorted pairs, except those that share only a crowded half."""
        return {(min(pair), max(pair)) for _, _, block in self._shared_halves for pair in _typo_pairs(block)}

    def starting_with(self, start: str, most: int) -> list[str]:
        """The first keys that start with this text, in sorted order."""
        first, end = bisect_left(self._sorted, start), bisect_left(self._sorted, start + _LAST_CHARACTER)
        return self._sorted[first : min(end, first + most)]


def halves_of(key: str) -> list[Half]:
    lengths = _half_lengths(len(key))
    return [half for length in lengths for half in (Half(key[:length], True), Half(key[-length:], False))]


def is_crowded(block: Collection[str]) -> bool:
    """Whether too many keys share one half for them to be compared."""
    return len(block) > _MOST_KEYS_WITH_HALF


def _allowed_edits(length: int) -> int:
    return 1 if length < _MIN_TWO_TYPOS_LENGTH else 2


@cache
def _half_lengths(length: int) -> tuple[int, ...]:
    """The lengths of the halves of a key this long, and of the shorter keys that it may be a typo of.

    A letter is left between the two halves, so that swapping two letters cannot spoil both.
    """
    shortest = max(MIN_TYPO_LENGTH - 1, length - _allowed_edits(length - 2))
    lengths = range(shortest, length + 1)
    return tuple({max(half for half in _HALF_LENGTHS if 2 * half < max(other, MIN_TYPO_LENGTH)) for other in lengths})


@cache
def _key_lengths(half_length: int) -> range:
    lengths = [length for length in range(_ANY_LENGTH) if half_length in _half_lengths(length)]
    return range(lengths[0], _ENDLESS if half_length == max(_HALF_LENGTHS) else lengths[-1] + 1)


def _is_typo(key: str, other: str, edits: int) -> bool:
    return (
        edits > 0
        and max(len(key), len(other)) >= MIN_TYPO_LENGTH
        and edits <= _allowed_edits(min(len(key), len(other)))
    )


def typos_among(key: str, others: list[str]) -> list[str]:
    close = extract(key, others, scorer=OSA.distance, score_cutoff=_allowed_edits(len(key)), limit=None)
    return [other for other, edits, _ in close if _is_typo(key, other, edits)] if close else []


def _typo_pairs(block: list[str]) -> Iterator[tuple[str, str]]:
    if len(block) <= _FEW_KEYS:
        most_edits = _allowed_edits(_MIN_TWO_TYPOS_LENGTH)
        for key, other in combinations(block, 2):
            if (edits := OSA.distance(key, other)) <= most_edits and _is_typo(key, other, edits):
                yield key, other
    elif not is_crowded(block):
        for position in range(1, len(block)):
            for other in typos_among(block[position], block[:position]):
                yield block[position], other
