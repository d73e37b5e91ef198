"""The library's assets: its entities, and what its documents mention."""

import dagster as dg

from threatres.library.model.entity_types import MENTIONS
from threatres.model.groups import LIBRARY
from threatres.orchestration.common import AFTER_NEW_DATA, KINDS, STAGE, columns, metadata
from threatres.resolution.assets.factory import resolver_asset, run_resolver
from threatres.workspace import Workspace

# A condition and not a dependency: a store without infrastructure skips that asset, and Dagster would skip this too.
_NEW_INFRASTRUCTURE = dg.AutomationCondition.asset_matches(
    "infrastructure_entities", dg.AutomationCondition.newly_updated()
)


def build(workspace: Workspace) -> dg.Definitions:
    library_entities = resolver_asset(
        workspace,
        LIBRARY,
        "library_entities",
        "Works, people, places and concepts, with each work linked to its authors.",
        columns(
            id="uuid: Stable. After a merge the other id redirects here.",
            type="text: work, person, place, concept, or a proposed author who waits for review.",
            title="text: The title of a work, or a name.",
            golden="jsonb: Authors, ISBNs and files; or aliases, years and authority ids.",
            tlp="tlp: AMBER for a document that has no marking.",
        ),
    )

    @dg.asset(
        description="Links from works to the addresses, victims, actors and other entities that they name.",
        deps=["library_entities", "victim_registry", "unified_entities"],
        metadata=columns(
            from_id="uuid: The work.",
            to_id="uuid: The entity.",
            confidence="real: By the type of document, and how surely the words mean the entity.",
            evidence="text: How the entity is written, and how often.",
        ),
        automation_condition=AFTER_NEW_DATA | _NEW_INFRASTRUCTURE,
        # Last in a run: after the alerts, and after the infrastructure.
        op_tags={"dagster/priority": "-2"},
        group_name=LIBRARY,
        kinds=KINDS,
        tags={STAGE: "resolve"},
    )
    def library_mentions(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        return dg.MaterializeResult(metadata=metadata(run_resolver(workspace, context, MENTIONS).figures))

    return dg.Definitions(assets=[library_entities, library_mentions])
