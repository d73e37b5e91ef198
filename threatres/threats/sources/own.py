"""The user's own sources of threat entities: files under a name of their choice, and their edits."""

from typing import Any

from threatres.model.groups import ACTORS
from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Source
from threatres.tables.unpack import is_archive, unpack
from threatres.threats.model.entity_types import EDIT, THREAT_ACTOR
from threatres.threats.sources.microsoft_actors import is_mapping, read_mapping
from threatres.threats.sources.misp_galaxy import read_galaxy
from threatres.threats.sources.mitre_attack import GROUP, is_attack
from threatres.threats.sources.stix import objects_in, objects_of, read_objects
from threatres.threats.sources.values import document


def own_source(name: str, reliability: Reliability = "F", tlp: Tlp = Tlp.AMBER) -> Source:
    return Source(
        name,
        name,
        "reference",
        "Your own terms",
        name,
        reliability,
        _parse,
        redistributable=False,
        tlp=tlp,
        group=ACTORS,
    )


def _parse(data: bytes) -> Parsed:
    if is_archive(data := unpack(data)):
        return _read_bundle(objects_in(data))
    content = document(data)
    if isinstance(content, dict) and "values" in content:
        return read_galaxy(content)
    return read_mapping(content) if is_mapping(content) else _read_bundle(objects_of(content))


def _read_bundle(objects: list[Any]) -> Parsed:
    """A bundle keeps its own types. ATT&CK's groups are actors under any name, as MISP's and Microsoft's are."""
    parsed = read_objects(objects)
    if is_attack(objects):
        parsed.records = [one._replace(type=THREAT_ACTOR) if one.type == GROUP else one for one in parsed.records]
    return parsed


def _parse_edit(data: bytes) -> Parsed:
    fields = document(data)
    return Parsed([Record(fields["amends"], fields, EDIT)])


# An edit is a record like any other, so that the values it sets trace to archived bytes. Each carries its own marking.
EDITS = Source(
    "edits",
    "Edits",
    "reference",
    "Your own terms",
    "Edited here",
    "A",
    _parse_edit,
    redistributable=False,
    group=ACTORS,
)
