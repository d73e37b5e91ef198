"""Chooses an incident's date: when the breach began if a record says so, and otherwise when it was first reported."""

from collections.abc import Iterable, Sequence
from datetime import date
from operator import attrgetter

from threatres.incidents.fields import UPPER_BOUND
from threatres.incidents.rules.confidence import Mirrors
from threatres.incidents.summaries.votes import RatedRecord, reliable, support
from threatres.model.values import Value
from threatres.normalize.intervals import Interval, gap, interval

_AGREEING_DAYS = 7
_YEAR = 366
# A date this long before its own report needs a second source. It is usually a stand-in, such as 2001-01-01.
_IMPLAUSIBLE_AGE = 12 * _YEAR
_RECORD = attrgetter("record")


class StatedDate(Value, frozen=True):
    days: Interval
    meaning: str
    record: RatedRecord
    # The name under which it is a best known value. Empty for a claim's own date, which its source calls `occurred`.
    field: str = "reported"


class ChosenDates(Value, frozen=True):
    """`shown` is one of the other three."""

    shown: StatedDate | None
    occurred: StatedDate | None
    discovered: StatedDate | None
    reported: StatedDate | None


def choose_dates(records: Sequence[RatedRecord], mirrors: Mirrors, last_day: int) -> ChosenDates:
    """Dates after the ordinal `last_day` are typing errors."""
    breaches: list[StatedDate] = []
    discoveries: list[StatedDate] = []
    reports: list[StatedDate] = []
    for record in records:
        report, breach = record.report, record.normalized.breach
        if (stated := _report_date(record)) and stated.days.first <= last_day:
            reports.append(stated)
        # The attack date in a leak-site index is the time of the post or of the crawl.
        if report.kind == "claim":
            continue
        latest = min(last_day, stated.days.last + 1) if stated else last_day
        if breach and record.normalized.date_meaning == "breach" and breach.first <= latest:
            breaches.append(StatedDate(breach, "breach", record, "occurred"))
        if report.discovered and (days := interval(report.discovered)) and days.first <= latest:
            discoveries.append(StatedDate(days, "discovery", record, "discovered"))
    reported = _first_report(reports)
    occurred = _best_supported(breaches, reported, mirrors) if breaches else None
    discovered = _best_supported(discoveries, reported, mirrors) if discoveries else None
    shown = occurred or discovered or reported
    if shown and shown.days.precision == "year":
        # A day within that year says more than the year does.
        shown = min(filter(None, (shown, discovered, reported)), key=lambda stated: stated.days.last)
    return ChosenDates(shown, occurred, discovered, reported)


def days_to_filing(records: Sequence[RatedRecord]) -> int | None:
    """From the first claim to the first filing, among those that give an exact day."""
    claimed = _first_day(record.normalized.date for record in records if record.report.kind == "claim")
    filed = _first_day(record.normalized.reported for record in records if record.report.kind == "notice")
    return filed - claimed if claimed and filed else None


def _first_day(dates: Iterable[Interval | None]) -> int | None:
    return min((days.first for days in dates if days and days.first == days.last), default=None)


def _report_date(record: RatedRecord) -> StatedDate | None:
    kind, reported = record.report.kind, record.normalized.reported
    if kind == "claim" and (not reported or record.bulk_loaded):
        own_date = record.normalized.breach
        if own_date and (not reported or own_date.last < reported.first):
            return StatedDate(own_date, "posting", record, field="")
    if not reported:
        return None
    if record.bulk_loaded or kind == "directory":
        return StatedDate(reported, UPPER_BOUND, record)
    return StatedDate(reported, "notice" if kind == "notice" else "posting", record)


def _first_report(reports: list[StatedDate]) -> StatedDate | None:
    if len(reports) <= 1:
        return reports[0] if reports else None
    return min(_reliable(reports), key=lambda stated: (stated.days.last, stated.meaning == UPPER_BOUND))


def _best_supported(dates: list[StatedDate], reported: StatedDate | None, mirrors: Mirrors) -> StatedDate | None:
    """Of dates with equal support it takes the most precise, and then the earliest that is not far before the rest."""
    if len(dates) == 1:
        return dates[0] if not reported or _fits_report(dates[0], dates[0].record.weight, reported) else None
    dates = _without_new_year(dates)
    distinct = {stated.days: stated for stated in reversed(_reliable(dates))}
    supports = {}
    for days, stated in distinct.items():
        # A month or a year supports each day in it, and a day does not support the whole of its month.
        weight = support([other.record for other in dates if _agrees(days, other.days)], mirrors)
        if not reported or _fits_report(stated, weight, reported):
            supports[days] = weight, days.first - days.last
    if len(supports) <= 1:
        return next((distinct[days] for days in supports), None)
    most = max(supports.values())
    best = [days for days in supports if supports[days] == most]
    recent = [days for days in best if max(best).first - days.first <= _YEAR]

    def exact_support(days: Interval) -> int:
        return support((stated.record for stated in dates if stated.days == days), mirrors)

    return distinct[max(sorted(recent), key=exact_support)]


def _without_new_year(dates: list[StatedDate]) -> list[StatedDate]:
    """A form that needs a whole date gets 1 January when only the year is known. Another day in that year is better."""
    if not any(_is_new_year(stated.days.first) for stated in dates):
        return dates
    days = {stated.days: date.fromordinal(stated.days.first) for stated in _reliable(dates)}
    exact = {span: day for span, day in days.items() if span.first == span.last}
    years = {day.year for span, day in exact.items() if not _is_new_year(span.first)}
    stand_ins = {date(year, 1, 1).toordinal() for year in years}
    suspects = [stated for stated in dates if stated.days in exact and stated.days.first in stand_ins]
    return [stated for stated in dates if stated not in suspects] if len(suspects) == 1 else dates


def _is_new_year(ordinal: int) -> bool:
    day = date.fromordinal(ordinal)
    return day.month == day.day == 1


def _agrees(days: Interval, other: Interval) -> bool:
    if other.first == other.last:
        return days.first == days.last and gap(days, other) <= _AGREEING_DAYS
    return other.first <= days.first and days.last <= other.last


def _fits_report(stated: StatedDate, weight: int, reported: StatedDate) -> bool:
    """Whether a date with this much support can be believed, given when the incident was first reported."""
    age = reported.days.first - stated.days.last
    if stated.days.first > reported.days.last + 1:
        # A program stamps the time of a claim, so it is not mistyped.
        return weight > reported.record.weight and reported.record.report.kind != "claim"
    if weight > stated.record.weight or age <= _YEAR:
        return True
    return age < _IMPLAUSIBLE_AGE and stated.record in reliable([reported.record, stated.record])


def _reliable(dates: list[StatedDate]) -> list[StatedDate]:
    return dates[: len(reliable(list(map(_RECORD, dates))))]
