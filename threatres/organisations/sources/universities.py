"""The world's universities and their domains, as volunteers list them."""

from collections.abc import Mapping

from threatres.model.errors import BadPayload
from threatres.model.records import Parsed, Record
from threatres.normalize.places import country_code
from threatres.organisations.model.listings import Listing
from threatres.organisations.sources.common import reference_list, weekly
from threatres.sources.json_values import json_objects, read_document, read_each, text, texts


def _parse(data: bytes) -> Parsed:
    rows = read_document(data)
    if not isinstance(rows, list) or not any("alpha_two_code" in row for row in json_objects(rows)):
        raise BadPayload("not the list of universities: no row has an 'alpha_two_code'")
    return read_each(rows, _record)


def _record(row: Mapping[str, object]) -> Record:
    name, country = text(row.get("name")), country_code(text(row.get("alpha_two_code")))
    listing = Listing(name, websites=texts(row.get("domains")), country=country, sector="Education")
    return listing.as_record(f"{name}|{country}")


SOURCE = reference_list(
    name="universities",
    title="University domains list",
    licence="MIT",
    credit="Hipo's university domains list (github.com/Hipo/university-domains-list)",
    reliability="C",
    endpoint=weekly(
        "https://raw.githubusercontent.com/Hipo/university-domains-list/master/world_universities_and_domains.json",
        hosts=("raw.githubusercontent.com",),
    ),
    parse=_parse,
)
