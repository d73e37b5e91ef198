"""The work of a step that brings data in: fetching, importing or replaying, and then reporting it."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, date, datetime
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import dagster as dg

from threatres.collect.assets.health import Arrived
from threatres.collect.assets.partitions import HeldPartition
from threatres.collect.assets.reporting import SourceReport, observations_updates, source_reports, update_partition_keys
from threatres.collect.service.collect import collect, planned_requests, refuse_offline
from threatres.collect.service.files import SourceFile, parsing_ahead
from threatres.collect.service.load import Loaded, Loader
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.orchestration.common import FAILED_SOURCES, LOADS_DATA
from threatres.orchestration.resources import Store
from threatres.sources.declaration import Source

_FETCH_THREADS = 8
# Each event takes a few milliseconds. The sensor `report_held_data` reports the rest of a large import.
_MAX_FILES_REPORTED = 100

LoadKind = Literal["fetch", "import", "replay"]
Item = TypeVar("Item")
LoadEvent = dg.AssetMaterialization | dg.AssetCheckResult | dg.AssetCheckEvaluation


class SourceLoad(NamedTuple):
    """What one run did with one source."""

    source: Source
    how: LoadKind
    started_at: datetime
    seconds: float
    loaded: Loaded

    @property
    def arrived(self) -> Arrived:
        """A replay, or a run with nothing due, brings nothing."""
        if self.how != "fetch" and self.loaded.errors:
            return "refused file"
        if self.how == "replay" or not any(period.arrived for period in self.loaded.periods):
            return "nothing"
        return "reply" if self.how == "fetch" else "file"

    @property
    def errors(self) -> dict[str, str]:
        """By aspect of health."""
        aspect = "fetch" if self.how == "fetch" else "import"
        return {aspect: "; ".join(self.loaded.errors)} if self.loaded.errors else {}


def fetch_sources(
    store: Store, sources: Sequence[Source], first: date, last: date, force: bool = False
) -> list[SourceLoad]:
    workspace, total = store.workspace, 0
    refuse_offline(workspace)
    with workspace.connect() as db:
        # Only a command shows progress, so only it needs the total.
        for source in sources if store.serves_command else ():
            # Ignore the error here; `collect` raises it again for this source.
            with suppress(Refusal):
                total += len(planned_requests(workspace, db, source, first, last))
    # Unlike an executor, this pool is not waited for after Ctrl-C. The fetch log lets the next run resume.
    with store.progress("Collecting", total) as done, ThreadPool(_FETCH_THREADS) as threads:

        def fetch(source: Source) -> SourceLoad:
            return _timed(store, source, "fetch", lambda: collect(workspace, source, first, last, done, force))

        return threads.map(fetch, sources, 1)


def nothing_fetched(source: Source) -> SourceLoad:
    return SourceLoad(source, "fetch", datetime.now(UTC), 0, Loaded())


def import_sources(
    store: Store,
    files: Mapping[str, Sequence[Path]],
    as_of: datetime | None = None,
    after_each: Callable[[Path, Sequence[str]], None] = lambda path, errors: None,
) -> list[SourceLoad]:
    def load(loader: Loader, paths: Sequence[Path]) -> None:
        for path in paths:
            errors_before = len(loader.loaded.errors)
            loader.import_files([path], as_of, parse)
            after_each(path, loader.loaded.errors[errors_before:])

    # One of Dagster's workers may not start a process of its own.
    ahead = [SourceFile(store.workspace.registry.get(name), path) for name in files for path in files[name]]
    with parsing_ahead(store.workspace.settings, ahead if store.serves_command else []) as parse:
        return _load_each(store, "import", files, load)


def replay_sources(store: Store, names: Sequence[str]) -> list[SourceLoad]:
    with store.connect() as db:
        payloads = {name: fetches.payloads_of(db, name) for name in names}
    return _load_each(store, "replay", payloads, Loader.replay)


def _load_each(
    store: Store,
    how: LoadKind,
    items: Mapping[str, Sequence[Item]],
    load: Callable[[Loader, Sequence[Item]], None],
) -> list[SourceLoad]:
    with store.connect() as db, store.progress("Loading", sum(map(len, items.values()))) as done:

        def load_source(source: Source) -> SourceLoad:
            def run() -> Loaded:
                load(loader := Loader(store.workspace, db, source, done), items[source.name])
                return loader.loaded

            return _timed(store, source, how, run)

        return [load_source(store.workspace.registry.get(name)) for name in items]


def _timed(store: Store, source: Source, how: LoadKind, load: Callable[[], Loaded]) -> SourceLoad:
    """Any exception becomes the source's own error, so that the other sources still load."""
    started_at, started = datetime.now(UTC), time.perf_counter()
    try:
        loaded = load()
    except Refusal as refusal:
        loaded = Loaded(errors=[str(refusal)])
    except Exception as error:
        loaded = Loaded(errors=[f"{type(error).__name__}: {store.withhold(str(error))}"])
    return SourceLoad(source, how, started_at, round(time.perf_counter() - started, 2), loaded)


