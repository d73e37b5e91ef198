"""The Research Organization Registry, in its schema 2: companies, hospitals, universities and public bodies."""

from collections.abc import Iterator, Mapping

from threatres.model.errors import BadPayload
from threatres.model.records import Parsed, Record
from threatres.normalize.places import country_code
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.sources.common import reference_list, weekly
from threatres.sources.json_values import json_objects, read_document, read_each, text, texts
from threatres.tables.unpack import archive_members, is_archive

# `related` is left out, because it is not ownership.
_RELATIONS = {
    "parent": Relation.PARENT,
    "child": Relation.SUBSIDIARY,
    "predecessor": Relation.FORMER_NAME,
    "successor": Relation.LATER_NAME,
}
# An organisation can have several types, and the first of these that it has gives its sector.
_SECTORS = {"healthcare": "Healthcare", "education": "Education", "government": "Government"}
_SCHEMA_2_ENDING = "_schema_v2.json"


def _parse(data: bytes) -> Parsed:
    document = read_document(_json_file(data))
    # The reply that says where the newest dump is has no records of its own.
    if isinstance(document, dict) and _dump_address(document):
        return Parsed()
    rows = document.get("items") if isinstance(document, dict) else document
    if not isinstance(rows, list) or not any("names" in row for row in json_objects(rows)):
        raise BadPayload("not ROR's records in schema 2: none has 'names'")
    return read_each(rows, _record)


def _json_file(data: bytes) -> bytes:
    """The data itself, or the JSON in a dump's zip. Dumps from before December 2025 hold both schemas."""
    for ending in (_SCHEMA_2_ENDING, ".json"):
        members = archive_members(data, lambda path: path.endswith(ending))  # noqa: B023
        if members is None:
            return data
        if members:
            return members[max(members)]
    raise BadPayload("an archive without a JSON file")


def _record(row: Mapping[str, object]) -> Record:
    names = [(text(name.get("value")), texts(name.get("types"))) for name in json_objects(row.get("names"))]
    shown = next((name for name, types in names if "ror_display" in types), "")
    place = next(
        iter(json_objects([place.get("geonames_details") for place in json_objects(row.get("locations"))])), {}
    )
    country = country_code(text(place.get("country_code")))
    links = [link.get("value") for link in json_objects(row.get("links")) if link.get("type") == "website"]
    listing = Listing(
        shown,
        aliases=texts([name for name, types in names if name != shown and "acronym" not in types]),
        acronyms=texts([name for name, types in names if "acronym" in types]),
        websites=texts(row.get("domains"), links),
        country=country,
        region=text(place.get("country_subdivision_code")) if country == "US" else "",
        sector=next((sector for kind, sector in _SECTORS.items() if kind in texts(row.get("types"))), ""),
        ties=list(_ties(row)),
        withdrawn=row.get("status") == "withdrawn",
    )
    return listing.as_record(text(row.get("id")))


def _ties(row: Mapping[str, object]) -> Iterator[StatedTie]:
    for other in json_objects(row.get("relationships")):
        if relation := _RELATIONS.get(text(other.get("type"))):
            yield StatedTie(relation, text(other.get("label")), text(other.get("id")))


def _dump_address(reply: Mapping[str, object]) -> str | None:
    """The last file of the first record in Zenodo's list of ROR's releases."""
    match reply:
        case {"hits": {"hits": [{"files": [*_, {"links": {"self": str(address)}}]}, *_]}}:
            return address
    return None


def _next_page(_address: str, data: bytes) -> str | None:
    reply = None if is_archive(data) else read_document(data)
    return _dump_address(reply) if isinstance(reply, dict) else None


SOURCE = reference_list(
    name="ror",
    title="Research Organization Registry",
    licence="CC0",
    credit="Research Organization Registry (ror.org)",
    reliability="B",
    endpoint=weekly(
        "https://zenodo.org/api/communities/ror-data/records?q=&sort=newest",
        hosts=("zenodo.org",),
        may_be_empty=True,
        next_page=_next_page,
    ),
    parse=_parse,
)
