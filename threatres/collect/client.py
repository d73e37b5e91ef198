"""The HTTP client for all sources. It checks every request and every redirect against the boundary first."""

import gzip
import io
import os
import re
import time
import zlib
from collections.abc import Collection, Mapping
from datetime import datetime
from importlib.metadata import version
from threading import Timer
from typing import NamedTuple, cast
from urllib.parse import urlencode

import httpx
import stamina

from threatres.collect.boundary import BoundaryViolation, check_proxies, check_request, host_of
from threatres.collect.model import Validators
from threatres.collect.settings import CollectSettings
from threatres.model.errors import Refusal
from threatres.model.waiting import retry_after
from threatres.sources.declaration import Endpoint, Step, parsing

MAX_REDIRECTS = 5
# stamina would take a wait of zero for "do not retry".
_SHORTEST_WAIT_SECONDS = 0.001
_REFUSALS = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN, httpx.codes.UNAVAILABLE_FOR_LEGAL_REASONS)
# How Cloudflare and AWS mark a page that tests for a browser, and how such pages start when they come unmarked.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
_CHALLENGE_PAGE = re.compile(
    rb"\s*<.{0,2000}(<title>\s*(Just a moment|Attention Required|Access Denied|Request Rejected)"
    rb"|/_Incapsula_Resource.{0,1000}\Z)",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_VALIDATOR = 500

# stamina's default hook logs each retry with the full exception. Failures are reported once, by the caller.
stamina.instrumentation.set_on_retry_hooks([])


class FetchFailed(Refusal):
    """The message never includes the URL, because its query can hold an API key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Blocked(FetchFailed):
    """The service refuses programs. That is its answer, and nothing here tries to get round it."""


class TooLarge(FetchFailed):
    """The reply is larger than `max_megabytes`."""


class _RetryableFetchError(FetchFailed):
    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message, status)
        self.wait = wait


class Fetched(NamedTuple):
    body: bytes
    validators: Validators = Validators()
    # False when the service answers a conditional request with "not modified". The body is then empty.
    is_modified: bool = True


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
        # The hosts that the latest `get` or `fetch` really contacted, for the fetch log.
        self.contacted: list[str] = []

    def get(self, url: str) -> bytes:
        """The body of one request, even from a source that needs steps."""
        with self._session() as http:
            return self._send(http, Step(url)).body

    def fetch(self, url: str, known: Validators | None = None) -> Fetched:
        """What the source gives for an address, in as many steps as it needs. `known` makes the request conditional."""
        with self._session() as http:
            if not self._endpoint.steps:
                return self._send(http, Step(url, headers=_conditions(known or Validators())))
            steps = self._endpoint.steps(url)
            step = next(steps)
            while True:
                body = self._send(http, step).body
                with parsing():
                    try:
                        step = steps.send(body)
                    except StopIteration as finished:
                        return Fetched(finished.value)

    def _session(self) -> httpx.Client:
        """Its cookies last as long as it does."""
        self.contacted = []
        check_proxies(self._leak_hosts)
        settings = self._settings
        agent = f"threatres/{version('threatres')} {settings.contact}".strip()
        declared = None if "timeout_seconds" in settings.model_fields_set else self._endpoint.timeout_seconds
        headers = {"User-Agent": agent, "Accept-Encoding": "gzip"}
        return httpx.Client(transport=self._transport, timeout=declared or settings.timeout_seconds, headers=headers)

    def _send(self, http: httpx.Client, step: Step) -> Fetched:
        settings = self._settings
        retrying = stamina.retry(
            on=self._wait_before_retry,
            attempts=settings.attempts,
            timeout=None,
            wait_initial=settings.backoff_seconds,
            wait_jitter=settings.backoff_seconds,
            wait_max=settings.max_wait_seconds,
        )
        return retrying(self._attempt)(http, step)

    def _wait_before_retry(self, error: BaseException) -> bool | float:
        """For stamina: False to give up, True to back off as usual, or the seconds that the server asked for."""
        if not isinstance(error, _RetryableFetchError):
            return False
        if error.wait is None:
            return True
        return error.wait <= self._settings.max_wait_seconds and max(error.wait, _SHORTEST_WAIT_SECONDS)

    def _attempt(self, http: httpx.Client, step: Step) -> Fetched:
        url = self._endpoint.address(step.url)
        if secrets := _from_environment(self._endpoint.secret_query):
            url += f"{'&' if '?' in url else '?'}{urlencode(secrets)}"
        pause = self._endpoint.seconds_between_requests
        time.sleep(min(pause, max(0, self._last_request + pause - time.time())))
        # A time-out applies to each read, so a server that sends a byte at a time never meets it. This timer does.
        deadline = Timer(self._settings.deadline_seconds, http.close)
        deadline.start()
        host = host_of(url)
        try:
            request = http.build_request(
                "GET" if step.body is None else "POST", url, content=step.body, headers=step.headers
            )
            origin = request.url.netloc
            for _ in range(MAX_REDIRECTS + 1):
                check_request(str(request.url), self._endpoint.allowed_hosts, self._leak_hosts)
                if url.startswith("https:") and request.url.scheme != "https":
                    raise BoundaryViolation("refused: a redirect from https to http")
                if request.url.netloc == origin:
                    request.headers.update(_from_environment(self._endpoint.secret_headers))
                if (host := host_of(str(request.url))) not in self.contacted:
                    self.contacted.append(host)
                self._last_request = time.time()
                reply = http.send(request, stream=True)
                try:
                    if not reply.next_request:
                        return self._read(reply, host)
                    # Built anew, because the request that httpx suggests would carry the key to another host.
                    method, target = reply.next_request.method, reply.next_request.url
                    body = step.body if method == "POST" else None
                    request = http.build_request(method, target, content=body, headers=step.headers)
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

    def _read(self, reply: httpx.Response, host: str) -> Fetched:
        status = reply.status_code
        if status == httpx.codes.NOT_MODIFIED and any(name.startswith("if-") for name in reply.request.headers):
            return Fetched(b"", is_modified=False)
        message = f"{host} answered HTTP {status} {httpx.codes.get_reason_phrase(status)}"
        challenge = f"{host} answered with a page that admits only browsers"
        if any(name in reply.headers for name in _CHALLENGE_HEADERS):
            raise Blocked(challenge, status)
        # A service that refuses a key needs a new key, and waiting does not help.
        if status in _REFUSALS and not self._endpoint.sends_secret:
            raise Blocked(message, status)
        if status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS) or reply.is_server_error:
            raise _RetryableFetchError(message, status, retry_after(reply.headers.get("Retry-After", "")))
        if status != httpx.codes.OK:
            raise FetchFailed(message, status)
        if _CHALLENGE_PAGE.match(body := self._body(reply, host)):
            raise Blocked(challenge)
        return Fetched(body, Validators(_validator(reply, "ETag"), _validator(reply, "Last-Modified")))

    def _body(self, reply: httpx.Response, host: str) -> bytes:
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
            raise TooLarge(f"{host} sent more than the limit of {self._settings.max_megabytes:g} MB")
        return data


def _from_environment(variables: Mapping[str, str]) -> dict[str, str]:
    try:
        return {name: os.environ[variable].strip() for name, variable in variables.items()}
    except KeyError as missing:
        raise FetchFailed(f"the environment variable {missing.args[0]} is not set") from None


def _validator(reply: httpx.Response, header: str) -> str:
    """Empty for a value that could not be sent back in a header."""
    text: str = reply.headers.get(header, "")
    return text if text.isascii() and text.isprintable() and len(text) <= _LONGEST_VALIDATOR else ""


def _conditions(known: Validators) -> dict[str, str]:
    headers = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: text for name, text in headers.items() if text}
