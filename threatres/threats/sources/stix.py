"""Reads STIX 2.0 and 2.1 objects as records."""

from collections.abc import Mapping

from threatres.model.errors import BadPayload
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Parsed, Record
from threatres.model.stix_markings import LEVEL_OF_ID
from threatres.sources.json_values import (
    flag,
    json_objects,
    read_document,
    read_each,
    text,
    texts,
    timestamp,
    whole_number,
)
from threatres.tables.unpack import archive_members
from threatres.threats.model.entity_types import MAX_CONFIDENCE, MAX_HALF_LIFE_DAYS, OTHER_OBJECT, RELATIONSHIP, TYPES
from threatres.threats.sources.records import threat_record

_TLP_NAMES = {level.value: level for level in Tlp} | {"white": Tlp.CLEAR}
_TAG_PROPERTIES = (
    "labels",
    "threat_actor_types",
    "malware_types",
    "tool_types",
    "indicator_types",
    "infrastructure_types",
)
_TEXT_PROPERTIES = (
    "description",
    "sophistication",
    "resource_level",
    "country",
    "identity_class",
    "pattern",
    "objective",
)
_RELATIONSHIP_PROPERTIES = ("relationship_type", "source_ref", "target_ref")


def objects_in_file(data: bytes) -> list[object]:
    """The objects of a bundle, or of every bundle in an archive."""
    members = archive_members(data, lambda path: path.lower().endswith(".json") and "/._" not in f"/{path}")
    files = [data] if members is None else members.values()
    return [stix for file in files for stix in objects_in_bundle(read_document(file))]


def objects_in_bundle(bundle: object) -> list[object]:
    """A bare list of objects, or a single object, is accepted too."""
    if isinstance(bundle, dict) and "objects" not in bundle and "--" in text(bundle.get("id")):
        return [] if bundle.get("type") == "bundle" else [bundle]
    objects = bundle.get("objects") if isinstance(bundle, dict) else bundle
    if not isinstance(objects, list):
        raise BadPayload("not a STIX bundle: it has no list of objects")
    return objects


def read_objects(objects: list[object]) -> Parsed:
    """Of observables, sightings and custom objects, which form no entity, only the id is read."""
    markings = dict(LEVEL_OF_ID)
    for stix in json_objects(objects):
        if stix.get("type") == "marking-definition" and (level := _defined_tlp(stix)):
            markings.setdefault(text(stix.get("id")), level)
    parsed = read_each(objects, lambda stix: _record(stix, markings))
    # A bundle can hold several versions of one object. Keep the latest.
    oldest_first = sorted(parsed.records, key=lambda record: (record.fields.get("modified", ""), str(record.fields)))
    parsed.records = list({record.key: record for record in oldest_first}.values())
    return parsed


def _defined_tlp(marking: Mapping[str, object]) -> Tlp | None:
    definition = marking.get("definition")
    stated = [*(definition.values() if isinstance(definition, dict) else ()), marking.get("name")]
    names = (text(value).lower().removeprefix("tlp:").strip() for value in stated)
    return next((_TLP_NAMES[name] for name in names if name in _TLP_NAMES), None)


def _record(stix: Mapping[str, object], markings: Mapping[str, Tlp]) -> Record:
    kind, key, get = text(stix.get("type")).lower(), text(stix.get("id")), stix.get
    if not kind:
        raise ValueError("no type")
    if kind not in (*TYPES, RELATIONSHIP) and key.partition("--")[0] in (*TYPES, RELATIONSHIP):
        raise ValueError("its type is not the one in its id")
    kind = "threat-report" if kind == "report" else kind
    if kind not in (*TYPES, RELATIONSHIP):
        return threat_record(key, OTHER_OBJECT, {"source_id": key})
    granular = [marking.get("marking_ref") for marking in json_objects(get("granular_markings"))]
    marked = [markings[ref] for ref in texts(get("object_marking_refs"), granular) if ref in markings]
    # A granular marking covers only some properties, so it can restrict the object but cannot release it.
    if not any(ref in markings for ref in texts(get("object_marking_refs"))):
        marked = [level for level in marked if TLP_RANK[level] >= TLP_RANK[Tlp.AMBER]]
    name = text(get("name"))
    fields = {
        "source_id": key,
        "name": name,
        "aliases": [alias for alias in texts(get("aliases"), get("x_mitre_aliases")) if alias != name],
        "tags": texts(*map(get, _TAG_PROPERTIES)),
        "motivations": texts(get("primary_motivation"), get("secondary_motivations"), get("personal_motivations")),
        "capabilities": texts(get("capabilities")),
        "is_family": flag(get("is_family")),
        "created": timestamp(get("created")),
        "modified": timestamp(get("modified")),
        "start_time": timestamp(get("first_seen") or get("valid_from") or get("first_observed")),
        "end_time": timestamp(get("last_seen") or get("valid_until")),
        "observed_time": timestamp(get("last_observed") or get("last_seen") or get("modified")),
        "confidence": whole_number(get("confidence"), MAX_CONFIDENCE),
        "half_life": whole_number(get("x_half_life"), MAX_HALF_LIFE_DAYS) or None,
        "tlp": strictest(marked).value if marked else "",
        "external_ids": texts([cited.get("external_id") for cited in json_objects(get("external_references"))]),
        "revoked": flag(get("revoked")) or flag(get("x_mitre_deprecated")) or None,
        **{field: text(get(field)) for field in (*_TEXT_PROPERTIES, *_RELATIONSHIP_PROPERTIES)},
    }
    return threat_record(key, kind, fields)
