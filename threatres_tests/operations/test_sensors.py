"""The inbox, operations alerts, the heartbeat and pruning, through Dagster."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from threatres.operations.assets.sensors import prune_runs
from threatres.orchestration import pipeline
from threatres.orchestration.instance import open_instance
from threatres.store.database import column
from threatres.workspace import Workspace
from threatres_tests.loopback import Reply
from threatres_tests.orchestration.jobs import QUIET, backfill, run_job, tick
from threatres_tests.orchestration.mirrors import START, mirror_catalogues

OPS = '[alerts]\nseconds_between_messages = 0\n[channels.operations]\ntype = "slack"\nurl_env = "OPS_URL"\n'
POSTS = b"post_title,group_name,discovered\nNorvale,nightjar,2024-03-01\n"


@pytest.fixture
def new_messages(workspace, loopback, monkeypatch):
    """The messages that have reached the operations channel since the last look."""
    monkeypatch.setenv("OPS_URL", f"{loopback.url}/ops")
    loopback.route("/ops", b"ok")

    def take():
        bodies = [json.dumps(json.loads(request.body)) for request in loopback.requests if request.path == "/ops"]
        loopback.requests.clear()
        return bodies

    return take


def test_a_failure_from_the_command_line_is_told_once_and_so_is_recovery(new_messages, configure, cli, tmp_path):
    workspace = configure(OPS)
    (bad := tmp_path / "bad.csv").write_text("<html>")
    (good := tmp_path / "good.csv").write_bytes(POSTS)
    assert [cli("import", "ransomwatch", bad).code for _ in range(2)] == [1, 1]
    (message,) = new_messages()
    assert "Failed: source ransomwatch" in message
    assert cli("import", "ransomwatch", good).code == 0
    tick(workspace, "operations_alerts")
    (message,) = new_messages()
    assert "Recovered: source ransomwatch" in message


def test_the_sensor_reports_checks_of_other_runs_and_old_runs_are_pruned(new_messages, configure):
    workspace = configure(OPS)
    passes = iter([False, False, True])

    @dg.asset(check_specs=[dg.AssetCheckSpec("sane", asset="figures")])
    def figures():
        return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=next(passes), description="odd")])

    with open_instance(workspace) as instance:
        sent = []
        for _ in range(3):
            newest = dg.materialize([figures], instance=instance, run_config={"loggers": QUIET})
            tick(workspace, "operations_alerts")
            sent.append(new_messages())
        assert list(map(len, sent)) == [1, 0, 1]
        assert "Failed: check figures sane: odd" in sent[0][0] and "Recovered" in sent[2][0]
        assert prune_runs(instance, datetime.now(UTC) - timedelta(days=1)) == 0
        assert prune_runs(instance, datetime.now(UTC) + timedelta(days=1)) == 2
        assert [run.run_id for run in instance.get_runs()] == [newest.run_id]


def test_a_channel_that_is_kept_below_a_source_hears_nothing_of_it(new_messages, configure, cli, tmp_path):
    configure(OPS + 'clearance = "green"\n[sources.paid]\ncolumns = { name = "Victim" }')
    (bad := tmp_path / "bad.csv").write_text("Norvale,Secret\na,b\n")
    cli("import", "paid", bad)
    (message,) = new_messages()
    assert "clearance" in message and "Norvale" not in message and "paid" not in message


@pytest.mark.parametrize(("clearance", "has_details"), [("", False), ('clearance = "amber"', True)])
def test_an_own_source_that_is_down_is_named_with_its_cause(new_messages, configure, loopback, clearance, has_details):
    loopback.route("/feed", Reply(status=503))
    source = f'[sources.paid]\nurl = "{loopback.url}/feed"\ncolumns = {{ name = "Victim" }}'
    pipeline.collect(configure(f"[collect]\nattempts = 1\n{OPS}{clearance}\n{source}"), ["paid"])
    (message,) = new_messages()
    assert "Failed: source paid: it answered HTTP 503" in message
    assert ("Service Unavailable" in message) is has_details


def test_only_a_good_reply_is_a_recovery(new_messages, configure, loopback, tmp_path):
    offered = mirror_catalogues(loopback, configure, live=("ransomlook",), extra=OPS)["ransomlook"]
    loopback.route("/ransomlook/api/recent", Reply(status=503))
    pipeline.collect(workspace := Workspace())
    (message,) = new_messages()
    assert "Failed: source ransomlook" in message and "HTTP 503" in message

    (saved := tmp_path / "posts.csv").write_bytes(POSTS)
    pipeline.import_files(workspace, {"ransomlook": [saved]})
    pipeline.replay(workspace, ["ransomlook"])
    (check,) = backfill(workspace, "ransomlook", f"{START:%F}", f"{START:%F}").get_asset_check_evaluations()
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.ERROR)
    tick(workspace, "operations_alerts")
    assert new_messages() == []

    loopback.route("/ransomlook/api/recent", offered[-3:])
    pipeline.collect(workspace)
    (message,) = new_messages()
    assert "Recovered: source ransomlook" in message


def test_files_that_no_source_takes_are_told(new_messages, configure):
    workspace = configure(OPS)
    (folder := workspace.settings.folder("inbox") / "misspelt").mkdir()
    (folder / "posts.csv").write_bytes(POSTS)
    tick(workspace, "operations_alerts")
    (message,) = new_messages()
    assert "Failed: inbox" in message


def test_the_heartbeat(workspace, configure, loopback, monkeypatch):
    monkeypatch.setenv("BEAT", f"{loopback.url}/beat/s3cr3t")
    loopback.route("/beat", Reply(status=202), Reply(status=403))
    workspace = configure('[operations]\nheartbeat_url_env = "BEAT"')
    assert tick(workspace, "heartbeat").skip_message == "Heartbeat sent."
    with pytest.raises(dg.Failure, match="403") as failure:
        tick(workspace, "heartbeat")
    assert "s3cr3t" not in str(failure.value)


def test_the_inbox_waits_for_whole_files_and_puts_them_away(workspace, db):
    folder = workspace.settings.folder("inbox") / "ransomwatch"
    folder.mkdir()
    (folder / "later.csv.part").write_bytes(POSTS)
    (folder / "posts.csv").write_bytes(POSTS[:40])
    (folder / "page.csv").write_text("")
    first = tick(workspace, "inbox")
    (folder / "posts.csv").write_bytes(POSTS)
    (folder / "page.csv").write_text("<html>")
    second = tick(workspace, "inbox", first.cursor)
    assert not first.run_requests and not second.run_requests
    (request,) = tick(workspace, "inbox", second.cursor).run_requests
    result = run_job(workspace, "import_inbox", request.run_config)
    updated = [event.asset_key.to_user_string() for event in result.get_asset_materialization_events()]
    assert updated == ["raw/ransomwatch", "observations/incidents"]
    assert column(db, "select fields ->> 'name' from observations") == ["Norvale"]
    left = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*"))
    assert left == ["done/posts.csv", "later.csv.part", "refused/page.csv", "refused/page.csv.reason.txt"]
