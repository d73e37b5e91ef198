"""MITRE ATT&CK: its groups, software and campaigns, and the relationships among them."""

from threatres.model.groups import ACTORS
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.json_values import json_objects
from threatres.threats.model.entity_types import INTRUSION_SET, MALWARE, OTHER_OBJECT, RELATIONSHIP, THREAT_ACTOR, TOOL
from threatres.threats.sources.stix import objects_in_file, read_objects

_URL = "https://raw.githubusercontent.com/mitre/cti/master/{0}-attack/{0}-attack.json"
_TYPES = {INTRUSION_SET: THREAT_ACTOR, MALWARE: MALWARE, TOOL: TOOL, "campaign": "campaign"}


def is_attack(objects: list[object]) -> bool:
    """Whether a bundle is a copy of ATT&CK: all its groups, software and campaigns have ATT&CK's own properties."""
    return all(
        any(name.startswith("x_mitre_") for name in stix)
        for stix in json_objects(objects)
        if stix.get("type") in (*_TYPES, THREAT_ACTOR)
    )


def _parse(data: bytes) -> Parsed:
    parsed = read_objects(objects_in_file(data))
    threats = {
        record.key: record._replace(type=_TYPES[record.type]) for record in parsed.records if record.type in _TYPES
    }
    relationships = [
        record
        for record in parsed.records
        if record.type == RELATIONSHIP
        and all(record.fields.get(end) in threats for end in ("source_ref", "target_ref"))
    ]
    # ATT&CK is also published as one file for each object. A file with some other object must not fail as empty.
    others = [record._replace(type=OTHER_OBJECT) for record in parsed.records if record.type != RELATIONSHIP]
    parsed.records = [*threats.values(), *relationships] or others
    return parsed


SOURCE = Source(
    name="mitre_attack",
    title="MITRE ATT&CK",
    kind="reference",
    licence="ATT&CK terms of use: copies must carry MITRE's copyright and licence",
    credit="© The MITRE Corporation. Reproduced and distributed with the permission of The MITRE Corporation",
    reliability="A",
    group=ACTORS,
    endpoint=Endpoint(
        latest=_URL.format("enterprise"),
        more=lambda _: map(_URL.format, ("mobile", "ics")),
        hosts=("raw.githubusercontent.com",),
        refresh_hours=7 * 24,
    ),
    parse=_parse,
)
