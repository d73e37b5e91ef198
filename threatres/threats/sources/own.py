"""The user's own sources of threat entities: files under a name of their choice, and their edits."""

from threatres.model.groups import ACTORS
from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Source
from threatres.sources.json_values import read_document
from threatres.tables.unpack import decode, is_archive, read_json, unpack
from threatres.threats.model.entity_types import EDIT, INTRUSION_SET, THREAT_ACTOR
from threatres.threats.sources.microsoft_actors import is_mapping, read_mapping
from threatres.threats.sources.misp_galaxy import read_galaxy
from threatres.threats.sources.mitre_attack import is_attack
from threatres.threats.sources.stix import objects_in_bundle, objects_in_file, read_objects


def own_source(name: str, reliability: Reliability = "F", tlp: Tlp = Tlp.AMBER) -> Source:
    return Source(
        name=name,
        title=name,
        kind="reference",
        licence="Your own terms",
        credit=name,
        reliability=reliability,
        parse=_parse,
        redistributable=False,
        tlp=tlp,
        group=ACTORS,
    )


def _parse(data: bytes) -> Parsed:
    if is_archive(data := unpack(data)):
        return _read_bundle(objects_in_file(data))
    content = read_document(data)
    if isinstance(content, dict) and "values" in content:
        return read_galaxy(content)
    return read_mapping(content) if is_mapping(content) else _read_bundle(objects_in_bundle(content))


def _read_bundle(objects: list[object]) -> Parsed:
    """Objects keep their STIX types, except that the groups in a copy of ATT&CK become actors, to match other feeds."""
    parsed = read_objects(objects)
    if is_attack(objects):
        parsed.records = [
            record._replace(type=THREAT_ACTOR) if record.type == INTRUSION_SET else record for record in parsed.records
        ]
    return parsed


def _parse_edit(data: bytes) -> Parsed:
    fields = read_json(decode(data))
    return Parsed([Record(fields["amends"], fields, EDIT)])


# An edit is a record like any other, so that its values trace to archived bytes. Each has its own TLP.
EDITS = Source(
    name="edits",
    title="Edits",
    kind="reference",
    licence="Your own terms",
    credit="Edited here",
    reliability="A",
    parse=_parse_edit,
    redistributable=False,
    group=ACTORS,
)
