"""Resolvers, scanners, sinkholes and the like: MISP warning lists, or a plain list with one entry a line.

A list that calls itself a blocklist is read as one.
"""

import re
from collections.abc import Iterable

from threatres.infrastructure.model.addresses import parse_key
from threatres.infrastructure.model.entity_types import ADDRESS, DOMAIN, NETWORK, PATTERN
from threatres.infrastructure.model.lists import is_blocklist
from threatres.infrastructure.sources.common import keyed_record, reject
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

OWN_LIST, OWN_BLOCKLIST = "Your own list", "Your own blocklist"
_LISTS = (
    *("public-dns-v4", "public-dns-v6", "censys-scanning", "shodan-scanning", "shadowserver"),
    *("cloudflare", "sinkholes", "rfc5735", "url-shortener"),
)
_URLS = [f"https://raw.githubusercontent.com/MISP/misp-warninglists/main/lists/{name}/list.json" for name in _LISTS]


def parse(data: bytes, location: str = "") -> Parsed:
    text = decode(unpack(data))
    if not text.lstrip().startswith("{"):
        return _read_plain_list(text.splitlines(), file_name=location.rpartition("/")[2])
    document = read_json(text)
    name, entries = document.get("name"), document.get("list")
    if not isinstance(name, str) or not isinstance(entries, list):
        raise BadPayload("not a MISP warning list, which has a `name` and a `list`")
    field = "blocklist" if is_blocklist(name, [str(document.get("description", ""))]) else "known_benign"
    if document.get("type") in ("regex", "substring"):
        # Patterns are stored as text, and never applied.
        return Parsed([keyed_record(PATTERN, str(entry), name, **{field: name}) for entry in entries])
    return _read_entries(map(str, entries), field, name)


def _read_plain_list(lines: list[str], file_name: str) -> Parsed:
    entries = [re.split(r"[#,;\t]", line)[0].strip(' "') for line in lines]
    heading_length = next((index for index, entry in enumerate(entries) if parse_key(entry)), 0)
    if is_blocklist(file_name, lines[:heading_length]):
        return _read_entries(entries, "blocklist", OWN_BLOCKLIST)
    return _read_entries(entries, "known_benign", OWN_LIST)


def _read_entries(entries: Iterable[str], field: str, list_name: str) -> Parsed:
    parsed = Parsed()
    for position, entry in enumerate(entries, 1):
        if (key := parse_key(entry)) and key.type in (ADDRESS, NETWORK, DOMAIN):
            parsed.records.append(keyed_record(key.type, key.text, list_name, **{field: list_name}))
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
    parse_file=parse,
)
