"""The regional registries' daily statistics: which networks and AS numbers went to which country and holder."""

from functools import lru_cache
from typing import NamedTuple

from threatres.infrastructure.model.addresses import asn_key, counted_key, network_key
from threatres.infrastructure.model.entity_types import ASN, NETWORK, ORGANISATION
from threatres.infrastructure.sources.common import header_date, keyed_record, reject, stated_country
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed
from threatres.normalize.dates import parse_date
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, unpack

_HOSTS = {
    "afrinic": "ftp.afrinic.net",
    "apnic": "ftp.apnic.net",
    "arin": "ftp.arin.net",
    "lacnic": "ftp.lacnic.net",
    "ripencc": "ftp.ripe.net",
}
_URLS = [f"https://{host}/pub/stats/{name}/delegated-{name}-extended-latest" for name, host in _HOSTS.items()]


class _DelegationHeader(NamedTuple):
    version: str
    registry: str
    serial: str
    records: str
    start_date: str
    end_date: str


_HEADER_COLUMNS = len(_DelegationHeader._fields)
# The extended format adds the holder's id after these.
_ROW_COLUMNS = 7
# Enough for every day since the registries began.
_DAYS_CACHED = 1 << 14


def parse(data: bytes) -> Parsed:
    lines = enumerate(map(str.strip, decode(unpack(data)).splitlines()), 1)
    rows = [(position, line.split("|")) for position, line in lines if line and not line.startswith("#")]
    header = _header(rows[0][1] if rows else [])
    rows = [(position, cells) for position, cells in rows[1:] if cells[-1] != "summary"]
    if len(rows) < (announced := int(header.records)):
        raise BadPayload(f"truncated: its header announces {announced:,} records, and it holds {len(rows):,}")

    parsed = Parsed(as_of=header_date(_day(header.end_date)))
    holders = {}
    for position, cells in rows:
        padded = cells if len(cells) >= _ROW_COLUMNS else [""] * _ROW_COLUMNS
        registry, country, resource_type, start, size, date, status, *extended = padded
        if not (key := _key(resource_type, start, size)):
            reject(parsed, position, "no network or AS number", "|".join(cells))
            continue
        registry = registry.lower()
        # A holder's id is unique only within its registry.
        holder = f"{registry}:{extended[0]}" if extended and extended[0] else ""
        record = keyed_record(
            ASN if resource_type == "asn" else NETWORK,
            key,
            registry=registry,
            country=stated_country(country),
            registered=_day(date),
            status=status,
            holder_id=holder,
        )
        parsed.records.append(record)
        if holder:
            holders[holder] = registry
    parsed.records += [keyed_record(ORGANISATION, holder, registry=registry) for holder, registry in holders.items()]
    return parsed


def _header(cells: list[str]) -> _DelegationHeader:
    header = _DelegationHeader(*cells[:_HEADER_COLUMNS]) if len(cells) >= _HEADER_COLUMNS else None
    if not header or not header.version[:1].isdigit() or not header.records.isdigit():
        raise BadPayload("not a registry's delegation file, which starts with version|registry|serial|records|...")
    return header


def _key(resource_type: str, start: str, size: str) -> str:
    """`size` is a number of addresses or AS numbers, or for IPv6 a prefix length."""
    if not size.isdecimal():
        return ""
    if resource_type == "asn":
        return asn_key(f"{start}-{int(start) + int(size) - 1}") if start.isdecimal() else ""
    if resource_type == "ipv4":
        return counted_key(start, int(size))
    return network_key(f"{start}/{size}") if resource_type == "ipv6" else ""


@lru_cache(maxsize=_DAYS_CACHED)
def _day(digits: str) -> str:
    return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}") if len(digits) == len("YYYYMMDD") else ""


SOURCE = Source(
    name="rir",
    title="Regional Internet registries",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="Each registry's own terms",
    credit="AFRINIC, APNIC, ARIN, LACNIC and the RIPE NCC",
    reliability="A",
    enabled=False,
    endpoint=Endpoint(latest=_URLS[0], more=lambda _: _URLS[1:], hosts=tuple(_HOSTS.values()), refresh_hours=24),
    parse=parse,
)
