"""The HTTP client for all sources. It checks every request and every redirect against the boundary first."""

import gzip
import io
import os
import time
import zlib
from collections.abc import Collection
from datetime import datetime
from importlib.metadata import version
from threading import Timer
from typing import cast

import httpx
import stamina

from threatres.collect.boundary import BoundaryViolation, check_proxies, check_request, host_of
from threatres.collect.settings import CollectSettings
from threatres.model.errors import Refusal
from threatres.model.waiting import retry_after
from threatres.sources.declaration import Endpoint

MAX_REDIRECTS = 5
# stamina would take a wait of zero for "do not retry".
_SHORTEST_WAIT_SECONDS = 0.001

# stamina's default hook logs each retry with the full exception. Failures are reported once, by the caller.
stamina.instrumentation.set_on_retry_hooks([])


class FetchFailed(Refusal):
    """The message never includes the URL, because its query can hold an API key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _RetryableFetchError(FetchFailed):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class SourceClient:
    """Fetches for one source, within that source's rate limit."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: CollectSettings,
        leak_hosts: Collection[str],
        last_request_at: datetime | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._endpoint, self._settings, self._leak_hosts, self._transport = endpoint, settings, leak_hosts, transport
        self._last_request = last_request_at.timestamp() if last_request_at else 0.0
        # The hosts that the latest `get` really contacted, for the fetch log.
        self.contacted: list[str] = []

    def get(self, url: str) -> bytes:
        self.contacted = []
        check_proxies(self._leak_hosts)
        settings = self._settings
        retrying = stamina.retry(
            on=self._wait_before_retry,
            attempts=settings.attempts,
            timeout=None,
            wait_initial=settings.backoff_seconds,
            wait_jitter=settings.backoff_seconds,
            wait_max=settings.max_wait_seconds,
        )
        agent = f"threatres/{version('threatres')} {settings.contact}".strip()
        headers = {"User-Agent": agent, "Accept-Encoding": "gzip"}
        with httpx.Client(transport=self._transport, timeout=settings.timeout_seconds, headers=headers) as http:
            return retrying(self._attempt)(http, self._endpoint.address(url))

    def _wait_before_retry(self, error: BaseException) -> bool | float:
        """For stamina: False to give up, True to back off as usual, or the seconds that the server asked for."""
        if not isinstance(error, _RetryableFetchError):
            return False
        if error.wait is None:
            return True
        return error.wait <= self._settings.max_wait_seconds and max(error.wait, _SHORTEST_WAIT_SECONDS)

    def _attempt(self, http: httpx.Client, url: str) -> bytes:
        pause = self._endpoint.seconds_between_requests
        time.sleep(min(pause, max(0, self._last_request + pause - time.time())))
        # A time-out applies to each read, so a server that sends a byte at a time never meets it. This timer does.
        deadline = Timer(self._settings.deadline_seconds, http.close)
        deadline.start()
        host = host_of(url)
        try:
            request = http.build_request("GET", url)
            origin = request.url.netloc
            for _ in range(MAX_REDIRECTS + 1):
                check_request(str(request.url), self._endpoint.allowed_hosts, self._leak_hosts)
                if url.startswith("https:") and request.url.scheme != "https":
                    raise BoundaryViolation("refused: a redirect from https to http")
                if request.url.netloc == origin:
                    request.headers.update(self._secret_headers())
                if (host := host_of(str(request.url))) not in self.contacted:
                    self.contacted.append(host)
                self._last_request = time.time()
                reply = http.send(request, stream=True)
                try:
                    if not reply.next_request:
                        return self._body(reply, host)
                    request = http.build_request("GET", reply.next_request.url)
                finally:
                    reply.close()
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise FetchFailed(f"{host}: an address or header is malformed ({type(error).__name__})") from None
        except httpx.HTTPError as error:
            if http.is_closed:
                raise FetchFailed(f"{host} took longer than {self._settings.deadline_seconds:g} s") from None
            raise _RetryableFetchError(f"{host}: {type(error).__name__}: {error}") from None
        finally:
            deadline.cancel()
        raise FetchFailed(f"{host}: more than {MAX_REDIRECTS} redirects")

    def _secret_headers(self) -> dict[str, str]:
        try:
            return {header: os.environ[name].strip() for header, name in self._endpoint.secret_headers.items()}
        except KeyError as missing:
            raise FetchFailed(f"the environment variable {missing.args[0]} is not set") from None

    def _body(self, reply: httpx.Response, host: str) -> bytes:
        if reply.status_code != httpx.codes.OK:
            message = f"{host} answered HTTP {reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}"
            if (
                reply.status_code in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)
                or reply.is_server_error
            ):
                raise _RetryableFetchError(message, retry_after(reply.headers.get("Retry-After", "")))
            raise FetchFailed(message, reply.status_code)
        encoding = reply.headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise FetchFailed(f"{host} sent a content encoding that was not asked for")
        limit = int(self._settings.max_megabytes * 2**20)
        body = bytearray()
        # Unpacked here and not by httpx, which sets no size limit and accepts a truncated stream.
        for chunk in cast(httpx.SyncByteStream, reply.stream):
            body += chunk
            if len(body) > limit:
                break
        try:
            unpacked = encoding == "gzip" and len(body) <= limit
            data = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1) if unpacked else bytes(body)
        except (OSError, EOFError, zlib.error):
            raise _RetryableFetchError(f"{host} sent a compressed body that is damaged or cut short") from None
        if len(data) > limit:
            raise FetchFailed(f"{host} sent more than the limit of {self._settings.max_megabytes:g} MB")
        return data
