"""Lays out the chart of events over time. The template draws it as SVG."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import count
from typing import NamedTuple

from threatres.incidents.model.counts import PeriodCount

MONTHS_SHOWN, YEARS_SHOWN = 60, 30
_FEWEST_BARS = 12
_MOST_TICKS = 5
_YEARS_BETWEEN_LABELS = 5
# The meanings that an event's date can have, from the bottom of a bar up.
MEANINGS = {
    "posting": "Posted",
    "breach": "Breach",
    "discovery": "Discovered",
    "notice": "Notice filed",
    "upper_bound": "Listed late",
}


class Bar(NamedTuple):
    label: str
    first: date
    last: date
    # Events by the meaning of their date.
    events: Counter[str]
    axis_label: str


class Chart(NamedTuple):
    bars: list[Bar]
    ticks: range
    meanings: dict[str, str]
    # Events that are in no bar, by the reason.
    left_out: Counter[str]


def over_time(periods: Sequence[PeriodCount], by_year: bool, today: date) -> Chart:
    """An event that is dated only to a year is left out of the months, so that it does not inflate January."""
    slots: defaultdict[int, Counter[str]] = defaultdict(Counter)
    left_out: Counter[str] = Counter()
    for period in periods:
        year, month = period.year, period.month
        if not year:
            left_out["undated"] += period.events
        elif (year, month or 1) > (today.year, today.month):
            left_out["dated in the future"] += period.events
        elif not (month or by_year):
            left_out["dated only to a year"] += period.events
        else:
            slots[year if by_year else year * 12 + (month or 1) - 1][period.meaning or ""] += period.events
    last = max(slots, default=-1)
    # A minimum number of bars stops a new store from showing one wide block.
    first = (
        max(min(*slots, last + 1 - _FEWEST_BARS), last + 1 - (YEARS_SHOWN if by_year else MONTHS_SHOWN)) if slots else 0
    )
    left_out["earlier"] = sum(events.total() for slot, events in slots.items() if slot < first)
    bars = [(_year_bar if by_year else _month_bar)(slot, slots[slot]) for slot in range(first, last + 1)]
    meanings = {name: words for name, words in MEANINGS.items() if any(bar.events[name] for bar in bars)}
    return Chart(bars, _ticks(max((bar.events.total() for bar in bars), default=1)), meanings, +left_out)


def _year_bar(year: int, events: Counter[str]) -> Bar:
    return Bar(
        str(year), date(year, 1, 1), date(year, 12, 31), events, "" if year % _YEARS_BETWEEN_LABELS else str(year)
    )


def _month_bar(slot: int, events: Counter[str]) -> Bar:
    first = date(slot // 12, slot % 12 + 1, 1)
    last = first.replace(day=monthrange(first.year, first.month)[1])
    return Bar(f"{first:%b %Y}", first, last, events, str(first.year) if first.month == 1 else "")


def _ticks(highest: int) -> range:
    step = next(size for power in count() for unit in (1, 2, 5) if (size := unit * 10**power) * _MOST_TICKS >= highest)
    return range(0, highest + step, step)
