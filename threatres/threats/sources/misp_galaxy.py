"""The MISP galaxies of threat actors, ransomware and tools."""

from collections.abc import Mapping

from threatres.model.errors import BadPayload
from threatres.model.groups import ACTORS
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.json_values import flag, json_objects, read_document, read_each, text, texts
from threatres.threats.model.entity_types import MALWARE, THREAT_ACTOR, TOOL
from threatres.threats.sources.records import threat_record

_URL = "https://raw.githubusercontent.com/MISP/misp-galaxy/main/clusters/{}.json"
_TYPES = {"threat-actor": THREAT_ACTOR, "ransomware": MALWARE, "tool": TOOL}


def read_galaxy(galaxy: object) -> Parsed:
    if not isinstance(galaxy, dict) or not isinstance(galaxy.get("values"), list):
        raise BadPayload("not a MISP galaxy: it has no list of values")
    if (kind := text(galaxy.get("type"))) not in _TYPES:
        raise BadPayload(f"a MISP galaxy of type {kind!r}; the types that load are {', '.join(_TYPES)}")
    leak_addresses: set[str] = set()

    def read(entry: Mapping[str, object]) -> Record:
        if not (name := text(entry.get("value"))):
            raise ValueError("no name")
        meta = stated if isinstance(stated := entry.get("meta"), dict) else {}
        if kind == "ransomware":
            leak_addresses.update(texts(meta.get("links")))
        related = json_objects(entry.get("related"))
        uuid = text(entry.get("uuid"))
        fields = {
            "source_id": uuid,
            "name": name,
            "aliases": [alias for alias in texts(meta.get("synonyms")) if alias != name],
            "description": text(entry.get("description")),
            "country": text(meta.get("country")),
            "tags": texts(meta.get("type"), meta.get("cfr-type-of-incident"), kind if kind == "ransomware" else None),
            "motivations": texts(meta.get("motive")),
            "capabilities": texts(meta.get("capabilities")),
            "related": texts([f"{link.get('type', 'related')} {link.get('dest-uuid')}" for link in related]),
            "revoked": flag(entry.get("revoked")) or None,
        }
        return threat_record(f"{kind}:{uuid or name}", _TYPES[kind], fields)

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
        latest=_URL.format("threat-actor"),
        more=lambda _: map(_URL.format, ("ransomware", "tool")),
        hosts=("raw.githubusercontent.com",),
        refresh_hours=24,
    ),
    parse=lambda data: read_galaxy(read_document(data)),
)
