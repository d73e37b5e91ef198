from datetime import UTC, datetime
from itertools import pairwise

import dagster as dg
import yaml

from threatres.orchestration import pipeline
from threatres.orchestration.common import WHOLE_RUN_CHECK
from threatres.orchestration.graph import build_definitions
from threatres.packaged import packaged
from threatres.workspace import Workspace
from threatres_tests.orchestration.jobs import QUIET, run_job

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
    assert upstream(graph["observations/incidents"]) == catalogues.keys()
    for earlier, later in pairwise(["observations/incidents", *INCIDENT_ASSETS]):
        assert earlier in upstream(graph[later])
    assert graph["raw/ransomlook"].partitions_def.get_last_partition_key() == f"{datetime.now(UTC):%Y-%m}-01"
    assert graph["raw/hibp"].freshness_policy.fail_window.days == catalogues["raw/hibp"].fresh_days
    assert all(spec.description for spec in graph.values())


def test_declared_tables_columns_and_lineage_are_real(workspace, db):
    graph = specs(workspace)
    declared = {
        name: {column.name for column in spec.metadata["dagster/column_schema"].columns} for name, spec in graph.items()
    }
    for name, spec in graph.items():
        stored = db.execute(f"select * from {spec.metadata['dagster/table_name']} limit 0").description
        assert declared[name] <= {column.name for column in stored}, name
        lineage = spec.metadata.get("dagster/column_lineage")
        for column, origins in lineage.deps_by_column.items() if lineage else ():
            assert column in declared[name]
            for origin in origins:
                asset = origin.asset_key.to_user_string()
                assert asset in upstream(spec) and origin.column_name in declared[asset], name


def materializable(workspace):
    return {
        key.to_user_string() for key in build_definitions(workspace).resolve_asset_graph().materializable_asset_keys
    }


def test_materialize_all_leaves_out_files_judges_and_an_offline_source(configure):
    judges = "".join(f'[judges.{name}]\nurl = "http://127.0.0.1"\nmodel = "{name}"\nruns = "local"\n' for name in "ab")
    online = configure(judges)
    assert {"raw/vigilante", "judge_answers", "judge_decisions", "judge_calibration"} <= (
        specs(online).keys() - materializable(online)
    )
    assert "raw/hibp" in materializable(online)
    assert not [name for name in materializable(configure("[collect]\noffline = true")) if name.startswith("raw/")]


def test_a_first_import_and_materialize_all_leave_nothing_red(workspace, configure, tmp_path):
    workspace = configure("[collect]\noffline = true")
    (saved := tmp_path / "posts.csv").write_text("post_title,group_name,discovered\nNorvale,nightjar,2024-03-01\n")
    assert [check.passed for check in pipeline.import_files(workspace, {"ransomwatch": [saved]}).checks.values()] == [
        True
    ]
    result = run_job(workspace, "__ASSET_JOB", {"loggers": QUIET})
    assert result.success and all(check.passed for check in result.get_asset_check_evaluations())
    updated = {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}
    assert updated == materializable(workspace) >= {"address_cooccurrence", "vendor_incidents", *INCIDENT_ASSETS}


def test_every_check_of_a_table_is_in_the_step_that_writes_it():
    """Dagster leaves a check that is a step of its own out of automatic runs."""
    graph = build_definitions(Workspace()).resolve_asset_graph()
    for check in graph.asset_check_keys - {WHOLE_RUN_CHECK}:
        assert check.asset_key.path[0] == "raw" or check in graph.get(check.asset_key).execution_set_entity_keys


def test_ransomware_live_is_left_out_until_it_is_turned_on(configure):
    assert "raw/ransomware_live" not in specs(Workspace())
    assert "raw/ransomware_live" in specs(configure("[sources.ransomware_live]\nenabled = true"))


def test_new_data_asks_for_one_resolve():
    definitions, instance = build_definitions(Workspace()), dg.DagsterInstance.ephemeral()

    def tick(cursor=None):
        return dg.evaluate_automation_conditions(definitions, instance, cursor=cursor)

    idle = tick()
    assert idle.total_requested == 0
    instance.report_runless_asset_event(dg.AssetMaterialization(["observations", "incidents"]))
    # A resolve that was already under way ends, without having seen that data.
    instance.report_runless_asset_event(dg.AssetMaterialization("normalized_observations"))
    triggered = tick(idle.cursor)
    assert [triggered.get_num_requested(dg.AssetKey(name)) for name in INCIDENT_ASSETS] == [1, 1, 1, 1]
    assert tick(triggered.cursor).total_requested == 0


def test_a_failed_resolve_is_tried_again_at_a_steady_pace(workspace, monkeypatch):
    definitions, instance = build_definitions(workspace), dg.DagsterInstance.ephemeral()
    cursor, requested = None, []
    for minute in (1, 2, 9, 11, 12):
        now = datetime.now(UTC).replace(minute=minute)
        result = dg.evaluate_automation_conditions(definitions, instance, cursor=cursor, evaluation_time=now)
        cursor = result.cursor
        requested.append(result.get_num_requested(dg.AssetKey("watchlist_alerts")))
        if minute == 1:
            monkeypatch.setattr("threatres.incidents.service.resolver.resolve_whole", None)
            job = definitions.resolve_job_def("resolve")
            assert not job.execute_in_process({"loggers": QUIET}, instance=instance, raise_on_error=False).success
    # The first request is for the newly normalised records. Nothing runs it here, so the last run is still a failure.
    assert requested == [0, 1, 0, 1, 0]


def test_data_from_before_the_daemon_first_started_is_resolved():
    instance = dg.DagsterInstance.ephemeral()
    instance.report_runless_asset_event(dg.AssetMaterialization(["observations", "incidents"]))
    first = dg.evaluate_automation_conditions(build_definitions(Workspace()), instance)
    assert [first.get_num_requested(dg.AssetKey(name)) for name in INCIDENT_ASSETS] == [1, 1, 1, 1]
    assert not first.get_num_requested(dg.AssetKey("unified_entities"))


def test_telemetry_is_off():
    assert yaml.safe_load(packaged("dagster.yaml").read_text())["telemetry"] == {"enabled": False}
