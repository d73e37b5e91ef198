"""The asset that unifies the records of threat feeds."""

import dagster as dg

from threatres.model.groups import ACTORS
from threatres.orchestration.common import observations_key
from threatres.orchestration.tables import TableAsset, from_records
from threatres.resolution.assets.factory import entity_rows, resolver_assets
from threatres.workspace import Workspace

_ENTITY_TABLE = TableAsset(
    "unified_entities",
    "Threat actors, malware and tools, unified across feeds. Events find theirs by the claiming group's name.",
    ACTORS,
    entity_rows(ACTORS),
    columns={
        "id": "uuid: Stable while contributors join and leave.",
        "type": "text: threat-actor, malware, tool or another STIX type.",
        "title": "text: From the preferred source, else the most reliable.",
        "tlp": "tlp: By default, the most restrictive of its contributors'.",
        "golden": "jsonb: Its names, aliases, tags and times, as stated.",
    },
    deps=[observations_key(ACTORS)],
    lineage=from_records(ACTORS, "title", "golden"),
    preview=("id", "type", "records", "sources"),
)


def build(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(assets=[resolver_assets(ACTORS, _ENTITY_TABLE)])
