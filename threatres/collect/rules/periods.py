"""What to ask a source for, given what has arrived."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlsplit

from threatres.collect.model import PeriodLog
from threatres.sources.declaration import Endpoint, Listing

LATEST, HISTORY, INDEX, FILE = "latest", "history", "index", "file"
# Scheduled runs start a few seconds apart, so an interval that has almost passed counts as over.
_SLACK = timedelta(minutes=5)
_DIGEST_LENGTH = 12


class Request(NamedTuple):
    # LATEST, HISTORY, INDEX, a month as YYYY-MM, a year, or the name that `item_request` gives an address.
    period: str
    url: str
    may_be_empty: bool = False
    # Whether the requests after it go ahead when it fails.
    is_independent: bool = False
    # Whether the source is up to date without it, so that its failure is only a warning.
    is_optional: bool = False


class Progress(NamedTuple):
    """A source's fetch log, as of `now`."""

    now: datetime
    periods: Mapping[str, PeriodLog]
    # Pairs of polls between which records may have been missed.
    gaps: Sequence[tuple[datetime, datetime]] = ()
    # What its index last said.
    listing: Listing = Listing()

    def arrived_at(self, period: str) -> datetime | None:
        """When the period last arrived whole."""
        return self.periods[period].arrived_at if period in self.periods else None


def address_digest(address: str) -> str:
    return sha256(address.encode()).hexdigest()[:_DIGEST_LENGTH]


def has_passed(moment: datetime, now: datetime) -> bool:
    return now >= moment - _SLACK


def months(first: date, last: date) -> Iterator[date]:
    """The first day of each month that touches the days from `first` to `last`."""
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = _next_month(month)


def _next_month(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def item_request(url: str) -> Request:
    """A request for one listed address. Its period has only a digest of the query, which can hold an API key."""
    address = urlsplit(url)
    query = f"?{address_digest(address.query)}" if address.query else ""
    return Request(f"{address.hostname}{address.path}{query}", url, is_independent=True)


def current_requests(endpoint: Endpoint, more: Iterable[str], progress: Progress) -> list[Request]:
    """What brings the source up to date: the current list, or else its current period, and the addresses in `more`."""
    today = progress.now.date()
    if endpoint.latest:
        url = endpoint.latest.format(today=today, month_ago=today - timedelta(days=31))
        current = [Request(LATEST, url, endpoint.may_be_empty, is_independent=bool(endpoint.more))]
    else:
        this_month = _requests_for_months(endpoint, [today.replace(day=1)], progress)
        newest = this_month or _requests_for_years(endpoint, progress)[-1:]
        current = [request._replace(is_independent=True) for request in newest]
    return [*current, *map(item_request, more)]


def index_requests(endpoint: Endpoint) -> list[Request]:
    if not endpoint.index:
        return []
    return [Request(INDEX, endpoint.index.url, may_be_empty=True, is_optional=bool(endpoint.latest or endpoint.month))]


def latest_requests(endpoint: Endpoint, more: Iterable[str], progress: Progress) -> list[Request]:
    """The index and the current requests, except those that were fetched recently enough."""

    def is_due(request: Request) -> bool:
        own_hours = endpoint.index.refresh_hours if endpoint.index and request.period == INDEX else None
        return _is_older(progress, request.period, timedelta(hours=own_hours or endpoint.refresh_hours))

    current, index = current_requests(endpoint, more, progress), index_requests(endpoint)
    return list(filter(is_due, [*current, *index] if endpoint.latest else [*index, *current]))


def missing_requests(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    """The history that has not arrived yet, and the months that cover gaps between polls."""
    history = progress.arrived_at(HISTORY)
    open_gaps = [gap for gap in progress.gaps if not _arrived_since(progress, HISTORY, gap[1])]
    if endpoint.history and (not history or (open_gaps and not endpoint.month)):
        return [Request(HISTORY, endpoint.history, is_optional=True)]
    if not endpoint.month:
        years = _requests_for_years(endpoint, progress, start)
        return [request for request in years if not progress.arrived_at(request.period)]
    due = month_requests(endpoint, history.date() if history else start, progress.now.date(), progress)
    for before, after in open_gaps:
        spanned = _requests_for_months(endpoint, months(before.date(), after.date()), progress)
        due += [request for request in spanned if not _arrived_since(progress, request.period, after)]
    return sorted(set(due))


def month_requests(endpoint: Endpoint, first: date, last: date, progress: Progress) -> list[Request]:
    """The months that touch these days and have not arrived. One fetched before its end is due again after it."""

    def is_due(month: date) -> bool:
        fetched = progress.arrived_at(f"{month:%Y-%m}")
        return not fetched or fetched.date() < _next_month(month) <= progress.now.date()

    return _requests_for_months(endpoint, filter(is_due, months(max(first, endpoint.first_month), last)), progress)


def revisit_requests(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    """Past periods that are due again: the index shows a change, the last try failed, or `revisit_days` have passed."""
    past = _requests_for_years(endpoint, progress, start)
    if endpoint.month:
        past = _requests_for_months(endpoint, months(max(start, endpoint.first_month), progress.now.date()), progress)
    if endpoint.history:
        past.append(Request(HISTORY, endpoint.history, is_optional=True))
    counts = {listed.period: listed.records for listed in progress.listing.periods}

    def is_due(request: Request) -> bool:
        log = progress.periods.get(request.period)
        if not log or not log.arrived_at:
            return False
        is_old = endpoint.revisit_days and _is_older(progress, request.period, timedelta(days=endpoint.revisit_days))
        has_moved = log.address_digest not in ("", address_digest(endpoint.address(request.url)))
        has_grown = counts.get(request.period) not in (None, log.records + log.quarantined)
        has_changed = (has_moved or has_grown) and _arrived_since(progress, INDEX, log.arrived_at)
        return bool(log.failures or is_old or has_changed)

    return list(filter(is_due, past))


def _requests_for_months(endpoint: Endpoint, wanted: Iterable[date], progress: Progress) -> list[Request]:
    if not endpoint.month:
        return []
    this_month = progress.now.date().replace(day=1)
    return [
        Request(f"{month:%Y-%m}", endpoint.month(month), may_be_empty=True, is_optional=month < this_month)
        for month in wanted
        if month >= endpoint.first_month
    ]


def _requests_for_years(endpoint: Endpoint, progress: Progress, start: date = date.min) -> list[Request]:
    """The years that the source or its index gives an address for, oldest first."""
    urls = {listed.period: listed.url for listed in progress.listing.periods if listed.url}
    if endpoint.year:
        urls = {str(year): endpoint.year(year) for year in range(endpoint.first_month.year, progress.now.year + 1)}
    return [
        Request(year, url, may_be_empty=year == str(progress.now.year), is_optional=year < max(urls))
        for year, url in sorted(urls.items())
        if int(year) >= start.year
    ]


def _is_older(progress: Progress, period: str, interval: timedelta) -> bool:
    arrived = progress.arrived_at(period)
    return not arrived or has_passed(arrived + interval, progress.now)


def _arrived_since(progress: Progress, period: str, after: datetime) -> bool:
    arrived = progress.arrived_at(period)
    return bool(arrived and arrived > after)
