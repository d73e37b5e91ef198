"""The JSON log of the Cowrie honeypot. Addresses, times and event types are read, and never passwords or commands."""

import re

import orjson

from threatres.infrastructure.model.addresses import address_key
from threatres.infrastructure.model.entity_types import ADDRESS
from threatres.infrastructure.sources.common import has_day, keyed_record, reject
from threatres.model.records import Fields, Parsed
from threatres.normalize.dates import parse_date

_EVENT = re.compile(r'^\s*\{.*"eventid" ?: ?"cowrie\.', re.MULTILINE)
# How much of a file is searched for an event, to recognise it as a log.
_HEAD_CHARACTERS = 20_000
_CONNECTION_SCORE = 10
_SCORES = {
    "cowrie.login.failed": 50,
    "cowrie.client.fingerprint": 50,
    "cowrie.login.success": 70,
    "cowrie.direct-tcpip.request": 80,
    "cowrie.direct-tcpip.data": 80,
    "cowrie.command.input": 90,
    "cowrie.command.failed": 90,
    "cowrie.session.file_download": 100,
    "cowrie.session.file_download.failed": 100,
    "cowrie.session.file_upload": 100,
}


def is_log(text: str) -> bool:
    return bool(_EVENT.search(text[:_HEAD_CHARACTERS]))


def parse_log(text: str) -> Parsed:
    """One sighting for each session and minute, with the score of its worst event."""
    parsed = Parsed()
    protocols: dict[str, str] = {}
    sightings: dict[tuple[str, str], Fields] = {}
    for position, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        event = _event(line)
        address, occurred = address_key(event.get("src_ip", "")), parse_date(event.get("timestamp", ""))
        if not address or not has_day(occurred):
            # No excerpt, since the line can hold a password.
            reject(parsed, position, "not a JSON event with src_ip and timestamp", "")
            continue
        session = f"{event.get('sensor', '')} {event.get('session', '')}"
        if "protocol" in event:
            protocols[session] = event["protocol"]
        minute = occurred[: len("YYYY-MM-DDTHH:MM")]
        sighting = sightings.setdefault(
            (address, f"{session} {minute}"),
            {"occurred": occurred, "sensor": event.get("sensor"), "layer": protocols.get(session), "score": 0},
        )
        sighting["score"] = max(sighting["score"], _SCORES.get(event.get("eventid", ""), _CONNECTION_SCORE))
    parsed.records = [
        keyed_record(ADDRESS, address, variant, **stated) for (address, variant), stated in sightings.items()
    ]
    return parsed


def _event(line: str) -> dict[str, str]:
    try:
        event = orjson.loads(line)
    except orjson.JSONDecodeError:
        return {}
    return {name: value for name, value in event.items() if type(value) is str} if type(event) is dict else {}