def report_loads(
    instance: dg.DagsterInstance, store: Store, loads: Sequence[SourceLoad], wanted: Collection[str] | None = None
) -> Iterator[LoadEvent]:
    """Yield the events for these loads, and then fail if any did.

    `wanted` has the partitions of an asset's own step. Those that are held are reported, and any other is a failure.
    """
    reports = source_reports(store, [load.source for load in loads])
    failures, updated = {}, []
    for load, report in zip(loads, reports, strict=True):
        name, loaded = load.source.name, load.loaded
        update_partition_keys(store, instance, report)
        yield from _partition_events(load, report, wanted or ())
        finding = report.finding(store, load.errors, load.arrived)
        yield finding.evaluation(report.check) if wanted is None else finding.result(report.check)
        if loaded.payloads:
            updated.append(report)
        if loaded.outcome not in ("failed", "blocked") or (load.how == "import" and loaded.added):
            figures = {field: figure for field, figure in asdict(loaded).items() if field not in ("errors", "periods")}
            store.keep_figures(report.check.asset_key.to_user_string(), figures)
        if load.errors:
            (failures[name],) = report.shown(store, load.errors).values()
        elif lacking := sorted(set(wanted or ()) - {partition.key for partition in report.held}):
            failures[name] = f"nothing arrived for {', '.join(lacking)}. {finding.line}"
    yield from observations_updates(store, updated)
    # Raised after the events, so that what did arrive is shown and resolved.
    if failures:
        lines = "\n".join(f"{name} failed: {text}" for name, text in failures.items())
        raise dg.Failure(lines, {FAILED_SOURCES: ", ".join(failures)}, allow_retries=False)


def _partition_events(load: SourceLoad, report: SourceReport, wanted: Collection[str]) -> list[dg.AssetMaterialization]:
    new = [partition for partition in report.held if partition.arrived_at >= load.started_at]
    if load.how == "import":
        new = new[-_MAX_FILES_REPORTED:]
    earlier = [partition for partition in report.held if partition.key in wanted and partition not in new]

    def timing(partition: HeldPartition) -> dict[str, float]:
        return {"seconds_for_source": load.seconds} if partition is new[-1] else {}

    return [*report.materializations(earlier), *report.materializations(new, timing)]


def loading_job(name: str, description: str, load: Callable[[Store], Sequence[SourceLoad]]) -> dg.JobDefinition:
    """A job for a command. Its input is no run config, because Dagster's UI would show that."""

    @dg.op(name=f"{name}_step", out={})
    def step(context: dg.OpExecutionContext, store: Store) -> Iterator[LoadEvent]:
        with store.guarded():
            yield from report_loads(context.instance, store, load(store))

    @dg.job(name=name, description=description, tags=LOADS_DATA)
    def job() -> None:
        step()

    return job
