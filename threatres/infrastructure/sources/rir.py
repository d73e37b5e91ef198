"""The regional registries' daily statistics: which networks and AS numbers went to which country and holder."""

from functools import lru_cache

from threatres.infrastructure.model.addresses import asn_key, counted_key, network_key
from threatres.infrastructure.model.entity_types import ASN, NETWORK, ORGANISATION
from threatres.infrastructure.sources.common import moment, record, reject, stated_country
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


def parse(data: bytes) -> Parsed:
    lines = enumerate(map(str.strip, decode(unpack(data)).splitlines()), 1)
    rows = [(at, line.split("|")) for at, line in lines if line and not line.startswith("#")]
    header = rows[0][1] if rows else []
    if len(header) < 6 or not header[0][:1].isdigit() or not header[3].isdigit():
        raise BadPayload("not a registry's delegation file, which starts with version|registry|serial|records|...")
    rows = [(at, row) for at, row in rows[1:] if row[-1] != "summary"]
    if len(rows) < int(header[3]):
        raise BadPayload(f"truncated: its header announces {int(header[3]):,} records, and it holds {len(rows):,}")

    parsed = Parsed(as_of=moment(_day(header[5])))
    holders = {}
    for position, row in rows:
        if len(row) < 7 or not (key := _key(*row[2:5])):
            reject(parsed, position, "no network or AS number", "|".join(row))
            continue
        registry = row[0].lower()
        # An id means something only within its own registry.
        holder = f"{registry}:{row[7]}" if len(row) > 7 and row[7] else ""
        stated = {"country": stated_country(row[1]), "registered": _day(row[5]), "status": row[6], "holder_id": holder}
        parsed.records.append(record(ASN if row[2] == "asn" else NETWORK, key, registry=registry, **stated))
        if holder:
            holders[holder] = registry
    parsed.records += [record(ORGANISATION, holder, registry=registry) for holder, registry in holders.items()]
    return parsed


def _key(kind: str, start: str, value: str) -> str:
    if not value.isdecimal():
        return ""
    if kind == "asn":
        return asn_key(f"{start}-{int(start) + int(value) - 1}") if start.isdecimal() else ""
    if kind == "ipv4":
        return counted_key(start, int(value))
    return network_key(f"{start}/{value}") if kind == "ipv6" else ""


@lru_cache(maxsize=1 << 14)
def _day(digits: str) -> str:
    return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}") if len(digits) == 8 else ""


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
