"""Times the pipeline from payloads to alerts, against a bare COPY of the same observations."""

import atexit
import gc
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import LARGE, SMALL, Bench, Timing
from threatres.collect.service.load import Loader
from threatres.orchestration import pipeline
from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance
from threatres.store.database import value
from threatres.workspace import Workspace

_WATCHED_SUPPLIERS = 3000


class _Runs(NamedTuple):
    first: Timing
    news: Timing


def measure(bench: Bench) -> None:
    bench.record("`--help`", bench.cli(None, "--help", repeat=5), target="under 0.4 s")
    runs = {records: _measure_size(bench, records) for records in bench.sizes}
    for records, (first, news) in runs.items():
        if records > LARGE and LARGE in runs:
            size = f"{LARGE:,}"
            bench.record(f"first run, {records:,}", first, (size, runs[LARGE].first), "11 ×, under 5 GB")
            bench.record(f"1,000 more records, {records:,}", news, (size, runs[LARGE].news), "under 1.5 ×")
    _daily_snapshots(bench)


def _measure_size(bench: Bench, records: int) -> _Runs:
    workspace, size = bench.workspace(f"invented-{records}"), f"{records:,} observations"
    watched = bench.scratch / "watched.txt"
    watched.write_text("\n".join(["Name", *_victim_names(bench)]))
    bench.cli(workspace, "env")
    bench.cli(workspace, "watchlist", "import", "suppliers", watched)

    def run(folder: Path | None) -> Timing:
        command = (sys.executable, "-m", "benchmarks.pipeline", *([folder] if folder else []))
        return bench.process(*command, environment={"THREATRES_HOME": str(workspace.settings.home)})

    def target(text: str) -> str:
        return text if records == LARGE else ""

    first = run(bench.catalogues(records))
    copy_timing = _bare_copy(bench, workspace)
    copy = ("COPY", copy_timing)
    bench.record(f"bare COPY, {size}", copy_timing)
    bench.record(f"payloads to alerts, {size}", first, copy, target("15 ×, under 2 GB"))
    written = _wal_position(workspace)
    bench.record("then 1,000 more records", news := run(bench.news(records)), copy, target("3 ×"))
    bench.note("written to the log for them", f"{(_wal_position(workspace) - written) / 2**20:.0f} MB")
    bench.record("then nothing new", run(None), copy, target("3 ×"))
    bench.record(f"nothing new, Dagster job, {size}", _dagster_job(bench, workspace))
    name = _victim_names(bench)[0]
    search = bench.cli(workspace, "search", name, "--json", repeat=5)
    bench.record(f"`search`, {size}", search, target=target("under 1 s"))
    bench.record(f"`show`, {size}", bench.cli(workspace, "show", search.json["results"][0]["id"], repeat=3))
    if records <= LARGE:
        bench.record(f"`audit --recompute`, {size}", bench.cli(workspace, "audit", "--recompute"), copy)
        saved, restored = bench.scratch / "backup.zip", bench.workspace(f"restored-{records}")
        bench.record(f"`db backup`, {size}", bench.cli(workspace, "db", "backup", saved), copy)
        bench.record(f"`db restore`, {size}", bench.cli(restored, "db", "restore", saved), copy)
        restored.server.stop()
        shutil.rmtree(restored.settings.home)
        saved.unlink()
    return _Runs(first, news)


def _victim_names(bench: Bench) -> list[str]:
    from threatres.demo.service import invent_until_today

    # The same seed gives the same first organisations at any size.
    return [victim.name for victim in invent_until_today(3 * _WATCHED_SUPPLIERS).victims[:_WATCHED_SUPPLIERS]]


def _bare_copy(bench: Bench, workspace: Workspace) -> Timing:
    """Time a COPY of the stored observations, already as text, into an empty table with the same indexes."""
    with workspace.connect() as db:
        with db.cursor().copy("copy observations to stdout") as out, (bench.scratch / "rows").open("wb") as file:
            file.writelines(out)
        db.execute("create table public.bare (like observations including indexes)")

        def load() -> None:
            db.execute("truncate public.bare")
            with db.cursor().copy("copy public.bare from stdin") as copy, (bench.scratch / "rows").open("rb") as file:
                while chunk := file.read(1 << 20):
                    copy.write(chunk)

        timing = bench.call(load, repeat=3)
        db.execute("drop table public.bare")
    return timing


def _wal_position(workspace: Workspace) -> int:
    with workspace.connect() as db:
        return int(value(db, "select pg_current_wal_lsn() - '0/0'"))


def _dagster_job(bench: Bench, workspace: Workspace) -> Timing:
    job = build_definitions(workspace).resolve_job_def("resolve")
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with open_instance(workspace) as instance:
        return bench.call(lambda: job.execute_in_process(quiet, instance=instance))


def _daily_snapshots(bench: Bench) -> None:
    """Import the same list for each day of a year, and report how much the store grows after the first day."""
    workspace, files = bench.workspace("daily"), sorted((bench.catalogues(SMALL) / "ransomwatch").iterdir())
    with workspace.connect() as db:
        loader = Loader(workspace, db, workspace.registry.get("ransomwatch"), lambda _: None)
        first_day, *later_days = (datetime.now(UTC) - timedelta(days=ago) for ago in range(365, 0, -1))
        loader.import_files(files, first_day)
        observations, payloads = value(db, "select count(*) from observations"), len(workspace.archive.stored())
        for day in later_days:
            loader.import_files(files, day)
        more_observations = value(db, "select count(*) from observations") - observations
    growth = f"{more_observations} more observations, {len(workspace.archive.stored()) - payloads} more payloads"
    bench.note("a year of daily snapshots of one list", growth, target="no growth")


if __name__ == "__main__":
    # What `threatres run` does, with files in place of the network: one process, two Dagster runs, all checks.
    atexit.register(gc.freeze)
    workspace = Workspace()
    folders = [folder for path in sys.argv[1:] for folder in Path(path).iterdir()]
    loaded = (
        pipeline.import_files(workspace, {folder.name: sorted(folder.iterdir()) for folder in folders})
        if folders
        else None
    )
    outcome = pipeline.resolve(workspace, alert=True)
    sys.exit("\n".join((loaded | outcome if loaded else outcome).errors) or None)
