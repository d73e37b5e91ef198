"""One raw asset for each source, with the job and schedule that collect them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date, datetime
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import dagster as dg
from pydantic import Field

from threatres.collect.service.collect import collect, planned_requests, refuse_offline
from threatres.collect.service.health import source_health
from threatres.collect.service.inbox import move_out_of_inbox
from threatres.collect.service.load import Loaded, Loader, Notify
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.orchestration.common import STAGE, columns, metadata, raw_key, refusals_as_failures
from threatres.progress import steps
from threatres.sources.declaration import Source
from threatres.workspace import Workspace

HEALTH = "health"
_HEALTH_DESCRIPTION = (
    "New records keep coming, in the usual number and shape, with few in quarantine and no period missing."
)
_FETCH_THREADS = 8
_SCHEMA = columns(
    record_id="uuid: The record, across its versions.",
    seq="bigint: This version of it.",
    type="text: report, or the type of entity that it describes.",
    payload="text: SHA-256 of the archived bytes that first held it.",
    fields="jsonb: What the source stated.",
)


class RawConfig(dg.Config):
    files: dict[str, list[str]] = Field(default={}, description="Import these files, by source, and fetch nothing.")
    as_of: str = Field(default="", description="When the files were true. By default, the date of their newest record.")
    inbox: bool = Field(default=False, description="The files are in the inbox: move each out of it afterwards.")
    replay: bool = Field(default=False, description="Parse the archived payloads again, and fetch nothing.")


def build(workspace: Workspace) -> dg.Definitions:
    settings = workspace.settings.section(CollectSettings)
    # end_offset makes today a partition before it has ended.
    days = dg.DailyPartitionsDefinition(start_date=settings.start_date.isoformat(), end_offset=1)
    live = [source for source in workspace.registry.enabled if source.endpoint]
    by_file = [source for source in workspace.registry.enabled if not source.endpoint]
    assets = [_raw_assets(workspace, "raw_files", by_file, None)] if by_file else []
    if not live:
        return dg.Definitions(assets=assets)

    collected = _raw_assets(workspace, "raw_live", live, days)
    job = dg.define_asset_job("collect", [collected], description="Fetch every live source.")

    @dg.schedule(job=job, cron_schedule=settings.schedule, default_status=dg.DefaultScheduleStatus.RUNNING)
    def collect_today(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Poll every live source, by materialising today's partition again."""
        return dg.RunRequest(partition_key=context.scheduled_execution_time.date().isoformat())

    return dg.Definitions(
        assets=[*assets, collected], jobs=[job], schedules=[] if settings.offline else [collect_today]
    )


def _spec(source: Source) -> dg.AssetSpec:
    how = "Fetched and archived" if source.endpoint else f"Imported with `threatres import {source.name} FILE`"
    terms = {"licence": source.licence, "credit": source.credit, "reliability": source.reliability}
    return dg.AssetSpec(
        raw_key(source.name),
        description=f"{source.title}. {how}, and kept as append-only observations.",
        group_name=f"{source.group}_sources",
        kinds={source.kind},
        tags={STAGE: "collect"},
        metadata={**_SCHEMA, **terms, "hosts": list(source.endpoint.allowed_hosts) if source.endpoint else []},
        skippable=True,
    )


