"""What to ask a source for, given what has arrived."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlsplit

from threatres.sources.declaration import Endpoint

LATEST, HISTORY = "latest", "history"


class Request(NamedTuple):
    # LATEST, HISTORY, a month as YYYY-MM, or the name that `item_request` gives an address.
    period: str
    url: str
    may_be_empty: bool = False
    # Whether the requests after it go ahead when it fails.
    is_independent: bool = False


class Progress(NamedTuple):
    """A source's fetch log, as of `now`."""

    now: datetime
    # When each period last arrived whole.
    done: Mapping[str, datetime]
    # Pairs of polls between which records may have been missed.
    gaps: Sequence[tuple[datetime, datetime]] = ()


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
    query = f"?{sha256(address.query.encode()).hexdigest()[:12]}" if address.query else ""
    return Request(f"{address.hostname}{address.path}{query}", url, is_independent=True)


def latest_requests(endpoint: Endpoint, more: Iterable[str], progress: Progress) -> list[Request]:
    """The current list and the further addresses in `more`, except those that were fetched recently enough."""
    today = progress.now.date()
    url = endpoint.latest.format(today=today, month_ago=today - timedelta(days=31))
    latest = Request(LATEST, url, endpoint.may_be_empty, is_independent=bool(endpoint.more))
    fresh_after = progress.now - timedelta(hours=endpoint.refresh_hours)
    requests = (latest, *map(item_request, more))
    return [
        request for request in requests if request.url and not _arrived_since(progress, request.period, fresh_after)
    ]


def missing_requests(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    """The history that has not arrived yet, and the months that cover gaps between polls."""
    history = progress.done.get(HISTORY)
    open_gaps = [gap for gap in progress.gaps if not _arrived_since(progress, HISTORY, gap[1])]
    if endpoint.history and (not history or (open_gaps and not endpoint.month)):
        return [Request(HISTORY, endpoint.history)]
    if not endpoint.month:
        return []
    due = month_requests(endpoint, history.date() if history else start, progress.now.date(), progress)
    for before, after in open_gaps:
        spanned = months(max(before.date(), endpoint.first_month), after.date())
        due += _requests_for_months(
            endpoint, (month for month in spanned if not _arrived_since(progress, f"{month:%Y-%m}", after))
        )
    return sorted(set(due))


def month_requests(endpoint: Endpoint, first: date, last: date, progress: Progress) -> list[Request]:
    """The months that touch these days and have not arrived. One fetched before its end is due again after it."""

    def is_due(month: date) -> bool:
        fetched = progress.done.get(f"{month:%Y-%m}")
        return not fetched or fetched.date() < _next_month(month) <= progress.now.date()

    return _requests_for_months(endpoint, filter(is_due, months(max(first, endpoint.first_month), last)))


def revisit_requests(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    """Past months that are due again, for a service that adds records to them."""
    if endpoint.revisit_days is None:
        return []
    fresh_after = progress.now - timedelta(days=endpoint.revisit_days)
    past = _requests_for_months(endpoint, months(max(start, endpoint.first_month), progress.now.date()))
    return [request for request in past if not _arrived_since(progress, request.period, fresh_after)]


def _requests_for_months(endpoint: Endpoint, wanted: Iterable[date]) -> list[Request]:
    if not endpoint.month:
        return []
    requests = (Request(f"{month:%Y-%m}", endpoint.month(month), may_be_empty=True) for month in wanted)
    return [request for request in requests if request.period not in endpoint.unavailable]


def _arrived_since(progress: Progress, period: str, after: datetime) -> bool:
    return period in progress.done and progress.done[period] > after
