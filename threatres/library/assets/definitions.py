"""The library's assets: its entities, and what its documents mention."""

import dagster as dg

from threatres.library.model.entity_types import MENTIONS
from threatres.model.groups import LIBRARY
from threatres.orchestration.common import observations_key
from threatres.orchestration.tables import TableAsset, from_records
from threatres.resolution.assets.factory import entity_rows, link_rows, resolver_assets
from threatres.workspace import Workspace

_ENTITIES = "library_entities"
_MENTIONED = ("victim_registry", "unified_entities", "infrastructure_entities")
_MENTIONS = TableAsset(
    "library_mentions",
    "Links from works to the addresses, victims, actors and other entities that they name.",
    LIBRARY,
    link_rows(MENTIONS),
    columns={
        "from_id": "uuid: The work.",
        "to_id": "uuid: The entity.",
        "confidence": "real: By the type of document, and how surely the words mean the entity.",
        "evidence": "text: How the entity is written, and how often.",
    },
    deps=[_ENTITIES, *_MENTIONED],
    lineage={"from_id": [f"{_ENTITIES}.id"], "to_id": [f"{asset}.id" for asset in _MENTIONED]},
)
_ENTITY_TABLE = TableAsset(
    _ENTITIES,
    "Works, people, places and concepts, with each work linked to its authors.",
    LIBRARY,
    entity_rows(LIBRARY),
    columns={
        "id": "uuid: Stable. After a merge the other id redirects here.",
        "type": "text: work, person, place, concept, or a proposed author who waits for review.",
        "title": "text: The title of a work, or a name.",
        "golden": "jsonb: Authors, ISBNs and files; or aliases, years and authority ids.",
        "tlp": "tlp: AMBER for a document that has no marking.",
    },
    deps=[observations_key(LIBRARY)],
    lineage=from_records(LIBRARY, "title", "golden"),
    preview=("id", "type", "records", "sources"),
)


def build(workspace: Workspace) -> dg.Definitions:
    mentions = resolver_assets(MENTIONS, _MENTIONS, checks=())
    return dg.Definitions(assets=[resolver_assets(LIBRARY, _ENTITY_TABLE), mentions])
