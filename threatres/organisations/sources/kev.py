"""CISA's catalogue of known exploited vulnerabilities, read only for who makes each product."""

from collections.abc import Mapping

from threatres.model.errors import BadPayload
from threatres.model.records import Parsed, Record
from threatres.organisations.model.listings import MAX_NAME_LENGTH, PRODUCT, Product
from threatres.organisations.sources.common import reference_list, weekly
from threatres.sources.json_values import read_document, read_each, text


def _parse(data: bytes) -> Parsed:
    match read_document(data):
        case {"vulnerabilities": list(rows)}:
            return read_each(rows, _record)
    raise BadPayload("not CISA's catalogue: it has no list of 'vulnerabilities'")


def _record(row: Mapping[str, object]) -> Record:
    key, product = text(row.get("cveID")), Product(text(row.get("product")), text(row.get("vendorProject")))
    if not (key and all(product)) or max(map(len, product)) > MAX_NAME_LENGTH:
        raise ValueError("no usable cveID, product or vendorProject")
    return Record(key, product._asdict(), PRODUCT)


SOURCE = reference_list(
    name="kev",
    title="CISA known exploited vulnerabilities",
    licence="CC0",
    credit="Cybersecurity and Infrastructure Security Agency (cisa.gov/known-exploited-vulnerabilities-catalog)",
    reliability="A",
    endpoint=weekly(
        "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json", hosts=("www.cisa.gov",)
    ),
    parse=_parse,
)
