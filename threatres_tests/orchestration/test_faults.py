"""Each fault ends with nothing lost, nothing doubled and a clean audit."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from threatres.alerts.service.watchlists import import_watchlist
from threatres.cli import main
from threatres.orchestration.instance import open_instance
from threatres.resolution.service.audit import audit_lineage
from threatres.store.database import value
from threatres.workspace import Workspace
from threatres_tests.orchestration.mirrors import mirror_catalogues

pytestmark = pytest.mark.usefixtures("incident_assets_only")

RESULT = """select (select count(*) from observations), (select count(*) from members),
    (select count(*) from normalized), (select count(*) from alerts),
    (select count(*) from outbox where state = 'sent')"""


class Pipeline:
    """Two live sources on loopback, and a watchlist whose digest goes to a loopback webhook."""

    def __init__(self, loopback, configure, cli, monkeypatch):
        self.loopback, self.cli = loopback, cli
        monkeypatch.setenv("HOOK", f"{loopback.url}/hook")
        monkeypatch.setenv("HOOK_KEY", "whsec_" + "a2V5" * 8)
        loopback.route("/hook", b"ok")
        channel = '[channels.hook]\ntype = "webhook"\nurl_env = "HOOK"\nsecret_env = "HOOK_KEY"'
        self.offered = mirror_catalogues(loopback, configure, live=("cyberwatch", "ransomlook"), extra=channel)
        self.workspace = Workspace()
        watched = self.offered["cyberwatch"][0]["victim"]
        import_watchlist(self.workspace, "suppliers", f"Name\n{watched}\n".encode(), channels=["hook"])

    def fork(self, prepare=lambda: None):
        """`threatres run` in a process of its own."""

        def run():
            prepare()
            sys.argv = ["threatres", "run"]
            main()

        process = multiprocessing.get_context("fork").Process(target=run)
        process.start()
        return process

    def run_until(self, function, fault, call=1):
        """Run, and bring about a fault just after the nth return of a function. Returns the exit code."""

        def prepare():
            module, name = function.rsplit(".", 1)
            original, calls = getattr(import_module(module), name), []

            def faulty(*arguments, **options):
                result = original(*arguments, **options)
                calls.append(None)
                if len(calls) == call:
                    fault()
                return result

            setattr(import_module(module), name, faulty)

        process = self.fork(prepare)
        process.join(120)
        return process.exitcode

    def assert_recovers(self):
        ran = self.cli("run")
        assert ran.code == 0, ran.err
        records = sum(map(len, self.offered.values()))
        with self.workspace.connect() as db:
            assert db.execute(RESULT).fetchone() == (records, 2 * records, records, 1, 1)
        # A kill between sending and recording repeats that one delivery, under the same id.
        assert (
            len({request.headers["webhook-id"] for request in self.loopback.requests if request.path == "/hook"}) == 1
        )
        assert audit_lineage(self.workspace, rehash=True).violations == 0
        with open_instance(self.workspace) as instance:
            assert all(run.is_finished for run in instance.get_runs())


@pytest.fixture
def pipeline(workspace, loopback, configure, cli, monkeypatch):
    return Pipeline(loopback, configure, cli, monkeypatch)


@pytest.fixture
def embedded(loopback, configure, cli, monkeypatch):
    """The same on a server of its own."""

    def start():
        return Pipeline(loopback, configure, cli, monkeypatch)

    yield start
    Workspace().server.stop()


def test_kill_9_in_each_stage(pipeline):
    """Each run resumes from the last kill, and is killed one stage later."""
    for function, call in (
        ("threatres.collect.store.fetches.log_fetch", 3),
        ("threatres.collect.store.observations.copy_rows", 1),
        ("threatres.incidents.store.normalized.add", 1),
        ("threatres.resolution.store.entities.publish_links", 1),
        ("threatres.channels.store.outbox.enqueue", 1),
        ("threatres.channels.service.outbox.send", 1),
    ):
        killed = pipeline.run_until(function, lambda: os.kill(os.getpid(), signal.SIGKILL), call)
        assert killed == -signal.SIGKILL, function
    pipeline.assert_recovers()


def test_a_cancelled_run(pipeline):
    def cancel():
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(5)

    assert pipeline.run_until("threatres.incidents.service.resolver.update_vendors", cancel) > 0
    with pipeline.workspace.connect() as db:
        assert value(db, "select count(*) from entities") == 0
    pipeline.assert_recovers()


def test_two_runs_at_once(pipeline):
    processes = [pipeline.fork(), pipeline.fork()]
    for process in processes:
        process.join(120)
    assert [process.exitcode for process in processes] == [0, 0]
    assert pipeline.loopback.paths("/hook") == ["/hook"]
    pipeline.assert_recovers()


@pytest.mark.skipif(sys.platform != "linux", reason="finds the server's processes in /proc")
def test_kill_9_of_postgresql(embedded):
    pipeline = embedded()
    server = (pipeline.workspace.settings.home / "postgres/data/postmaster.pid").read_text().split()[0]

    def kill_server():
        for process in [server, *Path(f"/proc/{server}/task/{server}/children").read_text().split()]:
            with suppress(ProcessLookupError):
                os.kill(int(process), signal.SIGKILL)

    assert pipeline.run_until("threatres.incidents.service.publishing.summarise_victim", kill_server) == 1
    pipeline.assert_recovers()


def test_an_archive_that_cannot_grow(pipeline):
    def cap_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115

    assert pipeline.cli("env").code == 0
    process = pipeline.fork(cap_file_size)
    process.join(120)
    assert process.exitcode == 1
    assert not list((pipeline.workspace.settings.home / "archive").glob("*/*.part"))
    pipeline.assert_recovers()


@pytest.fixture
def small_disk():
    home = Workspace().settings.home
    home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", home], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def test_a_full_disk_under_the_store(small_disk, embedded):
    pipeline = embedded()

    def fill():
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))

    assert pipeline.run_until("threatres.incidents.service.resolver.update_vendors", fill) == 1
    (small_disk / "filler").unlink()
    pipeline.assert_recovers()


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-30])])
def test_a_missing_or_corrupt_payload_is_named_and_mended_by_the_same_bytes(pipeline, harm):
    # The next run must fetch the list again, without waiting for its interval.
    settings = pipeline.workspace.settings.file
    settings.write_text(settings.read_text().replace("[sources.cyberwatch]", "[sources.cyberwatch]\nrefresh_hours = 0"))
    assert pipeline.cli("run").code == 0
    with pipeline.workspace.connect() as db:
        payload = value(db, "select payload from fetches where source = 'cyberwatch'")
    harm(Path(pipeline.workspace.archive.path(payload)))
    for command in (["audit", "--rehash", "--json"], ["replay"]):
        ran = pipeline.cli(*command)
        assert ran.code == 1
        assert payload in ran.out + ran.err
    pipeline.assert_recovers()
