"""Dates as people write them, read into ISO text that keeps its precision."""

import re
import warnings
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from threatres.model.errors import BadPayload
from threatres.normalize.intervals import DAY_LENGTH, MONTH_LENGTH, YEAR_LENGTH
from threatres.normalize.vocabulary import spellings

_SECONDS_IN_HOUR, _SECONDS_IN_DAY = 3600, 86_400
_OFFSETS = {zone: _SECONDS_IN_HOUR * int(hours) for zone, hours in spellings("time_zones").items()}
# Parsing against two defaults shows which parts the text really gave.
_DEFAULTS = (datetime(4, 1, 1), datetime(8, 3, 3))
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MAX_LENGTH = 300
_MOMENT_LENGTH = len("2021-03-04T10:11:12")
_UNIX_SECONDS_DIGITS = 10
_LAST_MONTH, _LAST_DAY, _HOURS_ON_A_CLOCK = 12, 31, 12
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
# A year of two digits is in the 1900s from here on, as in POSIX.
_FIRST_SHORT_YEAR_IN_1900S, _CENTURY = 69, 100
# One order of day and month wins when it has this many times the dates of the other, which are then typing errors.
_CLEAR_MAJORITY = 9

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NUMERIC = (
    r"(?<![\d/.])(?<!\d{4}-)(?P<first>\d\d?)(?P<separator>[/.-]) ?(?P<second>\d\d?)(?P=separator) ?"
    r"(?P<year>\d{4}|\d\d)(?![\d/])"
)
_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:\.\d+)?)? ?(?P<half>[AP]M)?"
_NUMERIC_DATE = re.compile(_NUMERIC)
_NUMERIC_MOMENT = re.compile(rf"{_NUMERIC}(?:,? {_TIME})?", re.IGNORECASE)
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b\.?"
_DAY, _YEAR = r"\b\d\d?(?:st|nd|rd|th)?", r"(?<![\d/])(?:19|20)\d\d(?![\d/])"
_IN_PROSE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|{_NUMERIC}|{_MONTH} {_DAY},? {_YEAR}|(?:{_DAY}[ -])?{_MONTH},?[ -]{_YEAR}|{_YEAR}",
    re.IGNORECASE,
)
_UPPER_BOUND = re.compile(r"\b(before|prior|until|up to)\b", re.IGNORECASE)


def read_dates(values: Iterable[str], column: str, dayfirst: bool | None = None, zone: tzinfo = UTC) -> dict[str, str]:
    """Each distinct value of a column as ISO text. `dayfirst` settles the order where the values do not."""
    distinct = set(values)
    order = day_order(distinct, column, dayfirst)
    return {text: parse_date(text.strip(), order, zone) for text in distinct}


def day_order(values: Collection[str], column: str, declared: bool | None = None) -> bool:
    """Whether a column puts the day first. It is refused when neither its values nor `declared` can tell."""
    written = (text[:_MAX_LENGTH] for text in values if not _ISO_DAY.match(text))
    numeric = [found for text in written for found in _NUMERIC_DATE.finditer(text)]
    dated = [(int(found["first"]), int(found["second"]), found[0]) for found in numeric]
    day_first = [text for first, second, text in dated if 0 < second <= _LAST_MONTH < first <= _LAST_DAY]
    month_first = [text for first, second, text in dated if 0 < first <= _LAST_MONTH < second <= _LAST_DAY]
    either = [text for first, second, text in dated if 0 < min(first, second) < max(first, second) <= _LAST_MONTH]
    fewer, more = sorted((len(day_first), len(month_first)))
    if not either or more > _CLEAR_MAJORITY * fewer:
        return len(day_first) > len(month_first) if day_first or month_first else bool(declared)
    if not day_first and all("." in text for text in either):
        return True
    if declared is not None:
        return declared
    cause = (
        f"mixes day-first dates ({min(day_first)}) with month-first ones ({min(month_first)})"
        if day_first
        else f"has ambiguous dates: {min(either)} can be day-first or month-first"
    )
    raise BadPayload(f"the column {column!r} {cause}. Write them as YYYY-MM-DD, or declare the order")


