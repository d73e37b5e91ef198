"""Sensors that look after the installation: operations alerts, the heartbeat, and old runs."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from threatres.operations.assets.run_statuses import report_runs
from threatres.operations.service.alerts import send_heartbeat
from threatres.operations.settings import OperationsSettings
from threatres.orchestration.resources import Store
from threatres.orchestration.withheld import delete_withheld
from threatres.workspace import Workspace

_RUNNING = dg.DefaultSensorStatus.RUNNING
# A run's timestamp can be a little earlier than its commit, so look back a little further.
# Reading a run twice is harmless.
_OVERLAP = timedelta(minutes=1)
_DELETES_PER_TICK = 200


def build(workspace: Workspace) -> dg.Definitions:
    settings = workspace.settings.section(OperationsSettings)

    # A run-status sensor would miss runs that were executed in process.
    @dg.sensor(minimum_interval_seconds=60, default_status=_RUNNING)
    def operations_alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Tell the operations channel about checks and runs that have failed or recovered."""
        now = datetime.now(UTC)
        since = datetime.fromisoformat(context.cursor) if context.cursor else now - timedelta(hours=1)
        if errors := report_runs(workspace, context.instance, dg.RunsFilter(updated_after=since - _OVERLAP)):
            raise dg.Failure("\n".join(errors))
        context.update_cursor(now.isoformat())
        return dg.SkipReason("Every finished run is reported.")

    @dg.sensor(minimum_interval_seconds=300, default_status=_RUNNING)
    def heartbeat(store: Store) -> dg.SkipReason:
        """Call the heartbeat address, so that its silence shows that the scheduler has stopped."""
        with store.guarded() as workspace:
            send_heartbeat(workspace, settings.heartbeat_url_env or "")
        return dg.SkipReason("Heartbeat sent.")

    @dg.sensor(minimum_interval_seconds=3600, default_status=_RUNNING)
    def prune_old_runs(context: dg.SensorEvaluationContext, store: Store) -> dg.SkipReason:
        """Delete Dagster's log of old runs. The store's own history is not touched."""
        cutoff = datetime.now(UTC) - timedelta(days=settings.keep_runs_days)
        delete_withheld(store.workspace.settings, cutoff)
        return dg.SkipReason(f"{prune_runs(context.instance, cutoff)} old runs deleted")

    return dg.Definitions(
        sensors=[operations_alerts, prune_old_runs, *([heartbeat] if settings.heartbeat_url_env else [])]
    )


def prune_runs(instance: dg.DagsterInstance, cutoff: datetime) -> int:
    """Delete old runs, except the newest of each kind: Dagster needs its log to know that a partition is filled."""
    kept, surplus = set(), []
    for run in instance.get_runs(dg.RunsFilter(created_before=cutoff)):
        partitions = tuple(sorted(value for tag, value in run.tags.items() if "partition" in tag))
        kind = (run.job_name, run.status, partitions, frozenset(run.asset_selection or ()), run.job_snapshot_id)
        if run.is_finished and kind in kept:
            surplus.append(run.run_id)
        kept.add(kind)
    for run_id in surplus[-_DELETES_PER_TICK:]:
        instance.delete_run(run_id)
    return len(surplus[-_DELETES_PER_TICK:])
