"""Sensors that look after the installation: operations alerts, the heartbeat, and old runs."""

from datetime import UTC, datetime, timedelta
from typing import Final

import dagster as dg

from threatres.collect.service.inbox import waiting_files
from threatres.operations.assets.run_statuses import automation_statuses, report_runs, report_statuses
from threatres.operations.model import OperationStatus
from threatres.operations.service.alerts import send_heartbeat
from threatres.operations.settings import OperationsSettings
from threatres.operations.withheld import delete_withheld
from threatres.orchestration.common import RAW, frequent_sensor
from threatres.orchestration.resources import Store
from threatres.workspace import Workspace

_RUNNING = dg.DefaultSensorStatus.RUNNING
# A run's timestamp can be a little earlier than its commit, so look back a little further.
# Reading a run twice is harmless.
_OVERLAP = timedelta(minutes=1)
_DELETES_PER_TICK = 200


# A run-status sensor would miss runs that were executed in process.
def operations_alerts(context: dg.SensorEvaluationContext, store: Store) -> dg.SkipReason:
    """Tell the operations channel about sources, checks, runs, sensors and schedules that have failed or recovered."""
    now = datetime.now(UTC)
    since = datetime.fromisoformat(context.cursor) if context.cursor else now - timedelta(hours=1)
    with store.guarded() as workspace:
        errors = report_runs(workspace, context.instance, dg.RunsFilter(updated_after=since - _OVERLAP))
        errors = errors or report_statuses(
            workspace, [*automation_statuses(context.instance, but=context.sensor_name), _inbox(workspace)]
        )
    if errors:
        # The outbox also holds watchlists' alerts, and a service's reply can repeat one.
        raise dg.Failure(f"a message is not sent yet: {store.withhold('; '.join(errors))}")
    context.update_cursor(now.isoformat())
    return dg.SkipReason("Every finished run is reported.")


def _inbox(workspace: Workspace) -> OperationStatus:
    folders = {path.parent.name for path in waiting_files(workspace).values()}
    is_stray = folders - {source.name for source in workspace.registry.enabled}
    return OperationStatus(
        "inbox", "files wait in a folder that is named after no source that is on" if is_stray else None
    )


@dg.sensor(minimum_interval_seconds=300, default_status=_RUNNING)
def heartbeat(store: Store) -> dg.SkipReason:
    """Call the heartbeat address, so that its silence shows that the scheduler has stopped."""
    with store.guarded() as workspace:
        send_heartbeat(workspace, workspace.settings.section(OperationsSettings).heartbeat_url_env or "")
    return dg.SkipReason("Heartbeat sent.")


@dg.sensor(minimum_interval_seconds=3600, default_status=_RUNNING)
def prune_old_runs(context: dg.SensorEvaluationContext, store: Store) -> dg.SkipReason:
    """Delete Dagster's log of old runs. The store's own history is not touched."""
    with store.guarded() as workspace:
        cutoff = datetime.now(UTC) - timedelta(days=workspace.settings.section(OperationsSettings).keep_runs_days)
        delete_withheld(workspace.settings, cutoff)
        return dg.SkipReason(f"{prune_runs(context.instance, cutoff)} old runs deleted")


def build(workspace: Workspace) -> dg.Definitions:
    has_heartbeat = workspace.settings.section(OperationsSettings).heartbeat_url_env
    sensors = [frequent_sensor(workspace, operations_alerts), prune_old_runs]
    return dg.Definitions(sensors=[*sensors, heartbeat] if has_heartbeat else sensors)


def prune_runs(instance: dg.DagsterInstance, cutoff: datetime) -> int:
    """Delete old runs, except the newest of each kind, and those whose log shows that a partition is filled."""
    kept, surplus, needed = set(), [], _runs_with_partitions(instance)
    for run in instance.get_runs(dg.RunsFilter(created_before=cutoff)):
        kind = (run.job_name, run.status, frozenset(run.asset_selection or ()), run.job_snapshot_id)
        # A user's own partitioned assets need their runs too.
        partitions = tuple(sorted(value for tag, value in run.tags.items() if "partition" in tag))
        if run.is_finished and (kind, partitions) in kept and run.run_id not in needed:
            surplus.append(run.run_id)
        kept.add((kind, partitions))
    for run_id in surplus[-_DELETES_PER_TICK:]:
        instance.delete_run(run_id)
    return len(surplus[-_DELETES_PER_TICK:])


def _runs_with_partitions(instance: dg.DagsterInstance) -> set[str | None]:
    """The runs that last materialised a partition of a source."""
    materialized: Final = dg.DagsterEventType.ASSET_MATERIALIZATION
    return {
        event.run_id
        for asset in instance.get_asset_keys(prefix=[RAW])
        if (latest := list(instance.get_latest_storage_id_by_partition(asset, materialized).values()))
        for event in instance.get_asset_event_summary_records(
            materialized, asset_key=asset, storage_ids=latest, limit=len(latest)
        )
    }
