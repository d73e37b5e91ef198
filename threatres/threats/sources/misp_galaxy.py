"""The MISP galaxies of threat actors, ransomware and tools."""

from typing import Any

from threatres.model.errors import BadPayload
from threatres.model.groups import ACTORS
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Endpoint, Source
from threatres.threats.model.entity_types import MALWARE, THREAT_ACTOR, TOOL
from threatres.threats.sources.values import document, flag, read_each, record, text, texts

_ADDRESS = "https://raw.githubusercontent.com/MISP/misp-galaxy/main/clusters/{}.json"
_TYPES = {"threat-actor": THREAT_ACTOR, "ransomware": MALWARE, "tool": TOOL}


def read_galaxy(galaxy: Any) -> Parsed:
    if not isinstance(galaxy, dict) or not isinstance(galaxy.get("values"), list):
        raise BadPayload("not a MISP galaxy: it has no list of values")
    if (kind := text(galaxy.get("type"))) not in _TYPES:
        raise BadPayload(f"a MISP galaxy of type {kind!r}; the types that load are {', '.join(_TYPES)}")
    leak_addresses: set[str] = set()

    def read(entry: dict[str, Any]) -> Record:
        name, meta = text(entry.get("value")), entry["meta"] if isinstance(entry.get("meta"), dict) else {}
        if not name:
            raise ValueError("no name")
        if kind == "ransomware":
            leak_addresses.update(texts(meta.get("links")))
        related = entry["related"] if isinstance(entry.get("related"), list) else []
        fields = {
            "source_id": text(entry.get("uuid")),
            "name": name,
            "aliases": [one for one in texts(meta.get("synonyms")) if one != name],
            "description": text(entry.get("description")),
            "country": text(meta.get("country")),
            "tags": texts(meta.get("type"), meta.get("cfr-type-of-incident"), kind if kind == "ransomware" else None),
            "motivations": texts(meta.get("motive")),
            "capabilities": texts(meta.get("capabilities")),
            "related": texts(
                [f"{one.get('type', 'related')} {one.get('dest-uuid')}" for one in related if isinstance(one, dict)]
            ),
            "revoked": flag(entry.get("revoked")) or None,
        }
        return record(f"{kind}:{fields['source_id'] or name}", _TYPES[kind], fields)

    parsed = read_each(galaxy["values"], read)
    parsed.leak_addresses = leak_addresses
    return parsed


SOURCE = Source(
    name="misp_galaxy",
    title="MISP galaxies",
    kind="reference",
    licence="CC0 1.0",
    credit="The MISP Project and the galaxies' authors (github.com/MISP/misp-galaxy)",
    reliability="C",
    group=ACTORS,
    endpoint=Endpoint(
        latest=_ADDRESS.format("threat-actor"),
        more=lambda _: map(_ADDRESS.format, ("ransomware", "tool")),
        hosts=("raw.githubusercontent.com",),
        refresh_hours=24,
    ),
    parse=lambda data: read_galaxy(document(data)),
)
