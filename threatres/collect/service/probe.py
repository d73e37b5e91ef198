"""One small request to a source, to see whether it works. Nothing is stored."""

import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus

from threatres.collect.boundary import BoundaryViolation
from threatres.collect.client import Blocked, FetchFailed, SourceClient, TooLarge
from threatres.collect.model import Finding
from threatres.collect.rules import periods
from threatres.collect.rules.back_off import import_advice
from threatres.collect.rules.periods import INDEX, Progress, Request
from threatres.collect.rules.record_dates import date_span
from threatres.collect.settings import CollectSettings
from threatres.model.errors import BadPayload, Refusal
from threatres.settings import Settings
from threatres.sources.declaration import Source, parsing
from threatres.sources.registry import built_in

MAX_MEGABYTES = 1
_REPORT_IT = "Its address or format may have changed. Report it, with the output of `threatres doctor --json`."
_CHECK_SETTINGS = "Check its url and columns in threatres.toml."
# A phrase in the cause of a failure, and what to do about it. The first that occurs decides.
_ADVICE = {
    "environment variable": "Set that variable wherever threatres runs.",
    "CERTIFICATE_VERIFY": "If a proxy or a private CA signs its certificate, name the CA's file in SSL_CERT_FILE.",
    "ProxyError": "Check HTTPS_PROXY, and that the proxy admits this host.",
    "Connect": "Check the network and DNS. Behind a proxy, set HTTPS_PROXY.",
    "Timeout": "Try again later. If it is only slow, raise timeout_seconds under [collect].",
    "HTTP 401": "Check its key.",
    "HTTP 403": "Check its key.",
    "HTTP 429": "Try again later. If it recurs, raise seconds_between_requests for this source.",
    "HTTP 5": "The service has a fault. Try again later.",
}


def probe_source(settings: Settings, source: Source, leak_hosts: Collection[str]) -> Finding:
    endpoint = source.endpoint
    assert endpoint
    once = settings.section(CollectSettings).model_copy(update={"attempts": 1, "max_megabytes": MAX_MEGABYTES})
    client, started = SourceClient(endpoint, once, leak_hosts), time.monotonic()
    try:
        more = endpoint.more(settings) if endpoint.more else ()
        current = periods.current_requests(endpoint, more, Progress(datetime.now(UTC), {}))
        finding = _ask(client, source, [*current, *periods.index_requests(endpoint)][0])
    except Refusal as error:
        finding = _failure(source, error)
    return replace(finding, hosts=client.contacted, seconds=round(time.monotonic() - started, 1))


def _ask(client: SourceClient, source: Source, request: Request) -> Finding:
    endpoint = source.endpoint
    assert endpoint
    steps = endpoint.steps(request.url) if endpoint.steps else None
    try:
        data = client.get(next(steps).url if steps else request.url)
    except TooLarge:
        return _works(source, f"it answers; its reply is over {MAX_MEGABYTES} MB, and was not read to the end")
    except FetchFailed as error:
        if request.may_be_empty and endpoint.missing_is_empty and error.status == HTTPStatus.NOT_FOUND:
            return _works(source, f"it answers HTTP 404, as it does while it has nothing for {request.period}")
        raise
    with parsing():
        if steps:
            with suppress(StopIteration):
                steps.send(data)
            return _works(source, "its page has the form that leads to the list, which was not requested")
        if endpoint.index and request.period == INDEX:
            return _works(source, f"its index lists {len(endpoint.index.read(data).periods)} periods")
    return _read(source, request, data)


def _read(source: Source, request: Request, data: bytes) -> Finding:
    parsed = source.read(data, request.url.partition("?")[0])
    if not parsed.records and (parsed.rejected or not request.may_be_empty):
        raise BadPayload("every row was quarantined" if parsed.rejected else "an empty list")
    newest, unknown = date_span(parsed.records, datetime.now(UTC)).newest, parsed.unknown_fields
    remarks = [
        f"records: {len(parsed.records):,}",
        f"newest: {newest:%Y-%m-%d}" if newest else "",
        f"quarantined: {len(parsed.rejected):,}" if parsed.rejected else "",
        f"unknown columns: {', '.join(sorted(unknown))}" if unknown else "",
        "a part was not read" if parsed.notes else "",
    ]
    finding = _works(source, ", ".join(filter(None, remarks)))
    return replace(finding, records=len(parsed.records), advice=_REPORT_IT if unknown else "")


def _works(source: Source, detail: str) -> Finding:
    return Finding("source", source.name, "works", detail)


def _failure(source: Source, error: Refusal) -> Finding:
    cause, is_built_in = str(error), source.name in built_in()
    if isinstance(error, Blocked):
        return Finding("source", source.name, "blocked", cause, f"It refuses programs: {import_advice(source)}.")
    if isinstance(error, BadPayload) and not is_built_in:
        # The rest quotes the reply, which can be private, and can repeat a key.
        cause = re.split(r"[;:(]", cause)[0].strip()
    usual = _REPORT_IT if is_built_in else _CHECK_SETTINGS
    if isinstance(error, BoundaryViolation):
        usual = "Nothing relaxes this rule. Check the source's url, mirror and hosts, and the proxy variables."
    phrases = _ADVICE if isinstance(error, FetchFailed) else {}
    advice = next((text for phrase, text in phrases.items() if phrase in cause), usual)
    return Finding("source", source.name, "failed", cause, advice)
