"""Lays out the chart of events over time. The template draws it as SVG."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import count
from typing import NamedTuple

from threatres.store.database import Row

MONTHS_SHOWN, YEARS_SHOWN = 60, 30
# What an event's date is the date of, from the bottom of a bar up.
MEANINGS = {"posting": "Posted", "breach": "Breach", "discovery": "Discovered", "notice": "Notice filed"}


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


def over_time(periods: Sequence[Row], by_year: bool, today: date) -> Chart:
    """A date known only to the year is in no month, where it would swell January."""
    slots: defaultdict[int, Counter[str]] = defaultdict(Counter)
    left_out: Counter[str] = Counter()
    for period in periods:
        year, month = period["year"], period["month"]
        if not year:
            left_out["undated"] += period["events"]
        elif (year, month or 1) > (today.year, today.month):
            left_out["dated in the future"] += period["events"]
        elif not (month or by_year):
            left_out["dated only to a year"] += period["events"]
        else:
            slots[year if by_year else year * 12 + month - 1][period["meaning"]] += period["events"]
    last = max(slots, default=-1)
    # At least twelve bars, so that a young store does not draw one wide block.
    first = max(min(*slots, last - 11), last + 1 - (YEARS_SHOWN if by_year else MONTHS_SHOWN)) if slots else 0
    left_out["earlier"] = sum(events.total() for slot, events in slots.items() if slot < first)
    bars = [(_year if by_year else _month)(slot, slots[slot]) for slot in range(first, last + 1)]
    meanings = {name: words for name, words in MEANINGS.items() if any(bar.events[name] for bar in bars)}
    return Chart(bars, _ticks(max((bar.events.total() for bar in bars), default=1)), meanings, +left_out)


def _year(year: int, events: Counter[str]) -> Bar:
    return Bar(str(year), date(year, 1, 1), date(year, 12, 31), events, "" if year % 5 else str(year))


def _month(slot: int, events: Counter[str]) -> Bar:
    first = date(slot // 12, slot % 12 + 1, 1)
    last = first.replace(day=monthrange(first.year, first.month)[1])
    return Bar(f"{first:%b %Y}", first, last, events, str(first.year) if first.month == 1 else "")


def _ticks(highest: int) -> range:
    step = next(size for power in count() for unit in (1, 2, 5) if (size := unit * 10**power) * 5 >= highest)
    return range(0, highest + step, step)
