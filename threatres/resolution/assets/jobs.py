"""The jobs, sensor and schedule that serve every resolver."""

from collections.abc import Collection, Iterable, Iterator

import dagster as dg

from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.common import WHOLE_RUN_CHECK, stages
from threatres.orchestration.resources import Store
from threatres.orchestration.settings import ExecutorSettings
from threatres.resolution.assets.checks import ACCEPT_JOB, PREVIEW_JOB, lineage_finding
from threatres.resolution.assets.factory import RESOLVER_TAG, ResolveConfig
from threatres.resolution.assets.preview import named_ids, preview_page
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import audit_recomputation, preview_all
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


@dg.asset_check(asset=WHOLE_RUN_CHECK.asset_key, name=WHOLE_RUN_CHECK.name)
def same_as_a_whole_run(store: Store) -> dg.AssetCheckResult:
    """Resolving every record afresh gives what the runs have built up change by change. The weekly audit checks it."""
    return _recomputation_finding(store).result(WHOLE_RUN_CHECK)


@dg.op(out={})
def recompute_incidents(store: Store) -> Iterator[dg.AssetCheckEvaluation]:
    yield _recomputation_finding(store).evaluation(WHOLE_RUN_CHECK)


def _recomputation_finding(store: Store) -> CheckFinding:
    with store.guarded() as workspace:
        audit = audit_recomputation(workspace, INCIDENTS)
    return CheckFinding(
        "Resolving every record afresh would change nothing.",
        [f"in a whole run, {difference}" for difference in audit.differences],
        f"Run `threatres resolve --rebuild` or the job `{REBUILD_JOB}`, and report this as a fault of threatres.",
        metadata={"observations": audit.observations},
    )


@dg.job
def audit() -> None:
    """Audit the lineage of every group, check each payload's SHA-256, and compare the incidents with a whole run."""
    audit_everything()
    recompute_incidents()


def build(workspace: Workspace) -> dg.Definitions:
    running = dg.DefaultScheduleStatus.RUNNING
    return dg.Definitions(
        # Among the assets, since commands build their jobs from those.
        assets=[same_as_a_whole_run],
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
