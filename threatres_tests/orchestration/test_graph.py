from datetime import UTC, datetime
from itertools import pairwise

import dagster as dg
import yaml

from threatres.orchestration.graph import build_definitions
from threatres.packaged import packaged
from threatres.workspace import Workspace

INCIDENT_ASSETS = ["normalized_observations", "victim_registry", "event_clusters", "watchlist_alerts"]


def specs(workspace):
    return {spec.key.to_user_string(): spec for spec in build_definitions(workspace).resolve_all_asset_specs()}


def upstream(spec):
    return {dep.asset_key.to_user_string() for dep in spec.deps}


def test_the_code_location_loads_without_a_store():
    from threatres.definitions import defs

    dg.Definitions.validate_loadable(defs)
    assert {"collect", "resolve", "accept_held_result"} <= {job.name for job in defs.resolve_all_job_defs()}
    assert not (Workspace().settings.home / "postgres").exists()


def test_each_source_feeds_the_incident_assets():
    workspace = Workspace()
    graph = specs(workspace)
    catalogues = {f"raw/{source.name}": source for source in workspace.registry.enabled if source.group == "incidents"}
    assert upstream(graph["normalized_observations"]) == catalogues.keys()
    for earlier, later in pairwise(INCIDENT_ASSETS):
        assert earlier in upstream(graph[later])
    for name, source in catalogues.items():
        assert bool(graph[name].partitions_def) == bool(source.endpoint)
    assert graph["raw/hibp"].partitions_def.get_last_partition_key() == f"{datetime.now(UTC):%F}"
    for spec in graph.values():
        assert spec.description
        assert spec.metadata["dagster/column_schema"].columns


def test_ransomware_live_is_left_out_until_it_is_turned_on(configure):
    assert "raw/ransomware_live" not in specs(Workspace())
    assert "raw/ransomware_live" in specs(configure("[sources.ransomware_live]\nenabled = true"))


def test_the_schedule_asks_for_today():
    schedule = build_definitions(Workspace()).resolve_schedule_def("collect_today")
    now = datetime.now(UTC)
    assert schedule(dg.build_schedule_context(scheduled_execution_time=now)).partition_key == f"{now:%F}"


def test_new_data_from_any_one_source_asks_for_one_resolve():
    definitions, instance = build_definitions(Workspace()), dg.DagsterInstance.ephemeral()

    def tick(cursor=None):
        return dg.evaluate_automation_conditions(definitions, instance, cursor=cursor)

    idle = tick()
    assert idle.total_requested == 0
    instance.report_runless_asset_event(dg.AssetMaterialization(["raw", "hibp"], partition=f"{datetime.now(UTC):%F}"))
    triggered = tick(idle.cursor)
    assert [triggered.get_num_requested(dg.AssetKey(name)) for name in INCIDENT_ASSETS] == [1, 1, 1, 1]
    assert tick(triggered.cursor).total_requested == 0


def test_telemetry_is_off():
    assert yaml.safe_load(packaged("dagster.yaml").read_text())["telemetry"] == {"enabled": False}
