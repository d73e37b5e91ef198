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


class _Delegation(NamedTuple):
    registry: str
    country: str
    type: str
    start: str
    # A number of addresses or AS numbers, or for IPv6 a prefix length.
    size: str
    date: str
    status: str
    # Only the extended format has this column.
    holder_id: str = ""


_HEADER_COLUMNS, _ROW_COLUMNS = len(_DelegationHeader._fields), len(_Delegation._fields)
_REQUIRED_ROW_COLUMNS = _ROW_COLUMNS - len(_Delegation._field_defaults)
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
        row = _Delegation(*cells[:_ROW_COLUMNS]) if len(cells) >= _REQUIRED_ROW_COLUMNS else None
        if not row or not (key := _key(row)):
            reject(parsed, position, "no network or AS number", "|".join(cells))
            continue
        registry = row.registry.lower()
        # A holder's id is unique only within its registry.
        holder = f"{registry}:{row.holder_id}" if row.holder_id else ""
        record = keyed_record(
            ASN if row.type == "asn" else NETWORK,
            key,
            registry=registry,
            country=stated_country(row.country),
            registered=_day(row.date),
            status=row.status,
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


def _key(row: _Delegation) -> str:
    if not row.size.isdecimal():
        return ""
    if row.type == "asn":
        return asn_key(f"{row.start}-{int(row.start) + int(row.size) - 1}") if row.start.isdecimal() else ""
    if row.type == "ipv4":
        return counted_key(row.start, int(row.size))
    return network_key(f"{row.start}/{row.size}") if row.type == "ipv6" else ""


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
