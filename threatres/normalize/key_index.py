"""The one index for finding name keys that look alike, without comparing every pair.

Keys are sorted from the front and from the back. One typo leaves at least half of a key as it was, so in one of the two
orders the right spelling is close by.
"""

from bisect import bisect_left
from collections.abc import Collection, Container, Iterator
from functools import cached_property
from itertools import compress, count, islice

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

MIN_TYPO_LENGTH = 7
_MIN_TWO_TYPOS_LENGTH = 16
_ONE_OR_TWO_EDITS = frozenset({1, 2})
# Names start distinctly and end alike, so cutting a key this early often leaves the fewest to compare.
_EARLY_CUT = 4
_LAST_CHARACTER = "\U0010ffff"


class KeyIndex:
    def __init__(self, keys: Collection[str]) -> None:
        self._keys, self._forwards = keys, sorted(keys)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted([key[::-1] for key in self._keys])

    def typos_of(self, key: str) -> list[str]:
        """Every key that is one edit from this one, and most that are two edits from a long one."""
        backwards = key[::-1]
        # Wherever the key is cut, one edit leaves one side as it was.
        cuts = (
            (_starting_with(self._forwards, key[:cut]), _starting_with(self._backwards, backwards[: -cut - 1]))
            for cut in (_EARLY_CUT, len(key) // 2)
        )
        same_start, same_end = min(cuts, key=lambda spans: sum(span.stop - span.start for span in spans))
        found = _within_edits(key, self._forwards[same_start])
        found += [typo[::-1] for typo in _within_edits(backwards, self._backwards[same_end])]
        return sorted(set(found))

    def typo_pairs(self, neighbours: int) -> set[tuple[str, str]]:
        """Sorted pairs of keys that are one edit apart, or two if both are long.

        Each key is compared only with its next `neighbours` in each order. That is much faster than calling
        `typos_of` for every key, and misses a pair that has more keys than that between its two.
        """
        forwards = _close_neighbours(self._forwards, neighbours)
        backwards = ((left[::-1], right[::-1]) for left, right in _close_neighbours(self._backwards, neighbours))
        return {(min(pair), max(pair)) for pair in (*forwards, *backwards)}

    def starting_with(self, start: str, most: int) -> list[str]:
        """The first keys that start with this text, in sorted order."""
        span = _starting_with(self._forwards, start)
        return self._forwards[span.start : min(span.stop, span.start + most)]

    def same_start_pairs(self, most: int) -> Iterator[tuple[str, str]]:
        """Each key with every longer key that starts with it. A key that starts more than `most` is left out."""
        return _extensions(self._forwards, most)

    def same_end_pairs(self, most: int, among: Container[str]) -> Iterator[tuple[str, str]]:
        """As `same_start_pairs`, for the longer keys that end with it, and only `among` some of the keys."""
        backwards = [key for key in self._backwards if key[::-1] in among]
        return ((short[::-1], long[::-1]) for short, long in _extensions(backwards, most))


def _allowed_edits(length: int) -> int:
    return 1 if length < _MIN_TWO_TYPOS_LENGTH else 2


def _starting_with(ordered: list[str], start: str) -> slice:
    return slice(bisect_left(ordered, start), bisect_left(ordered, start + _LAST_CHARACTER))


def _within_edits(key: str, others: list[str]) -> list[str]:
    close = extract(key, others, scorer=OSA.distance, score_cutoff=_allowed_edits(len(key)), limit=None)
    return [other for other, edits, _ in close if edits]


def _close_neighbours(ordered: list[str], neighbours: int) -> Iterator[tuple[str, str]]:
    keys = [key for key in ordered if len(key) >= MIN_TYPO_LENGTH]
    for step in range(1, neighbours + 1):
        later = keys[step:]
        is_close = map(_ONE_OR_TWO_EDITS.__contains__, map(OSA.distance, keys, later))
        for left, right in compress(zip(keys, later, strict=False), is_close):
            if OSA.distance(left, right) <= _allowed_edits(min(len(left), len(right))):
                yield left, right


def _extensions(ordered: list[str], most: int) -> Iterator[tuple[str, str]]:
    starts_the_next = map(str.startswith, islice(ordered, 1, None), ordered)
    for position in compress(count(), starts_the_next):
        key, first = ordered[position], position + 1
        end = bisect_left(ordered, key + _LAST_CHARACTER, first, min(len(ordered), first + most + 1))
        if end - first <= most:
            for longer in ordered[first:end]:
                yield key, longer
