"""Names of autonomous systems: the RIPE NCC's list, pyasn's JSON, and ARIN's list with contact handles."""

import re
from collections.abc import Iterable

from threatres.infrastructure.model.addresses import asn_key
from threatres.infrastructure.model.entity_types import ASN, CONTACT
from threatres.infrastructure.sources.common import (
    dated_by_name,
    header_date,
    keyed_record,
    name_and_holder,
    reject,
    stated_country,
)
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

_NUMBER_NAME_COUNTRY = re.compile(r"(?:AS)?(\d+)\s+(.+?)(?:, ?([A-Za-z]{2}))?")
_ARIN_HEADER = re.compile(r"^AS Number +AS Name +POC Handles", re.MULTILINE)
_ARIN_DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_ABUSE_HANDLE = re.compile(r"([\w-]+) \(ABUSE\)")


def parse(data: bytes) -> Parsed:
    text = decode(unpack(data)).strip()
    if text.startswith("{"):
        return _read_names(f"{number} {name}" for number, name in read_json(text).items() if isinstance(name, str))
    if header := _ARIN_HEADER.search(text):
        return _read_arin_list(text[: header.start()], text[header.end() :])
    return _read_names(text.splitlines())


def _read_names(lines: Iterable[str]) -> Parsed:
    parsed = Parsed()
    for position, line in enumerate(map(str.strip, lines), 1):
        if (found := _NUMBER_NAME_COUNTRY.fullmatch(line)) and (key := asn_key(found[1])):
            country = stated_country(found[3] or "")
            parsed.records.append(keyed_record(ASN, key, country=country, **name_and_holder(found[2], country)))
        elif line:
            reject(parsed, position, "not an AS number followed by a name", line)
    return parsed


def _read_arin_list(preamble: str, table: str) -> Parsed:
    dated = _ARIN_DATE.search(preamble)
    parsed = Parsed(as_of=header_date(dated[0]) if dated else None)
    handles = set()
    for position, line in enumerate(map(str.strip, table.splitlines()), preamble.count("\n") + 1):
        number, name, *_ = [*re.split(r"\s{2,}", line), ""]
        if key := asn_key(number):
            abuse = sorted(set(_ABUSE_HANDLE.findall(line.upper())))
            # Not stored as `name`, because ARIN lists a block that it has transferred under the other registry's name.
            parsed.records.append(keyed_record(ASN, key, "arin", arin_name=name, abuse_contact=abuse))
            handles.update(abuse)
        elif line:
            reject(parsed, position, "no AS number", line)
    parsed.records += [keyed_record(CONTACT, handle) for handle in sorted(handles)]
    return parsed


SOURCE = Source(
    name="asn_names",
    title="Names of autonomous systems",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="Each registry's own terms",
    credit="The RIPE NCC and ARIN",
    reliability="B",
    enabled=False,
    endpoint=Endpoint(
        latest="https://ftp.ripe.net/ripe/asnames/asn.txt",
        more=lambda _: ["https://ftp.arin.net/info/asn.txt"],
        hosts=("ftp.ripe.net", "ftp.arin.net"),
        refresh_hours=24,
    ),
    parse=parse,
    parse_file=dated_by_name(parse),
)
