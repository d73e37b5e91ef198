"""Lays out charts of incidents over time. `chart.html` draws them as SVG."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import count
from typing import NamedTuple

from threatres.collect.model import SourceCoverage
from threatres.incidents.counts.model import CountRow, period_days
from threatres.incidents.model.counts import PeriodCount

MONTHS_SHOWN, YEARS_SHOWN = 60, 30
_FEWEST_BARS = 12
_MOST_TICKS, _MOST_LABELS = 5, 6
_NARROWEST_PERCENT = 0.5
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
    # The search that finds its incidents.
    path: str | None


class CoverageRow(NamedTuple):
    source: str
    coverage: SourceCoverage
    # Percentages of the chart's width.
    start: float
    width: float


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
    bars = [
        _bar(f"{slot:04}" if by_year else f"{slot // 12:04}-{slot % 12 + 1:02}", slots[slot])
        for slot in range(first, last + 1)
    ]
    meanings = {name: words for name, words in MEANINGS.items() if any(bar.events[name] for bar in bars)}
    return Chart(bars, _ticks(bars), meanings, +left_out)


def of_periods(rows: Mapping[str, CountRow], search_for: Callable[[CountRow], str | None]) -> Chart:
    """The latest periods of a count, given by name in order of time. A period without a row gets an empty bar."""
    if not rows:
        return Chart([], _ticks([]), {}, Counter())
    first, last = min(rows), max(rows)
    parts = [f"-Q{part}" for part in range(1, 5)] if "Q" in last else [f"-{part:02}" for part in range(1, 13)]
    years = range(int(first[:4]), int(last[:4]) + 1)
    periods = [f"{year:04}{part}" for year in years for part in (parts if "-" in last else [""])]
    shown = [period for period in periods if first <= period <= last][-(MONTHS_SHOWN if "-" in last else YEARS_SHOWN) :]
    bars = [
        _bar(period, Counter(counted=row.incidents))._replace(path=search_for(row))
        if (row := rows.get(period))
        else _bar(period, Counter())._replace(path=None)
        for period in shown
    ]
    if len(bars) <= _MOST_LABELS:
        bars = [bar._replace(axis_label=bar.label) for bar in bars]
    return Chart(bars, _ticks(bars), {}, Counter())


def coverage_rows(chart: Chart, by_source: Mapping[str, SourceCoverage]) -> list[CoverageRow]:
    """The sources that have records in the chart's time, with those that last longest first."""
    if not chart.bars:
        return []
    first, last = chart.bars[0].first, chart.bars[-1].last

    def percent(day: date) -> float:
        return round(100 * (min(max(day, first), last) - first) / (last - first), 2)

    rows = []
    for source, coverage in by_source.items():
        if coverage.first_record and coverage.newest_record and coverage.newest_record.date() >= first:
            start, end = percent(coverage.first_record.date()), percent(coverage.newest_record.date())
            rows.append(CoverageRow(source, coverage, start, max(round(end - start, 2), _NARROWEST_PERCENT)))
    return sorted(rows, key=lambda row: (-row.start - row.width, row.source))


def _bar(period: str, events: Counter[str]) -> Bar:
    first, last = period_days(period)
    is_year, is_month = "-" not in period, first.month == last.month
    has_label = first.year % _YEARS_BETWEEN_LABELS == 0 if is_year else first.month == 1
    label = f"{first:%b %Y}" if is_month else period.replace("-", " ")
    return Bar(label, first, last, events, str(first.year) if has_label else "", f"/search?since={first}&until={last}")


def _ticks(bars: Sequence[Bar]) -> range:
    highest = max([1, *(bar.events.total() for bar in bars)])
    step = next(size for power in count() for unit in (1, 2, 5) if (size := unit * 10**power) * _MOST_TICKS >= highest)
    return range(0, highest + step, step)
