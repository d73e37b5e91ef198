"""Live collection: works out which requests are due for a source, and fetches them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from http import HTTPStatus
from urllib.parse import urlencode, urlsplit

from threatres.collect.client import FetchFailed, SourceClient
from threatres.collect.rules import periods
from threatres.collect.rules.periods import Request
from threatres.collect.service.load import Loaded, Loader, Notify
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.collect.store.fetches import Fetch
from threatres.model.errors import Refusal
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.store.database import Database, exclusive
from threatres.workspace import Workspace

MAX_PAGES = 1000


def refuse_offline(workspace: Workspace) -> None:
    if workspace.settings.section(CollectSettings).offline:
        raise Refusal("collection is off: [collect] offline is set in threatres.toml")


def planned_requests(workspace: Workspace, db: Database, source: Source, first: date, last: date) -> list[Request]:
    """What to fetch for a range of daily partitions. Only today's partition fetches the current list."""
    endpoint = source.endpoint
    assert endpoint
    progress, start = fetches.progress(db, source), workspace.settings.section(CollectSettings).history_start
    today, requests = progress.now.date(), []
    if last >= today:
        requests += periods.latest_requests(
            endpoint, endpoint.more(workspace.settings) if endpoint.more else (), progress
        )
        requests += periods.missing_requests(endpoint, start, progress)
        requests += periods.revisit_requests(endpoint, start, progress)
    if first < today:
        requests += periods.month_requests(endpoint, first, last, progress)
    return list(dict.fromkeys(requests))


def collect(workspace: Workspace, source: Source, first: date, last: date, notify: Notify) -> Loaded:
    """Materialise a source's partitions. It stops at a failure, and the fetch log lets the next run resume there."""
    with _collector(workspace, source, notify) as collector:
        # What arrives can show that more is due, such as a gap since the last poll.
        while collector.fetch_all(planned_requests(workspace, collector.db, source, first, last)):
            pass
        if not collector.endpoint.month:
            yesterday = datetime.now(UTC).date() - timedelta(days=1)
            collector.loader.replay(fetches.payloads_of(collector.db, source.name, (first, min(last, yesterday))))
        return collector.loader.loaded


def fetch(workspace: Workspace, source: Source, urls: Iterable[str], notify: Notify) -> Loaded:
    """Fetch the given addresses of a source now."""
    with _collector(workspace, source, notify) as collector:
        collector.fetch_all(map(periods.item_request, urls))
        return collector.loader.loaded


@contextmanager
def _collector(workspace: Workspace, source: Source, notify: Notify) -> Iterator["_SourceCollector"]:
    refuse_offline(workspace)
    with workspace.connect() as db, exclusive(db, f"collect {source.name}"):
        yield _SourceCollector(workspace, db, source, notify)


class _SourceCollector:
    def __init__(self, workspace: Workspace, db: Database, source: Source, notify: Notify) -> None:
        assert source.endpoint
        self.db, self.endpoint, self._name = db, source.endpoint, source.name
        self.loader = Loader(workspace, db, source, notify)
        settings = workspace.settings.section(CollectSettings)
        self._client = SourceClient(
            self.endpoint, settings, fetches.leak_hosts(db), fetches.last_request_at(db, source.name)
        )
        self._failed_before = fetches.failed_periods(db, source.name)
        self._asked: set[str] = set()

    def fetch_all(self, requests: Iterable[Request]) -> bool:
        """Ask for each period once. Returns False if nothing was left to ask for, or a failure ended the series."""
        requests = [request for request in requests if request.period not in self._asked]
        skipped_previous = False
        for request in requests:
            self._asked.add(request.period)
            if self._fetch_pages(request) or request.is_independent:
                skipped_previous = False
            # Skip a month that failed in an earlier run too, so that later months arrive. Two in a row end the series.
            elif request.may_be_empty and request.period in self._failed_before and not skipped_previous:
                skipped_previous = True
            else:
                return False
        return bool(requests)

    def _fetch_pages(self, request: Request) -> bool:
        """Fetch and load every page of one period. Returns whether all of them arrived."""
        url: str | None = request.url
        for page in range(MAX_PAGES):
            assert url
            address = urlsplit(self.endpoint.address(url))
            location = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
            fetch = Fetch(self._name, request.period, location, may_be_empty=request.may_be_empty or page > 0)
            try:
                data = self._get(url, fetch.may_be_empty)
            except Refusal as error:
                fetches.log_fetch(self.db, fetch._replace(hosts=self._client.contacted), error=str(error))
                self.loader.fail(request.period, str(error))
                return False
            paging_error = None
            try:
                url = self.endpoint.next_page(url, data) if data and self.endpoint.next_page else None
            except Exception as error:
                # The page is still archived below, and only then is the period failed.
                url, paging_error = None, error
            is_last_page = not url and paging_error is None
            fetch = fetch._replace(hosts=self._client.contacted, as_of=datetime.now(UTC), completes_period=is_last_page)
            if not self.loader.receive(data, fetch, request.period, None if data else Parsed()):
                return False
            if paging_error is not None:
                self.loader.fail(request.period, f"cannot tell the next page: {paging_error}")
            if not url:
                return is_last_page
        self.loader.fail(request.period, f"more than {MAX_PAGES} pages")
        return False

    def _get(self, url: str, may_be_empty: bool) -> bytes:
        """The reply's body. It is empty for a 404 from a service that reports an empty month that way."""
        try:
            data = self._client.get(_with_secrets(self.endpoint, url))
        except FetchFailed as error:
            if may_be_empty and self.endpoint.missing_is_empty and error.status == HTTPStatus.NOT_FOUND:
                return b""
            raise
        if not data:
            raise Refusal("the reply is empty")
        return data


def _with_secrets(endpoint: Endpoint, url: str) -> str:
    try:
        secrets = {parameter: os.environ[name].strip() for parameter, name in endpoint.secret_query.items()}
    except KeyError as missing:
        raise Refusal(f"the environment variable {missing.args[0]} is not set") from None
    return f"{url}{'&' if '?' in url else '?'}{urlencode(secrets)}" if secrets else url
