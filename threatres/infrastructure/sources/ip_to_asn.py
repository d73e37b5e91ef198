"""Which autonomous system announces which addresses: iptoasn.com's tables, or any of the same shape."""

from threatres.infrastructure.model.addresses import asn_key, range_key
from threatres.infrastructure.model.entity_types import ASN, NETWORK
from threatres.infrastructure.sources.common import dated_by_name, described, record, reject, stated_country
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.delimited import delimited_rows
from threatres.tables.unpack import decode, unpack

_UNROUTED = "AS0"


def parse(data: bytes) -> Parsed:
    """Rows of first address, last address, AS number, and then an organisation, or a country and a description."""
    rows = delimited_rows(decode(unpack(data)), ())
    parsed = Parsed()
    systems: dict[str, str] = {}
    for position, row in enumerate(rows, 1):
        key = range_key(row[0], row[1]) if len(row) > 2 else ""
        asn = key and (systems.get(row[2]) or asn_key(row[2]))
        if not asn or "-" in asn:
            # A title or a header can stand above the rows.
            if parsed.records and "".join(row).strip():
                reject(parsed, position, "not a first address, a last address and an AS number", " | ".join(row))
        elif asn == _UNROUTED:
            # Without it, a range that is no longer announced would keep its last ASN.
            parsed.records.append(record(NETWORK, key, routed=False))
        else:
            parsed.records.append(record(NETWORK, key, asn=asn))
            if row[2] not in systems:
                systems[row[2]] = asn
                parsed.records.append(_system(asn, "ipv6" if ":" in key else "ipv4", row[3:]))
    if not parsed.records:
        raise BadPayload("no row starts with a first address, a last address and an AS number")
    return parsed


def _system(asn: str, family: str, cells: list[str]) -> Record:
    if len(cells) < 2 or not (len(cells[0]) == 2 or cells[0] in ("None", "Unknown")):
        return record(ASN, asn, family, holder=" ".join(",".join(cells).strip(",").split()))
    country = stated_country(cells[0])
    return record(ASN, asn, family, country=country, **described(cells[1], country))


SOURCE = Source(
    name="ip_to_asn",
    title="Address-to-ASN tables",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="That of the table; those of ip-location-db are CC BY 4.0",
    credit="iptoasn.com; or Route Views (routeviews.org), the NRO (nro.net) and DB-IP (db-ip.com)",
    reliability="C",
    enabled=False,
    endpoint=Endpoint(
        latest="https://iptoasn.com/data/ip2asn-v4.tsv.gz",
        more=lambda _: ["https://iptoasn.com/data/ip2asn-v6.tsv.gz"],
        hosts=("iptoasn.com",),
        refresh_hours=24,
    ),
    parse=parse,
    parse_file=dated_by_name(parse),
)
