"""One raw asset for each source, the observations that they feed, and the job and schedule that poll them."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta

import dagster as dg
from pydantic import Field

from threatres.collect.assets.catch_up import report_held_data
from threatres.collect.assets.health import health_spec
from threatres.collect.assets.loading import LoadEvent, fetch_sources, nothing_fetched, report_loads
from threatres.collect.assets.partitions import days_to_fetch, is_monthly, partitions_of, today
from threatres.collect.assets.reporting import source_reports
from threatres.collect.service.health import is_collected
from threatres.collect.settings import CollectSettings
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.orchestration.common import (
    BEFORE_ALL_ELSE,
    LOADS_DATA,
    STAGE,
    frequent_sensor,
    observations_key,
    raw_key,
)
from threatres.orchestration.resources import Store
from threatres.orchestration.tables import table_metadata
from threatres.sources.declaration import Source
from threatres.workspace import Workspace

_COLUMNS = {
    "record_id": "uuid: The record, across its versions.",
    "seq": "bigint: This version of it.",
    "source": "text: The source that stated it.",
    "type": "text: report, or the type of entity that it describes.",
    "payload": "text: SHA-256 of the archived bytes that first held it.",
    "fields": "jsonb: What the source stated.",
}


class CollectConfig(dg.Config):
    sources: list[str] = Field(default=[], description="Poll only these sources. By default, every live one.")
    force: bool = Field(default=False, description="Ask now, without waiting for a refresh interval or a back-off.")


@dg.op(out={})
def poll_sources(context: dg.OpExecutionContext, store: Store, config: CollectConfig) -> Iterator[LoadEvent]:
    """One step polls them all, since a step for each would cost more than most polls do."""
    with store.guarded() as workspace:
        sources = live_sources(workspace, config.sources)
        loads = fetch_sources(store, sources, today(), today(), config.force)
        yield from report_loads(context.instance, store, loads)


@dg.job(tags=LOADS_DATA)
def collect() -> None:
    """Fetch what is due from every live source, with any history that is missing."""
    poll_sources()


def live_sources(workspace: Workspace, names: Sequence[str] = ()) -> list[Source]:
    named = list(map(workspace.registry.get, names))
    for source in named:
        if not source.endpoint:
            raise Refusal(f"{source.name} takes files only: use `threatres import {source.name} FILE`")
        if not source.enabled:
            raise Refusal(f"{source.name} is off: set enabled = true under [sources.{source.name}] in threatres.toml")
    return named or [source for source in workspace.registry.enabled if source.endpoint]


def build(workspace: Workspace) -> dg.Definitions:
    live = [source for source in workspace.registry.enabled if is_collected(workspace, source)]
    # Nothing in Dagster can make a file arrive, so these cannot be materialised.
    by_file = [source for source in workspace.registry.enabled if source not in live]
    groups = sorted({source.group for source in workspace.registry.sources.values()})
    poll = dg.ScheduleDefinition(
        "collect_today",
        job=collect,
        cron_schedule=workspace.settings.section(CollectSettings).schedule,
        description="Poll every live source.",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(
        assets=[
            *(_live_asset(workspace, source) for source in live),
            *(_spec(workspace, source) for source in by_file),
            *(_observations_spec(workspace, group) for group in groups),
        ],
        asset_checks=[_health_checks(by_file)] if by_file else [],
        jobs=[collect] if live else [],
        schedules=[poll] if live else [],
        sensors=[frequent_sensor(workspace, report_held_data)],
    )


def _observations_spec(workspace: Workspace, group: str) -> dg.AssetSpec:
    """It cannot be materialised, so Dagster does not pass a source's failure through it to the resolvers."""
    sources = [raw_key(source.name) for source in workspace.registry.enabled if source.group == group]
    lineage = {column: [dg.TableColumnDep(source, column) for source in sources] for column in _COLUMNS}
    return dg.AssetSpec(
        observations_key(group),
        description=f"Every record that the {group} sources have stated. It is updated whenever one of them loads.",
        deps=sources,
        group_name=f"{group}_sources",
        kinds={"postgres"},
        metadata=table_metadata("observations", _COLUMNS) | {"dagster/column_lineage": dg.TableColumnLineage(lineage)},
    )


def _spec(workspace: Workspace, source: Source) -> dg.AssetSpec:
    is_live = is_collected(workspace, source)
    how = f"Import a file with `threatres import {source.name} FILE`, or drop it in the inbox. Each is a partition."
    if is_monthly(workspace, source):
        how = "Each month is a partition. Materialising one fetches it, unless it has arrived."
    elif is_live and source.endpoint and not (source.endpoint.latest or source.endpoint.more):
        how = "Each year's report is a partition, as is each imported file. Materialising a missing year fetches it."
    elif is_live:
        how = "Each day's snapshot is a partition, as is each imported file. Materialising today's fetches it."
    title, terms = f"A source that is marked TLP:{source.tlp.upper()}", {}
    if source.tlp is Tlp.CLEAR:
        title = source.title
        terms = {"licence": source.licence, "credit": source.credit, "reliability": source.reliability}
        terms |= {"hosts": ", ".join(source.endpoint.allowed_hosts)} if source.endpoint else {}
    return dg.AssetSpec(
        raw_key(source.name),
        description=f"{title}. {how}",
        group_name=f"{source.group}_sources",
        kinds={source.kind},
        tags={STAGE: "collect"},
        metadata=table_metadata("observations", _COLUMNS) | terms,
        partitions_def=partitions_of(workspace, source),
        freshness_policy=_freshness_policy(source, is_live),
        skippable=is_live,
    )


def _freshness_policy(source: Source, is_live: bool) -> dg.FreshnessPolicy | None:
    # A live source's own `fresh_days` does not apply while it is only imported.
    has_deadline = is_live or source.fresh_days_is_set or not source.endpoint
    if not has_deadline or not source.fresh_days or math.isinf(source.fresh_days):
        return None
    return dg.FreshnessPolicy.time_window(fail_window=max(timedelta(days=source.fresh_days), timedelta(minutes=1)))


def _live_asset(workspace: Workspace, declared: Source) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=f"fetch_{declared.name}",
        specs=[_spec(workspace, declared)],
        check_specs=[health_spec(declared)],
        backfill_policy=dg.BackfillPolicy.single_run(),
        op_tags=BEFORE_ALL_ELSE,
    )
    def fetch(context: dg.AssetExecutionContext, store: Store) -> Iterator[LoadEvent]:
        with store.guarded() as workspace:
            source, wanted = workspace.registry.get(declared.name), context.partition_keys
            loads = [nothing_fetched(source)]
            if days := days_to_fetch(workspace, source, wanted):
                (before,) = source_reports(store, [source])
                # A person has asked for what is missing, so it does not wait for its refresh interval or back-off.
                is_missing = not {partition.key for partition in before.held}.issuperset(wanted)
                loads = fetch_sources(store, [source], *days, force=is_missing)
            yield from report_loads(context.instance, store, loads, wanted)

    return fetch


def _health_checks(sources: Sequence[Source]) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(specs=list(map(health_spec, sources)), can_subset=True)
    def health_of_imports(context: dg.AssetCheckExecutionContext, store: Store) -> Iterator[dg.AssetCheckResult]:
        chosen = [source for source in sources if health_spec(source).key in context.selected_asset_check_keys]
        with store.guarded():
            yield from (report.finding(store).result(report.check) for report in source_reports(store, chosen))

    return health_of_imports
