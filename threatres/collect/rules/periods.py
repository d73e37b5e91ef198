"""What to ask a source for, given what has arrived."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlsplit

from threatres.sources.declaration import Endpoint

LATEST, HISTORY = "latest", "history"


class Request(NamedTuple):
    period: str
    url: str
    may_be_empty: bool = False
    # Whether the requests after it go ahead when it fails.
    stands_alone: bool = False


class Progress(NamedTuple):
    """A source's fetch log, as of `now`."""

    now: datetime
    # When each period last arrived whole.
    done: Mapping[str, datetime]
    # Pairs of polls between which records may have been missed.
    gaps: Sequence[tuple[datetime, datetime]] = ()


def months(first: date, last: date) -> Iterator[date]:
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = _next_month(month)


def _next_month(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def item_request(url: str) -> Request:
    """The period's name has only a digest of the query, since it can hold a key."""
    address = urlsplit(url)
    query = f"?{sha256(address.query.encode()).hexdigest()[:12]}" if address.query else ""
    return Request(f"{address.hostname}{address.path}{query}", url, stands_alone=True)


def newest(endpoint: Endpoint, more: Iterable[str], progress: Progress) -> list[Request]:
    today = progress.now.date()
    url = endpoint.latest.format(today=today, month_ago=today - timedelta(days=31))
    latest = Request(LATEST, url, endpoint.may_be_empty, stands_alone=bool(endpoint.more))
    fresh_after = progress.now - timedelta(hours=endpoint.refresh_hours)
    requests = (latest, *map(item_request, more))
    return [one for one in requests if one.url and not _arrived(progress, one.period, fresh_after)]


def missing(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    """History that has not arrived, and what fills the gaps between polls."""
    history = progress.done.get(HISTORY)
    open_gaps = [gap for gap in progress.gaps if not _arrived(progress, HISTORY, gap[1])]
    if endpoint.history and (not history or (open_gaps and not endpoint.month)):
        return [Request(HISTORY, endpoint.history)]
    if not endpoint.month:
        return []
    owed = month_requests(endpoint, history.date() if history else start, progress.now.date(), progress)
    for before, after in open_gaps:
        spanned = months(max(before.date(), endpoint.first_month), after.date())
        owed += _requests(endpoint, (month for month in spanned if not _arrived(progress, f"{month:%Y-%m}", after)))
    return sorted(set(owed))


def month_requests(endpoint: Endpoint, first: date, last: date, progress: Progress) -> list[Request]:
    """The months that touch these days and have not arrived. An open month is asked for again once it has ended."""

    def is_owed(month: date) -> bool:
        fetched = progress.done.get(f"{month:%Y-%m}")
        return not fetched or fetched.date() < _next_month(month) <= progress.now.date()

    return _requests(endpoint, filter(is_owed, months(max(first, endpoint.first_month), last)))


def revisits(endpoint: Endpoint, start: date, progress: Progress) -> list[Request]:
    if endpoint.revisit_days is None:
        return []
    fresh_after = progress.now - timedelta(days=endpoint.revisit_days)
    past = _requests(endpoint, months(max(start, endpoint.first_month), progress.now.date()))
    return [one for one in past if not _arrived(progress, one.period, fresh_after)]


def _requests(endpoint: Endpoint, wanted: Iterable[date]) -> list[Request]:
    if not endpoint.month:
        return []
    requests = (Request(f"{month:%Y-%m}", endpoint.month(month), may_be_empty=True) for month in wanted)
    return [one for one in requests if one.period not in endpoint.unavailable]


def _arrived(progress: Progress, period: str, after: datetime) -> bool:
    return period in progress.done and progress.done[period] > after