def parse_date(text: str, dayfirst: bool = False, zone: tzinfo = UTC) -> str:
    """`2021`, `2021-03`, `2021-03-04` or `2021-03-04T10:11:12` (UTC); empty when unreadable.

    Midnight counts as no time of day, since that is how spreadsheets and APIs write a bare date.
    Of a range or a list, this is the first date.
    """
    if _ISO_DAY.match(text):
        try:
            moment = datetime.fromisoformat(text)
            # The usual timestamp is cut from the text, which is faster than writing it again.
            has_colons = text[13:17:3] == "::"
            if moment.second and zone is UTC and not moment.tzinfo and has_colons and "19" < text < "21":
                return f"{text[:DAY_LENGTH]}T{text[DAY_LENGTH + 1 : _MOMENT_LENGTH]}"
            return _iso(moment, zone)
        except (ValueError, OverflowError):
            pass
    return _parse_written(" ".join(text[:_MAX_LENGTH].split()), dayfirst, zone) if text else ""


def last_date(text: str, dayfirst: bool = False) -> str:
    """The end of a range or a list of dates; empty when there is only one."""
    dates = [found[0] for found in _IN_PROSE.finditer(text[:_MAX_LENGTH])]
    return max(parse_date(written, dayfirst) for written in dates[1:]) if dates[1:] else ""


@lru_cache(maxsize=1 << 16)
def _parse_written(text: str, dayfirst: bool, zone: tzinfo) -> str:
    dates = list(_IN_PROSE.finditer(text))
    if len(dates) <= 1 and (whole := _parse_single(text, dayfirst, zone)):
        return whole
    if not dates or _UPPER_BOUND.search(opening := text[: dates[0].start()]):
        return ""
    # In `March to May 2020` the first whole date is the end, and only its year holds for the start.
    first = _parse_single(dates[0][0], dayfirst, zone)
    return first[:YEAR_LENGTH] if re.search(_MONTH, opening, re.IGNORECASE) else first


def _parse_single(text: str, dayfirst: bool, zone: tzinfo) -> str:
    try:
        if numeric := _NUMERIC_MOMENT.fullmatch(text):
            return _iso(_numeric_moment(numeric, dayfirst), zone)
        # A spreadsheet's serial number of days.
        if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
            seconds = round(float(text.replace(",", ".")) * _SECONDS_IN_DAY)
            return _iso(_SPREADSHEET_EPOCH + timedelta(seconds=seconds), zone)
        # Unix time, in seconds or milliseconds.
        if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):
            return _iso(datetime.fromtimestamp(int(text[:_UNIX_SECONDS_DIGITS]), UTC), zone)
        # A spreadsheet writes a month as Aug-22, and can give a year a thousands separator or a fraction.
        text = re.sub(r"^([A-Za-z]{3})-(\d\d)$", r"\1 20\2", re.sub(r"^([12]),?(\d{3})(\.0+)?$", r"\1\2", text))
        return _parse_spelled(text, dayfirst and not text[:YEAR_LENGTH].isdigit(), zone)
    except (ValueError, ArithmeticError):
        return ""


def _numeric_moment(found: re.Match[str], dayfirst: bool) -> datetime:
    first, second, year, hour, minute, seconds = (
        int(found[part] or 0) for part in ("first", "second", "year", "hour", "minute", "seconds")
    )
    day, month = (first, second) if first > _LAST_MONTH or (dayfirst and second <= _LAST_MONTH) else (second, first)
    if found["half"]:
        hour = hour % _HOURS_ON_A_CLOCK + (_HOURS_ON_A_CLOCK if found["half"].upper() == "PM" else 0)
    if year < _CENTURY:
        year += _FIRST_YEAR if year >= _FIRST_SHORT_YEAR_IN_1900S else _FIRST_YEAR + _CENTURY
    return datetime(year, month, day, hour, minute, seconds)


def _parse_spelled(text: str, dayfirst: bool, zone: tzinfo) -> str:
    from dateutil import parser

    with warnings.catch_warnings(action="ignore", category=parser.UnknownTimezoneWarning):
        first, second = (
            parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_OFFSETS) for default in _DEFAULTS
        )
    if first.year != second.year:
        return ""
    length = YEAR_LENGTH if first.month != second.month else MONTH_LENGTH if first.day != second.day else None
    return _iso(first, zone)[:length]


def _iso(moment: datetime, zone: tzinfo) -> str:
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        return ""
    if moment.hour or moment.minute or moment.second:
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
        elif offset := zone.utcoffset(moment):
            moment -= offset
        return moment.isoformat()[:_MOMENT_LENGTH]
    return moment.date().isoformat()
