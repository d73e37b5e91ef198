"""MITRE ATT&CK: its groups, software and campaigns, and the relationships among them."""

from typing import Any

from threatres.model.groups import ACTORS
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.threats.model.entity_types import MALWARE, OTHER_OBJECT, RELATIONSHIP, THREAT_ACTOR, TOOL
from threatres.threats.sources.stix import objects_in, read_objects

_ADDRESS = "https://raw.githubusercontent.com/mitre/cti/master/{0}-attack/{0}-attack.json"
GROUP = "intrusion-set"
_TYPES = {GROUP: THREAT_ACTOR, MALWARE: MALWARE, TOOL: TOOL, "campaign": "campaign"}


def is_attack(objects: list[Any]) -> bool:
    """Whether the groups, software and campaigns are all ATT&CK's, unlike those of a bundle that only cites some."""
    return all(
        any(name.startswith("x_mitre_") for name in one)
        for one in objects
        if isinstance(one, dict) and one.get("type") in (*_TYPES, THREAT_ACTOR)
    )


def _parse(data: bytes) -> Parsed:
    parsed = read_objects(objects_in(data))
    entities = {one.key: one._replace(type=_TYPES[one.type]) for one in parsed.records if one.type in _TYPES}
    ties = [
        one
        for one in parsed.records
        if one.type == RELATIONSHIP and all(one.fields.get(end) in entities for end in ("source_ref", "target_ref"))
    ]
    # ATT&CK is also published as one file for each object, and a folder of those must load whole.
    others = [one._replace(type=OTHER_OBJECT) for one in parsed.records if one.type != RELATIONSHIP]
    parsed.records = [*entities.values(), *ties] or others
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
        latest=_ADDRESS.format("enterprise"),
        more=lambda _: map(_ADDRESS.format, ("mobile", "ics")),
        hosts=("raw.githubusercontent.com",),
        refresh_hours=7 * 24,
    ),
    parse=_parse,
)
