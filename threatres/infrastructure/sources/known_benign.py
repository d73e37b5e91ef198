"""Resolvers, scanners, sinkholes and the like: MISP warning lists, or a plain list with one entry a line."""

import re
from collections.abc import Iterable

from threatres.infrastructure.model.addresses import parse_key
from threatres.infrastructure.model.entity_types import ADDRESS, DOMAIN, NETWORK, PATTERN
from threatres.infrastructure.sources.common import keyed_record, reject
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

OWN_LIST = "Your own list"
_LISTS = (
    *("public-dns-v4", "public-dns-v6", "censys-scanning", "shodan-scanning", "shadowserver"),
    *("cloudflare", "sinkholes", "rfc5735", "url-shortener"),
)
_URLS = [f"https://raw.githubusercontent.com/MISP/misp-warninglists/main/lists/{name}/list.json" for name in _LISTS]


def parse(data: bytes) -> Parsed:
    text = decode(unpack(data))
    if not text.lstrip().startswith("{"):
        return _entries(OWN_LIST, (re.split(r"[#,;\t]", line)[0].strip(' "') for line in text.splitlines()))
    document = read_json(text)
    name, entries = document.get("name"), document.get("list")
    if not isinstance(name, str) or not isinstance(entries, list):
        raise BadPayload("not a MISP warning list, which has a `name` and a `list`")
    if document.get("type") in ("regex", "substring"):
        # Patterns are stored as text, and never applied.
        return Parsed([keyed_record(PATTERN, str(entry), name, known_benign=name) for entry in entries])
    return _entries(name, map(str, entries))


def _entries(name: str, entries: Iterable[str]) -> Parsed:
    parsed = Parsed()
    for position, entry in enumerate(entries, 1):
        if (key := parse_key(entry)) and key.type in (ADDRESS, NETWORK, DOMAIN):
            parsed.records.append(keyed_record(key.type, key.text, name, known_benign=name))
        elif entry:
            reject(parsed, position, "not an address, a network or a host name", entry)
    return parsed


SOURCE = Source(
    name="known_benign",
    title="Known-benign lists",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="CC0 1.0",
    credit="MISP warning lists (https://github.com/MISP/misp-warninglists)",
    reliability="B",
    enabled=False,
    endpoint=Endpoint(
        latest=_URLS[0], more=lambda _: _URLS[1:], hosts=("raw.githubusercontent.com",), refresh_hours=7 * 24
    ),
    parse=parse,
)
