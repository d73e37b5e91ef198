"""The company database of datenanfragen.de, which says what services and brands each company runs."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from threatres.model.errors import BadPayload
from threatres.model.records import Parsed, Record
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.sources.common import reference_list, weekly
from threatres.sources.json_values import json_objects, read_document, read_each, text, texts
from threatres.tables.unpack import archive_members

_FORMERLY = re.compile(r" ?\((?:formerly|ehem\.?|ehemals)\)\.?$")


def _parse(data: bytes) -> Parsed:
    """Reads an archive of the repository, or one company's file."""
    members = archive_members(data, lambda path: PurePosixPath(path).match("companies/*.json"))
    rows = [read_document(data)] if members is None else [_company(members[path]) for path in sorted(members)]
    if not any("slug" in row for row in json_objects(rows)):
        raise BadPayload("not datenanfragen's companies: no file in a folder `companies` has a 'slug'")
    return read_each(rows, _record)


def _company(data: bytes) -> object:
    """A damaged file gives its fault, which is then quarantined like any other item that is not an object."""
    try:
        return read_document(data)
    except BadPayload as fault:
        return str(fault)


def _record(row: Mapping[str, object]) -> Record:
    # The address is often that of a European branch, so it gives no country.
    ties = [
        StatedTie(Relation.FORMER_NAME if _FORMERLY.search(name) else Relation.BRAND, _FORMERLY.sub("", name))
        for name in texts(row.get("runs"))
    ]
    return Listing(text(row.get("name")), websites=texts(row.get("web")), ties=ties).as_record(text(row.get("slug")))


SOURCE = reference_list(
    name="datenanfragen",
    title="Datenanfragen.de",
    licence="CC0",
    credit="Datenanfragen.de e. V. (github.com/datenanfragen/data)",
    reliability="C",
    endpoint=weekly(
        "https://codeload.github.com/datenanfragen/data/tar.gz/refs/heads/master", hosts=("codeload.github.com",)
    ),
    parse=_parse,
)
