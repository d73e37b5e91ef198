"""The sensor that makes Dagster's partitions agree with the store.

They can differ after a run is cancelled or killed, after an upgrade or a restore, and when a new day starts.
"""

from collections.abc import Sequence
from hashlib import sha256

import dagster as dg

from threatres.collect.assets.partitions import HeldPartition, is_monthly, partitions_of, today
from threatres.collect.assets.reporting import SourceReport, observations_updates, source_reports, update_partition_keys
from threatres.collect.store.deliveries import log_state
from threatres.orchestration.common import CODE_VERSION, DATA_VERSION_TAG, raw_key
from threatres.orchestration.resources import Store
from threatres.orchestration.runs import loading_runs

_MAX_PARTITIONS_PER_TICK = 500


def report_held_data(context: dg.SensorEvaluationContext, store: Store) -> dg.SensorResult:
    """Show each partition that the store holds and no run has reported, and have it resolved."""
    with store.guarded() as workspace:
        if (state := _state(store)) == context.cursor:
            return dg.SensorResult(skip_reason="Nothing has arrived since the last look.")
        is_loading = loading_runs(context.instance, started=True)
        reports = [] if is_loading else source_reports(store, workspace.registry.enabled)
        if is_loading or _state(store) != state:
            return dg.SensorResult(skip_reason="A run is loading data, and will report it.")
        events: list[dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation] = []
        updated, room = [], _MAX_PARTITIONS_PER_TICK
        for report in reports:
            if unreported := _unreported(context.instance, store, report)[:room]:
                room -= len(unreported)
                updated.append(report)
                events += [*report.materializations(unreported), report.finding(store).evaluation(report.check)]
        events += observations_updates(store, updated)
    return dg.SensorResult(asset_events=events, cursor=state if room else "")


def _state(store: Store) -> str:
    with store.connect() as db:
        return sha256(
            repr((log_state(db), today(), store.workspace.settings.tables, CODE_VERSION)).encode()
        ).hexdigest()


def _unreported(instance: dg.DagsterInstance, store: Store, report: SourceReport) -> Sequence[HeldPartition]:
    """The held partitions that Dagster lacks, or has with other data."""
    asset, keys = raw_key(report.source.name), update_partition_keys(store, instance, report)
    if is_monthly(store.workspace, report.source):
        keys = list(partitions_of(store.workspace, report.source).get_partition_keys())
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        asset, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG]
    )
    held = {partition.key: partition for partition in report.held if partition.key}
    if instance.get_materialized_partitions(asset).intersection(keys) - held.keys():
        # Dagster shows a partition that is not held, and cannot forget one alone.
        instance.wipe_assets([asset])
        tags = {}
    return [
        partition for key, partition in held.items() if tags.get(key, {}).get(DATA_VERSION_TAG) != partition.version
    ]
