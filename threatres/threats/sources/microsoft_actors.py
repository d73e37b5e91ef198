"""Microsoft's names for threat actors, mapped to those of other vendors."""

from collections.abc import Mapping

from threatres.model.errors import BadPayload
from threatres.model.groups import ACTORS
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.json_values import read_document, read_each, text, texts
from threatres.tables.headers import header_key
from threatres.threats.model.entity_types import THREAT_ACTOR
from threatres.threats.sources.records import threat_record

_NAME, _ORIGIN, _OTHER_NAMES = map(header_key, ("Threat actor name", "Origin/Threat", "Other names"))


def is_mapping(rows: object) -> bool:
    return isinstance(rows, list) and any(isinstance(row, dict) and _NAME in map(header_key, row) for row in rows)


def read_mapping(rows: object) -> Parsed:
    if not isinstance(rows, list) or not is_mapping(rows):
        raise BadPayload("not Microsoft's mapping: no row has a 'Threat actor name'")
    return read_each(rows, _record)


def _record(row: Mapping[str, object]) -> Record:
    cells = {header_key(header): cell for header, cell in row.items()}
    if not (name := text(cells.get(_NAME))):
        raise ValueError("no name")
    aliases, tags = (texts(",".join(texts(cells.get(column))).split(",")) for column in (_OTHER_NAMES, _ORIGIN))
    return threat_record(name, THREAT_ACTOR, {"name": name, "aliases": aliases, "tags": tags})


SOURCE = Source(
    name="microsoft_actors",
    title="Microsoft threat actor naming",
    kind="reference",
    licence="CC BY 4.0",
    credit="Microsoft Threat Intelligence (github.com/microsoft/mstic)",
    reliability="B",
    group=ACTORS,
    endpoint=Endpoint(
        latest="https://raw.githubusercontent.com/microsoft/mstic/master/PublicFeeds/ThreatActorNaming/"
        "MicrosoftMapping.json",
        hosts=("raw.githubusercontent.com",),
        refresh_hours=24,
    ),
    parse=lambda data: read_mapping(read_document(data)),
)