def _raw_assets(
    workspace: Workspace, name: str, sources: Sequence[Source], days: dg.DailyPartitionsDefinition | None
) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=name,
        specs=list(map(_spec, sources)),
        check_specs=[
            dg.AssetCheckSpec(HEALTH, asset=raw_key(source.name), description=_HEALTH_DESCRIPTION) for source in sources
        ],
        partitions_def=days,
        backfill_policy=dg.BackfillPolicy.single_run() if days else None,
        can_subset=True,
    )
    def raw(
        context: dg.AssetExecutionContext, config: RawConfig
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        selected = [source for source in sources if raw_key(source.name) in context.selected_asset_keys]
        with refusals_as_failures():
            if selected and days and not (config.files or config.replay):
                first, last = map(date.fromisoformat, context.partition_key_range)
                results = _fetch(workspace, context, selected, first, last)
            else:
                results = _load_offline(workspace, context, selected, config)
        failed = {}
        for source, loaded in zip(selected, results, strict=True):
            if loaded.errors:
                failed[source.name] = "; ".join(loaded.errors)
            # Report the files that loaded even if another was refused, or nothing would trigger their resolve.
            if loaded.outcome not in ("failed", "blocked") or (config.files and loaded.added):
                figures = {name: figure for name, figure in asdict(loaded).items() if name not in ("errors", "periods")}
                note = {} if loaded.payloads else {"note": "Empty: nothing was due or archived for this period."}
                yield dg.MaterializeResult(asset_key=raw_key(source.name), metadata=figures | note)
        checked = {check.asset_key for check in context.selected_asset_check_keys}
        # Skip the health check after a refused file: nothing changed, and a pass would be misleading.
        checked -= set(map(raw_key, failed.keys() & config.files.keys()))
        yield from _health(workspace, [source for source in sources if raw_key(source.name) in checked])
        # Raised after the successes are yielded, so that only the failed sources show as failed.
        if failed:
            lines = "\n".join(f"{source} failed: {errors}" for source, errors in failed.items())
            raise dg.Failure(lines, {"failed": dg.MetadataValue.json(failed)}, allow_retries=False)

    return raw


def _health(workspace: Workspace, sources: Sequence[Source]) -> Iterator[dg.AssetCheckResult]:
    with refusals_as_failures(), workspace.connect() as db:
        found = source_health(workspace, db, sources)
    for name, health in found.items():
        problems = health.problems
        figures = {
            "records": health.records,
            "quarantined": health.quarantined,
            "last_success": health.last_success,
            "last_new_record": health.last_new_record,
            "missing_periods": health.missing_periods,
            "problems": problems,
        }
        yield dg.AssetCheckResult(
            asset_key=raw_key(name),
            check_name=HEALTH,
            passed=not problems,
            severity=dg.AssetCheckSeverity.WARN,
            description="; ".join(problems.values()) or f"{health.records:,} records",
            metadata=metadata(figures),
        )


def _fetch(
    workspace: Workspace, context: dg.AssetExecutionContext, sources: Sequence[Source], first: date, last: date
) -> list[Loaded]:
    refuse_offline(workspace)
    total = 0
    with workspace.connect() as db:
        for source in sources:
            # Ignore the error here; `collect` raises it again for this source.
            with suppress(Refusal):
                total += len(planned_requests(workspace, db, source, first, last))
    # Unlike an executor, this pool is not waited for after Ctrl-C. The fetch log lets the next run resume.
    with steps("Collecting", total) as done, ThreadPool(_FETCH_THREADS) as threads:
        notify = _logged(context, done)
        return threads.map(
            lambda source: _catching_errors(partial(collect, workspace, source, first, last, notify)), sources, 1
        )


def _load_offline(
    workspace: Workspace, context: dg.AssetExecutionContext, sources: Sequence[Source], config: RawConfig
) -> list[Loaded]:
    as_of = datetime.fromisoformat(config.as_of) if config.as_of else None
    with workspace.connect() as db:
        payloads = {source.name: fetches.payloads_of(db, source.name) if config.replay else [] for source in sources}
        files = {source.name: config.files.get(source.name, []) for source in sources}
        with steps("Loading", sum(map(len, [*payloads.values(), *files.values()]))) as done:

            def load(source: Source) -> Loaded:
                loader = Loader(workspace, db, source, _logged(context, done))
                loader.replay(payloads[source.name])
                for path in map(Path, files[source.name]):
                    errors_before = len(loader.loaded.errors)
                    loader.import_files([path], as_of)
                    if config.inbox:
                        move_out_of_inbox(path, loader.loaded.errors[errors_before:])
                return loader.loaded

            return [_catching_errors(partial(load, source)) for source in sources]


def _logged(context: dg.AssetExecutionContext, done: Notify) -> Notify:
    def notify(message: str) -> None:
        context.log.info(message)
        done(message)

    return notify


def _catching_errors(load: Callable[[], Loaded]) -> Loaded:
    """Turn any exception into the source's own error, so that the other sources still load."""
    try:
        return load()
    except Exception as error:
        return Loaded(errors=[str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"])
