"""Splits the mentions of one vendor into its separate breaches, by their dates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from threatres.incidents.vendors.model.mentions import DatedEvent, PlacedMention

# Customers date one breach from its start, its end or its discovery, and go on filing for months.
SAME_BREACH = timedelta(days=120)
_SAME_NEWS = timedelta(days=60)


@dataclass
class Period:
    """The mentions of one breach. It runs from the first day that they give to the last on which one became known."""

    mentions: list[PlacedMention]
    first: date
    last: date

    @property
    def breach_days(self) -> set[date]:
        return {placed.event.breach_day for placed in self.mentions if placed.event.breach_day}


def split_into_periods(mentions: Sequence[PlacedMention]) -> list[Period]:
    """Breach days are compared with breach days. A mention without one joins the latest period that was still open."""
    periods: list[Period] = []
    previous = None
    for day, placed in _sorted_by_day((placed.event.breach_day, placed) for placed in mentions):
        if not previous or (day - previous > SAME_BREACH and not _is_same_news(placed, periods[-1])):
            periods.append(Period([], day, day))
        periods[-1].mentions.append(placed)
        periods[-1].last, previous = max(periods[-1].last, placed.event.known_day or day), day
    without_breach_day = [placed for placed in mentions if not placed.event.breach_day]
    for day, placed in _sorted_by_day((placed.event.known_day, placed) for placed in without_breach_day):
        still_open = (period for period in periods if period.first <= day and day - period.last <= SAME_BREACH)
        if not (period := max(still_open, key=lambda period: period.first, default=None)):
            periods.append(period := Period([], day, day))
        period.mentions.append(placed)
        period.last = max(period.last, day)
    undated = [placed for placed in without_breach_day if not placed.event.known_day]
    return periods + [Period([placed], date.min, date.min) for placed in undated]


def _is_same_news(placed: PlacedMention, period: Period) -> bool:
    """A long breach is dated from either end, but its customers learn of it together."""
    known = [other.event.known_day for other in period.mentions if other.event.known_day]
    return bool(known and placed.event.known_day and abs(placed.event.known_day - min(known)) <= _SAME_NEWS)


def _sorted_by_day(dated: Iterable[tuple[date | None, PlacedMention]]) -> list[tuple[date, PlacedMention]]:
    return sorted(((day, placed) for day, placed in dated if day), key=lambda pair: (pair[0], pair[1].record_id))


def are_close(events: Iterable[DatedEvent], others: Iterable[DatedEvent]) -> bool:
    """Whether any day of the first events is near any day of the others."""
    other_days = set(_days(others))
    return any(abs(day - other) <= SAME_BREACH for day in set(_days(events)) for other in other_days)


def _days(events: Iterable[DatedEvent]) -> Iterator[date]:
    return (day for event in events for day in (event.breach_day, event.known_day) if day)
