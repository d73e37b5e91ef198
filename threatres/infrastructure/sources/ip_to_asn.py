"""Which autonomous system announces which addresses: iptoasn.com's tables, or any of the same shape."""

from threatres.infrastructure.model.addresses import asn_key, range_key
from threatres.infrastructure.model.entity_types import ASN, NETWORK
from threatres.infrastructure.sources.common import (
    COUNTRY_CODE_LENGTH,
    dated_by_name,
    keyed_record,
    name_and_holder,
    reject,
    stated_country,
)
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.delimited import read_delimited
from threatres.tables.unpack import decode, unpack

_UNROUTED = "AS0"
_REQUIRED_COLUMNS = 3


def parse(data: bytes) -> Parsed:
    """Rows of first address, last address, AS number, and then an organisation, or a country and a description."""
    rows = read_delimited(decode(unpack(data)), ()).rows
    parsed = Parsed()
    asn_of_number: dict[str, str] = {}
    for position, row in enumerate(rows, 1):
        first, last, number, *description = row if len(row) >= _REQUIRED_COLUMNS else [""] * _REQUIRED_COLUMNS
        key = range_key(first, last)
        asn = key and (asn_of_number.get(number) or asn_key(number))
        if not asn or "-" in asn:
            # A title or a header can stand above the rows.
            if parsed.records and "".join(row).strip():
                reject(parsed, position, "not a first address, a last address and an AS number", " | ".join(row))
        elif asn == _UNROUTED:
            # Without this record, a range that is no longer announced would keep its last ASN.
            parsed.records.append(keyed_record(NETWORK, key, routed=False))
        else:
            parsed.records.append(keyed_record(NETWORK, key, asn=asn))
            if number not in asn_of_number:
                asn_of_number[number] = asn
                parsed.records.append(_asn_record(asn, "ipv6" if ":" in key else "ipv4", description))
    if not parsed.records:
        raise BadPayload("no row starts with a first address, a last address and an AS number")
    return parsed


def _asn_record(asn: str, family: str, cells: list[str]) -> Record:
    """`cells` are a country and a description, or else an organisation's name that commas may have split."""
    starts_with_country = len(cells) > 1 and (len(cells[0]) == COUNTRY_CODE_LENGTH or cells[0] in ("None", "Unknown"))
    if not starts_with_country:
        return keyed_record(ASN, asn, family, holder=" ".join(",".join(cells).strip(",").split()))
    country = stated_country(cells[0])
    return keyed_record(ASN, asn, family, country=country, **name_and_holder(cells[1], country))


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
