"""The jobs, sensor and schedule that serve every resolver."""

import dagster as dg

from threatres.orchestration.common import metadata, refusals_as_failures, stages
from threatres.resolution.assets.factory import ACCEPT_JOB, REBUILD_JOB, audit_result
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import preview_all, preview_document
from threatres.workspace import Workspace


def build(workspace: Workspace) -> dg.Definitions:
    @dg.op
    def preview() -> dg.Output[None]:
        with refusals_as_failures():
            return dg.Output(None, metadata=metadata(preview_document(preview_all(workspace))))

    @dg.job(description="Change nothing, and show what would merge and split, with a sample of the weakest merges.")
    def preview_resolve() -> None:
        preview()

    @dg.op
    def audit_everything() -> dg.Output[None]:
        result = audit_result(audit_lineage(workspace, rehash=True))
        if not result.passed:
            raise dg.Failure(result.description, result.metadata, allow_retries=False)
        return dg.Output(None, metadata=result.metadata)

    @dg.job(description="Audit the lineage of every group, and check each payload's SHA-256.")
    def audit() -> None:
        audit_everything()

    everything = stages("resolve", "alert")
    return dg.Definitions(
        jobs=[
            dg.define_asset_job("resolve", everything, description="Normalise, resolve and alert."),
            dg.define_asset_job(ACCEPT_JOB, everything, description="Publish a result that is held."),
            dg.define_asset_job(REBUILD_JOB, stages("resolve"), description="Rewrite all that is derived."),
            preview_resolve,
            audit,
        ],
        schedules=[
            dg.ScheduleDefinition(
                "weekly_audit", job=audit, cron_schedule="30 3 * * 0", default_status=dg.DefaultScheduleStatus.RUNNING
            )
        ],
        sensors=[
            dg.AutomationConditionSensorDefinition(
                "resolve_after_new_data", target=dg.AssetSelection.all(), default_status=dg.DefaultSensorStatus.RUNNING
            )
        ],
    )
