"""The inbox, operations alerts, the heartbeat and pruning, through Dagster."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from threatres.operations.assets.sensors import prune_runs
from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance
from threatres.store.database import column
from threatres_tests.loopback import Reply

OPS = '[alerts]\nseconds_between_messages = 0\n[channels.operations]\ntype = "slack"\nurl_env = "OPS_URL"\n'
POSTS = b"post_title,group_name,discovered\nNorvale,nightjar,2024-03-01\n"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@pytest.fixture
def new_messages(workspace, loopback, monkeypatch):
    """The messages that have reached the operations channel since the last look."""
    monkeypatch.setenv("OPS_URL", f"{loopback.url}/ops")
    loopback.route("/ops", b"ok")

    def take():
        bodies = [json.dumps(json.loads(request.body)) for request in loopback.requests]
        loopback.requests.clear()
        return bodies

    return take


def tick(definitions, instance, name, cursor=None):
    context = dg.build_sensor_context(
        instance=instance, cursor=cursor, definitions=definitions, resources=definitions.resources
    )
    return definitions.resolve_sensor_def(name).evaluate_tick(context)


def test_a_failure_from_the_command_line_is_told_once_and_so_is_recovery(new_messages, configure, cli, tmp_path):
    workspace = configure(OPS)
    (bad := tmp_path / "bad.csv").write_text("<html>")
    (good := tmp_path / "good.csv").write_bytes(POSTS)
    assert [cli("import", "ransomwatch", bad).code for _ in range(2)] == [1, 1]
    (message,) = new_messages()
    assert "Failed: source ransomwatch" in message
    assert cli("import", "ransomwatch", good).code == 0
    with open_instance(workspace) as instance:
        tick(build_definitions(workspace), instance, "operations_alerts")
    (message,) = new_messages()
    assert "Recovered: source ransomwatch" in message


def test_the_sensor_reports_checks_of_other_runs_and_old_runs_are_pruned(new_messages, configure):
    workspace = configure(OPS)
    passes = iter([False, False, True])

    @dg.asset(check_specs=[dg.AssetCheckSpec("sane", asset="figures")])
    def figures():
        return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=next(passes), description="odd")])

    with open_instance(workspace) as instance:
        definitions, sent = build_definitions(workspace), []
        for _ in range(3):
            newest = dg.materialize([figures], instance=instance, run_config=QUIET)
            tick(definitions, instance, "operations_alerts")
            sent.append(new_messages())
        assert list(map(len, sent)) == [1, 0, 1]
        assert "Failed: check figures sane: odd" in sent[0][0] and "Recovered" in sent[2][0]
        assert prune_runs(instance, datetime.now(UTC) - timedelta(days=1)) == 0
        assert prune_runs(instance, datetime.now(UTC) + timedelta(days=1)) == 2
        assert [run.run_id for run in instance.get_runs()] == [newest.run_id]


def test_a_private_source_fails_without_its_details(new_messages, configure, cli, tmp_path):
    configure(OPS + '[sources.paid]\ncolumns = { name = "Victim" }')
    (bad := tmp_path / "bad.csv").write_text("Norvale,Secret\na,b\n")
    cli("import", "paid", bad)
    (message,) = new_messages()
    assert "clearance" in message and "Norvale" not in message and "paid" not in message


def test_the_heartbeat(workspace, configure, loopback, monkeypatch):
    monkeypatch.setenv("BEAT", f"{loopback.url}/beat/s3cr3t")
    loopback.route("/beat", Reply(status=202), Reply(status=403))
    definitions = build_definitions(configure('[operations]\nheartbeat_url_env = "BEAT"'))
    assert tick(definitions, None, "heartbeat").skip_message == "Heartbeat sent."
    with pytest.raises(dg.Failure, match="403") as failure:
        tick(definitions, None, "heartbeat")
    assert "s3cr3t" not in str(failure.value)


def test_the_inbox_waits_for_whole_files_and_puts_them_away(workspace, db):
    folder = workspace.settings.folder("inbox") / "ransomwatch"
    folder.mkdir()
    (folder / "later.csv.part").write_bytes(POSTS)
    (folder / "posts.csv").write_bytes(POSTS[:40])
    (folder / "page.csv").write_text("")
    definitions = build_definitions(workspace)
    with open_instance(workspace) as instance:
        first = tick(definitions, instance, "inbox")
        (folder / "posts.csv").write_bytes(POSTS)
        (folder / "page.csv").write_text("<html>")
        second = tick(definitions, instance, "inbox", first.cursor)
        assert not first.run_requests and not second.run_requests
        (request,) = tick(definitions, instance, "inbox", second.cursor).run_requests
        result = definitions.resolve_job_def("import_inbox").execute_in_process(
            request.run_config | QUIET,
            instance,
            request.partition_key,
            raise_on_error=False,
            asset_selection=request.asset_selection,
        )
    assert len(result.get_asset_materialization_events()) == 1
    assert column(db, "select fields ->> 'name' from observations") == ["Norvale"]
    left = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*"))
    assert left == ["done/posts.csv", "later.csv.part", "refused/page.csv", "refused/page.csv.reason.txt"]
