"""Dates as intervals of days, so that a year or a month can be compared with a day."""

from calendar import monthrange
from datetime import date
from functools import lru_cache

from threatres.model.values import Value

# The lengths of ISO text for a year, a month and a day. Longer text has a time of day.
YEAR_LENGTH, MONTH_LENGTH, DAY_LENGTH = len("2021"), len("2021-03"), len("2021-03-04")
_LENGTHS = {"year": YEAR_LENGTH, "month": MONTH_LENGTH}
_FIRST_YEAR = 1980


class Interval(Value, frozen=True, order=True):
    """First and last day, as ordinals."""

    first: int
    last: int
    # year, month, day or second
    precision: str


def at_precision(day: date | None, precision: str | None) -> str:
    """ISO text that is no more exact than the precision: `2022`, `2022-07` or `2022-07-14`. Empty for no date."""
    return day.isoformat()[: _LENGTHS.get(precision or "")] if day else ""


def gap(left: Interval, right: Interval) -> int:
    """The fewest days that can lie between two dates."""
    if left.first > right.last:
        return left.first - right.last
    return right.first - left.last if right.first > left.last else 0


def interval(iso: str) -> Interval | None:
    """The days that ISO text can mean; None when it is empty, impossible or a stand-in such as 1970-01-01."""
    return _interval(iso[:DAY_LENGTH], len(iso) > DAY_LENGTH) if iso else None


def interval_from(first_day: str, precision: str) -> Interval | None:
    """The interval that starts on an ISO day, as the store keeps one."""
    length = {"year": YEAR_LENGTH, "month": MONTH_LENGTH}.get(precision, DAY_LENGTH)
    return _interval(first_day[:length], precision == "second")


@lru_cache(maxsize=1 << 16)
def _interval(day: str, timed: bool) -> Interval | None:
    try:
        year = int(day[:YEAR_LENGTH])
        if year < _FIRST_YEAR:
            return None
        if len(day) == YEAR_LENGTH:
            return Interval(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal(), "year")
        if len(day) == MONTH_LENGTH:
            month = int(day[YEAR_LENGTH + 1 :])
            first = date(year, month, 1).toordinal()
            return Interval(first, first + monthrange(year, month)[1] - 1, "month")
        first = date.fromisoformat(day).toordinal()
    except ValueError:
        return None
    return Interval(first, first, "second" if timed else "day")
