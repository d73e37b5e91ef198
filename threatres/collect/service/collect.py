"""Live collection: works out which requests are due for a source, and fetches them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from http import HTTPStatus
from urllib.parse import urlsplit

from threatres.collect.archive import DamagedPayload
from threatres.collect.client import Blocked, Fetched, FetchFailed, SourceClient
from threatres.collect.model import PeriodOutcome, Severity
from threatres.collect.rules import back_off, periods
from threatres.collect.rules.periods import INDEX, Request
from threatres.collect.service.load import Loaded, Loader, Notify
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.collect.store.fetches import EarlierReply, Fetch
from threatres.model.errors import Refusal
from threatres.model.records import Parsed
from threatres.sources.declaration import Source, parsing
from threatres.store.database import Database, exclusive
from threatres.workspace import Workspace

# When this many old periods in a row fail for the first time, the service is down, and is asked no further.
MAX_NEW_WARNINGS_IN_A_ROW = 3
MAX_PAGES = 1000


def refuse_offline(workspace: Workspace) -> None:
    if workspace.settings.section(CollectSettings).offline:
        raise Refusal("collection is off: [collect] offline is set in threatres.toml")


def planned_requests(workspace: Workspace, db: Database, source: Source, first: date, last: date) -> list[Request]:
    """What to fetch for a range of days. Only a range that reaches today fetches the current list."""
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
    by_period: dict[str, Request] = {}
    for request in requests:
        by_period.setdefault(request.period, request)
    return list(by_period.values())


def collect(
    workspace: Workspace, source: Source, first: date, last: date, notify: Notify, force: bool = False
) -> Loaded:
    """Fetch what is due for a range of days. After a failure, the fetch log lets the next run resume there.

    With `force`, no refresh interval or back-off is waited for.
    """
    if force and source.endpoint:
        source = replace(source, endpoint=replace(source.endpoint, refresh_hours=0))
    with _collector(workspace, source, notify, force) as collector:
        # What arrives can show that more is due, such as a gap since the last poll.
        while collector.fetch_all(planned_requests(workspace, collector.db, source, first, last)):
            pass
        return collector.loader.loaded


def fetch(workspace: Workspace, source: Source, urls: Iterable[str], notify: Notify) -> Loaded:
    """Fetch the given addresses of a source now. The user is waiting for them, so a refusal is an error too."""
    with _collector(workspace, source, notify, force=True) as collector:
        collector.fetch_all(map(periods.item_request, urls))
        loaded = collector.loader.loaded
    loaded.errors += [f"{period.period}: {period.cause}" for period in loaded.periods if period.outcome == "blocked"]
    return loaded


@contextmanager
def _collector(workspace: Workspace, source: Source, notify: Notify, force: bool) -> Iterator["_SourceCollector"]:
    refuse_offline(workspace)
    with workspace.connect() as db, exclusive(db, f"collect {source.name}"):
        yield _SourceCollector(workspace, db, source, notify, force)


class _SourceCollector:
    def __init__(self, workspace: Workspace, db: Database, source: Source, notify: Notify, force: bool) -> None:
        assert source.endpoint
        self.db, self.endpoint, self._name, self._archive = db, source.endpoint, source.name, workspace.archive
        self.loader = Loader(workspace, db, source, notify)
        settings = workspace.settings.section(CollectSettings)
        self._client = SourceClient(
            self.endpoint, settings, fetches.leak_hosts(db), fetches.last_request_at(db, source.name)
        )
        self._logs, self._force = fetches.period_logs(db, source.name), force
        self._asked: set[str] = set()

    def fetch_all(self, requests: Iterable[Request]) -> bool:
        """Ask for each period once. Returns whether to plan again: some period was asked for, and nothing ended it."""
        if (block := back_off.standing_block(self._logs)) and self._must_wait(block):
            self.loader.report(block)
            return False
        requests = [request for request in requests if request.period not in self._asked]
        new_warnings = 0
        for request in requests:
            self._asked.add(request.period)
            log = self._logs.get(request.period)
            earlier_failure = back_off.failure_outcome(log) if log and log.failures else None
            if earlier_failure and self._must_wait(earlier_failure):
                self.loader.report(earlier_failure)
                continue
            self._fetch_pages(request)
            result = self.loader.loaded.periods[-1]
            if result.arrived and request.period == INDEX:
                return True
            if result.outcome == "blocked" or (result.outcome == "failed" and not request.is_independent):
                return False
            new_warnings = 0 if result.arrived else new_warnings + (not earlier_failure and request.is_optional)
            if new_warnings == MAX_NEW_WARNINGS_IN_A_ROW:
                cause = f"{new_warnings} periods in a row failed, so the rest wait for the next run: {result.cause}"
                self.loader.fail(request.period, cause)
                return False
        return bool(requests)

    def _must_wait(self, failure: PeriodOutcome) -> bool:
        is_waiting = failure.retry_at and not periods.has_passed(failure.retry_at, datetime.now(UTC))
        return bool(is_waiting) and not self._force

    def _fetch_pages(self, request: Request) -> None:
        """Fetch and load the pages of one period, until one fails. The loader then has the period's outcome."""
        url: str | None = request.url
        for page in range(MAX_PAGES):
            if not url:
                return
            url = self._fetch_page(request, url, is_first=not page)
        if url:
            self.loader.fail(request.period, f"more than {MAX_PAGES} pages")

    def _fetch_page(self, request: Request, url: str, is_first: bool) -> str | None:
        """Returns the address of the next page, if this one arrived and there is another."""
        address = self.endpoint.address(url)
        parts = urlsplit(address)
        fetch = Fetch(
            self._name,
            request.period,
            location=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}",
            may_be_empty=request.may_be_empty or not is_first,
            severity="warning" if request.is_optional else "failed",
            address_digest=periods.address_digest(address),
        )
        earlier = self._reusable_reply(fetch) if is_first else None
        try:
            reply = self._get(url, fetch, earlier)
            if self.endpoint.index and request.period == INDEX:
                with parsing():
                    fetch = fetch._replace(listing=self.endpoint.index.read(reply.body))
        except Refusal as error:
            failed = fetch._replace(hosts=self._client.contacted, severity=_severity(request, error))
            self.loader.log_failure(failed, str(error))
            return None
        fetch = fetch._replace(hosts=self._client.contacted, as_of=datetime.now(UTC))
        if earlier and not reply.is_modified:
            self.loader.receive_again(earlier.payload, fetch._replace(**earlier.validators._asdict()), request.period)
            return None
        return self._load_page(url, reply, fetch, is_first)

    def _load_page(self, url: str, reply: Fetched, fetch: Fetch, is_first: bool) -> str | None:
        has_records = bool(reply.body) and not fetch.listing
        next_url, paging_error = None, None
        try:
            next_url = self.endpoint.next_page(url, reply.body) if has_records and self.endpoint.next_page else None
        except Exception as error:
            # The page is still archived below, and only then is the period failed.
            paging_error = error
        fetch = fetch._replace(completes_period=not next_url and paging_error is None)
        # Only a period that comes in one piece is asked for conditionally. One page says nothing of the others.
        if is_first and has_records and fetch.completes_period:
            fetch = fetch._replace(etag=reply.validators.etag, last_modified=reply.validators.last_modified)
        if not self.loader.receive(reply.body, fetch, fetch.period, None if has_records else Parsed()):
            return None
        if paging_error is not None:
            self.loader.log_failure(fetch, f"cannot tell the next page: {paging_error}")
        return next_url

    def _reusable_reply(self, fetch: Fetch) -> EarlierReply | None:
        """The last reply from the same address, if it has validators and is still whole in the archive."""
        earlier = fetches.earlier_reply(self.db, self._name, fetch.period)
        if not earlier or earlier.address_digest != fetch.address_digest or not any(earlier.validators):
            return None
        try:
            self._archive.get(earlier.payload)
        except DamagedPayload:
            return None
        return earlier

    def _get(self, url: str, fetch: Fetch, earlier: EarlierReply | None) -> Fetched:
        """The reply. Its body is empty for a 404 from a service that reports an empty month that way."""
        try:
            reply = self._client.fetch(url, earlier.validators if earlier else None)
        except FetchFailed as error:
            may_be_missing = fetch.may_be_empty and self.endpoint.missing_is_empty and fetch.period != INDEX
            if may_be_missing and error.status == HTTPStatus.NOT_FOUND:
                return Fetched(b"")
            raise
        if reply.is_modified and not reply.body:
            raise Refusal("the reply is empty")
        return reply


def _severity(request: Request, error: Refusal) -> Severity:
    # A rate limit is about the whole service, so asking for the next period would not be polite.
    if isinstance(error, FetchFailed) and error.status == HTTPStatus.TOO_MANY_REQUESTS:
        return "failed"
    if request.is_optional:
        return "warning"
    return "blocked" if isinstance(error, Blocked) else "failed"
