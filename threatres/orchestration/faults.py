"""Shows a fault in the settings as a failing asset, so that the code location still loads."""

from collections.abc import Sequence

import dagster as dg

from threatres.model.errors import Refusal
from threatres.orchestration.graph import build_definitions
from threatres.workspace import Workspace


def load_definitions() -> dg.Definitions:
    try:
        workspace = Workspace()
        definitions = build_definitions(workspace)
    except (Refusal, dg.DagsterInvalidDefinitionError) as fault:
        # Going on with defaults could collect from a source that the unreadable settings turn off.
        return _fault_definitions([f"Nothing runs until this is mended: {fault}"])
    faults = list(workspace.registry.faults.values())
    return dg.Definitions.merge(definitions, _fault_definitions(faults)) if faults else definitions


def _fault_definitions(faults: Sequence[str]) -> dg.Definitions:
    @dg.asset(
        description="threatres.toml has a fault. Mend it, then reload the definitions.",
        group_name="settings",
        metadata={"faults": dg.MetadataValue.text("\n".join(faults))},
        automation_condition=dg.AutomationCondition.initial_evaluation(),
    )
    def settings_faults() -> None:
        raise dg.Failure("\n".join(faults), allow_retries=False)

    return dg.Definitions(assets=[settings_faults])
