"""STIX 2.0 and 2.1 objects as records."""

from collections.abc import Mapping
from typing import Any

from threatres.model.errors import BadPayload
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Parsed, Record
from threatres.model.stix_markings import LEVEL_OF_ID
from threatres.tables.unpack import archive_members
from threatres.threats.model.entity_types import OTHER_OBJECT, RELATIONSHIP, TYPES
from threatres.threats.sources.values import document, flag, moment, number, read_each, record, text, texts

_TLP_NAMES = {level.value: level for level in Tlp} | {"white": Tlp.CLEAR}
_TAGS = ("labels", "threat_actor_types", "malware_types", "tool_types", "indicator_types", "infrastructure_types")
_PLAIN = ("description", "sophistication", "resource_level", "country", "identity_class", "pattern", "objective")


def objects_in(data: bytes) -> list[Any]:
    """Those of a bundle, or of every bundle in an archive."""
    members = archive_members(data, lambda path: path.lower().endswith(".json") and "/._" not in f"/{path}")
    return [one for member in ([data] if members is None else members.values()) for one in objects_of(document(member))]


def objects_of(bundle: Any) -> list[Any]:
    if isinstance(bundle, dict) and "objects" not in bundle and "--" in text(bundle.get("id")):
        return [] if bundle.get("type") == "bundle" else [bundle]
    objects = bundle.get("objects") if isinstance(bundle, dict) else bundle
    if not isinstance(objects, list):
        raise BadPayload("not a STIX bundle: it has no list of objects")
    return objects


def read_objects(objects: list[Any]) -> Parsed:
    """Observables, sightings and custom objects are no entities: only their ids are read."""
    markings = dict(LEVEL_OF_ID)
    for one in objects:
        if isinstance(one, dict) and one.get("type") == "marking-definition" and (level := _defined_tlp(one)):
            markings.setdefault(text(one.get("id")), level)
    parsed = read_each(objects, lambda one: _record(one, markings))
    # A bundle can hold several versions of one object.
    by_age = sorted(parsed.records, key=lambda one: (one.fields.get("modified", ""), str(one.fields)))
    parsed.records = list({one.key: one for one in by_age}.values())
    return parsed


def _defined_tlp(marking: dict[str, Any]) -> Tlp | None:
    definition = marking.get("definition")
    stated = [*(definition.values() if isinstance(definition, dict) else ()), marking.get("name")]
    names = (text(one).lower().removeprefix("tlp:").strip() for one in stated)
    return next((_TLP_NAMES[name] for name in names if name in _TLP_NAMES), None)


def _record(stix: dict[str, Any], markings: Mapping[str, Tlp]) -> Record:
    kind, key, get = text(stix.get("type")).lower(), text(stix.get("id")), stix.get
    if not kind:
        raise ValueError("no type")
    if kind not in (*TYPES, RELATIONSHIP) and key.partition("--")[0] in (*TYPES, RELATIONSHIP):
        raise ValueError("its type is not the one in its id")
    kind = "threat-report" if kind == "report" else kind
    if kind not in (*TYPES, RELATIONSHIP):
        return record(key, OTHER_OBJECT, {"source_id": key})
    granular = [one.get("marking_ref") for one in _objects(get("granular_markings"))]
    marked = [markings[ref] for ref in texts(get("object_marking_refs"), granular) if ref in markings]
    # A marking on some properties says nothing about the others, so it can only add a restriction.
    if not any(ref in markings for ref in texts(get("object_marking_refs"))):
        marked = [level for level in marked if TLP_RANK[level] >= TLP_RANK[Tlp.AMBER]]
    name = text(get("name"))
    fields = {
        "source_id": key,
        "name": name,
        "aliases": [one for one in texts(get("aliases"), get("x_mitre_aliases")) if one != name],
        "tags": texts(*map(get, _TAGS)),
        "motivations": texts(get("primary_motivation"), get("secondary_motivations"), get("personal_motivations")),
        "capabilities": texts(get("capabilities")),
        "is_family": flag(get("is_family")),
        "created": moment(get("created")),
        "modified": moment(get("modified")),
        "start_time": moment(get("first_seen") or get("valid_from") or get("first_observed")),
        "end_time": moment(get("last_seen") or get("valid_until")),
        "observed_time": moment(get("last_observed") or get("last_seen") or get("modified")),
        "confidence": number(get("confidence"), 100),
        "half_life": number(get("x_half_life"), 36_500) or None,
        "tlp": strictest(marked).value if marked else "",
        "external_ids": texts([one.get("external_id") for one in _objects(get("external_references"))]),
        "revoked": flag(get("revoked")) or flag(get("x_mitre_deprecated")) or None,
        **{one: text(get(one)) for one in (*_PLAIN, "relationship_type", "source_ref", "target_ref")},
    }
    return record(key, kind, fields)


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
