"""Runs the code location's jobs and sensors in this process, and reads what Dagster then shows."""

import dagster as dg

from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance

QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}


def run_job(workspace, name, run_config=None):
    with open_instance(workspace, for_command=True) as instance:
        job = build_definitions(workspace).resolve_job_def(name)
        return job.execute_in_process(run_config, instance=instance, raise_on_error=False)


def backfill(workspace, source, first, last):
    """As the UI launches it: one run over a range of a source's partitions."""
    span = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    with open_instance(workspace, for_command=True) as instance:
        job = build_definitions(workspace).resolve_implicit_global_asset_job_def()
        selection = [dg.AssetKey(["raw", source])]
        return job.execute_in_process(
            {"loggers": QUIET}, instance, tags=span, asset_selection=selection, raise_on_error=False
        )


def tick(workspace, name, cursor=None):
    """Evaluate a sensor, and record its asset events as the daemon would."""
    definitions = build_definitions(workspace)
    with open_instance(workspace, for_command=True) as instance:
        context = dg.build_sensor_context(
            instance=instance, cursor=cursor, sensor_name=name, definitions=definitions, resources=definitions.resources
        )
        result = definitions.resolve_sensor_def(name).evaluate_tick(context)
        for event in result.asset_events:
            instance.report_runless_asset_event(event)
    return result


def records_by_partition(workspace, source):
    """The green partitions of a source, each with the count that it shows."""
    with open_instance(workspace) as instance:
        events = instance.fetch_materializations(dg.AssetKey(["raw", source]), limit=1000, ascending=True).records
    return {event.partition_key: event.asset_materialization.metadata["records"].value for event in events}


def partition_keys(workspace, source):
    with open_instance(workspace) as instance:
        return instance.get_dynamic_partitions(f"raw_{source}")


def everything_in_dagster(db):
    """The text of all Dagster's tables. Its snapshots of the definitions are compressed, and are left out."""
    tables = db.execute("select tablename from pg_tables where schemaname = 'public'").fetchall()
    return " ".join(row for (table,) in tables for (row,) in db.execute(f"select (t.*)::text from public.{table} t"))
