"""What the counts of two records say about whether they describe one incident."""

from functools import lru_cache

_LARGEST_COMMON_COUNT, _DISTINCTIVE_DIGITS = 100, 3
# Sources write 501 for "500 or more", and the largest 32-bit number for a count that does not fit.
_STAND_IN_COUNTS = (501, 2**31 - 1)
# Few incidents are large, so large counts say much even when they only roughly agree. Each pair is a least count, and
# the least ratio of the smaller count to the larger that goes with it.
_SIMILAR_COUNTS = ((10_000, 0.98), (100_000, 0.9), (1_000_000, 0.85), (10_000_000, 0.7))
# Many estimates below this are the same round number.
_LEAST_ROUND_COUNT = 100_000
# Two directories that count one dump differ by a row or two, or by about one row in this many.
_SMALLEST_DUMP, _STRAY_ROWS, _ROWS_PER_STRAY_ROW = 500, 2, 2000


@lru_cache(maxsize=1 << 16)
def is_distinctive(count: int | None) -> bool:
    """Whether two reports are unlikely to share this count by chance."""
    if not count or count <= _LARGEST_COMMON_COUNT or count in _STAND_IN_COUNTS:
        return False
    return significant_digits(count) >= _DISTINCTIVE_DIGITS


def are_similar_counts(left: int | None, right: int | None) -> bool:
    """Whether both counts are large, and close enough to be two estimates of one number."""
    if not (left and right) or left in _STAND_IN_COUNTS:
        return False
    smaller, larger = (left, right) if left < right else (right, left)
    if smaller < _SIMILAR_COUNTS[0][0] or (smaller == larger < _LEAST_ROUND_COUNT and significant_digits(smaller) == 1):
        return False
    return any(smaller >= least and smaller >= ratio * larger for least, ratio in _SIMILAR_COUNTS)


def significant_digits(count: int) -> int:
    return len(str(count).rstrip("0"))


def are_one_dump(smaller: int, larger: int) -> bool:
    """Whether two directories' counts differ only by the few rows that each reads differently."""
    is_close = larger - smaller <= max(_STRAY_ROWS, larger // _ROWS_PER_STRAY_ROW)
    return is_close and smaller >= _SMALLEST_DUMP and is_distinctive(smaller)
