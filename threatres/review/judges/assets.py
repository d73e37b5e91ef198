"""Model judges. The group exists only when some are configured, and nothing in it runs by itself."""

from collections.abc import Mapping

import dagster as dg
from pydantic import Field

from threatres.orchestration.common import KINDS, metadata, refusals_as_failures
from threatres.orchestration.runner import RunOutcome, materialize
from threatres.review.judges.service import apply_verdicts, ask_about_queue, calibrate
from threatres.workspace import Workspace

_GROUP = "judges"


class ApplyConfig(dg.Config):
    types: list[str] = Field(default=[], description="Only these entity types.")


class AskConfig(ApplyConfig):
    limit: int = Field(default=100, ge=0, description="The most cases to ask about.")


def build(workspace: Workspace) -> dg.Definitions:
    if not workspace.settings.tables.get("judges"):
        return dg.Definitions()

    @dg.asset(deps=["event_clusters"], group_name=_GROUP, kinds=KINDS)
    def judge_answers(config: AskConfig) -> dg.MaterializeResult[None]:
        """Each judge's answer to cases in the review queue. This is the dry run: it decides nothing."""
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=metadata(vars(ask_about_queue(workspace, config.limit, config.types))))

    @dg.asset(deps=[judge_answers], group_name=_GROUP, kinds=KINDS)
    def judge_decisions(config: ApplyConfig) -> dg.MaterializeResult[None]:
        """The verdicts on which the judges agreed, as decisions. The next resolve acts on them."""
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=metadata(vars(apply_verdicts(workspace, config.types))))

    @dg.asset(deps=["event_clusters"], group_name=_GROUP, kinds=KINDS)
    def judge_calibration(config: AskConfig) -> dg.MaterializeResult[None]:
        """Each judge, and all together, scored against the human decisions on file."""
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=metadata(vars(calibrate(workspace, config.limit, config.types))))

    return dg.Definitions(assets=[judge_answers, judge_decisions, judge_calibration])


def materialize_asset(workspace: Workspace, asset: str, config: Mapping[str, object]) -> RunOutcome:
    return materialize(workspace, _GROUP, dg.AssetSelection.assets(asset), {asset: config})
