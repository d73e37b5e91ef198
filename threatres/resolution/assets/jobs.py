"""The jobs, sensor and schedule that serve every resolver."""

from collections.abc import Collection, Iterable

import dagster as dg

from threatres.model.markings import Tlp
from threatres.orchestration.common import stages
from threatres.orchestration.resources import Store
from threatres.orchestration.settings import ExecutorSettings
from threatres.resolution.assets.checks import ACCEPT_JOB, PREVIEW_JOB, lineage_finding
from threatres.resolution.assets.factory import RESOLVER_TAG, ResolveConfig
from threatres.resolution.assets.preview import named_ids, preview_page
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import preview_all
from threatres.resolution.store.records import records_of
from threatres.review.judges.store import watched_records
from threatres.workspace import Workspace

REBUILD_JOB = "rebuild"


@dg.op
def preview(store: Store) -> dg.Output[None]:
    with store.guarded() as workspace:
        previews = preview_all(workspace)
        page = preview_page(previews, _public_and_unwatched(store, named_ids(previews)))
    return dg.Output(None, metadata={"preview": dg.MetadataValue.md(page)})


def _public_and_unwatched(store: Store, ids: Collection[str]) -> set[str]:
    with store.connect() as db:
        watched, records = watched_records(db), records_of(db, ids)
    with store.connect(Tlp.CLEAR) as db:
        public = records_of(db, ids)
    return {id for id in public if public[id] == records.get(id) and not public[id] & watched}


@dg.job(name=PREVIEW_JOB)
def preview_resolve() -> None:
    """Change nothing, and show what would merge and split, with a sample of the weakest merges."""
    preview()


@dg.op
def audit_everything(store: Store) -> dg.Output[None]:
    with store.guarded() as workspace:
        finding = lineage_finding(audit_lineage(workspace, rehash=True))
    if finding.problems:
        raise finding.failure()
    return dg.Output(None, metadata={"report": dg.MetadataValue.md(finding.report), **finding.metadata})


@dg.job
def audit() -> None:
    """Audit the lineage of every group, and check each payload's SHA-256."""
    audit_everything()


def build(workspace: Workspace) -> dg.Definitions:
    running = dg.DefaultScheduleStatus.RUNNING
    return dg.Definitions(
        jobs=[preview_resolve, audit],
        schedules=[
            dg.ScheduleDefinition("weekly_audit", job=audit, cron_schedule="30 3 * * 0", default_status=running)
        ],
        sensors=[
            dg.AutomationConditionSensorDefinition(
                "resolve_after_new_data",
                target=dg.AssetSelection.all(),
                default_status=dg.DefaultSensorStatus.RUNNING,
                minimum_interval_seconds=workspace.settings.section(ExecutorSettings).sensor_seconds,
            )
        ],
    )


def resolve_jobs(assets: Iterable[object]) -> dg.Definitions:
    """The jobs that run every resolver among the assets. They differ only in the config that they give each."""
    steps = [asset.op for asset in assets if isinstance(asset, dg.AssetsDefinition) and asset.is_executable]
    resolvers = [step.name for step in steps if RESOLVER_TAG in step.tags]
    everything = stages("resolve", "alert")
    jobs = (
        ("resolve", everything, ResolveConfig(), "Normalise, resolve and alert."),
        (ACCEPT_JOB, everything, ResolveConfig(accept=True), "Publish a result that is held."),
        (REBUILD_JOB, stages("resolve"), ResolveConfig(rebuild=True), "Rewrite all that is derived."),
    )
    return dg.Definitions(
        jobs=[
            dg.define_asset_job(name, selection, dg.RunConfig(dict.fromkeys(resolvers, config)), about)
            for name, selection, config, about in jobs
        ]
    )
