"""Runs jobs for the command line, so that its runs show in Dagster like any other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.operations.assets.run_statuses import failure_text, report_runs
from threatres.orchestration.abandoned import run_liveness_lock
from threatres.orchestration.common import RAW
from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance
from threatres.orchestration.resources import Store
from threatres.orchestration.withheld import reveal
from threatres.progress import say
from threatres.resolution.assets.factory import RESOLVER_TAG, ResolveConfig
from threatres.workspace import Workspace

# Dagster's event log has every detail. On the console it would bury the result.
_QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}


@dataclass(frozen=True)
class CheckOutcome:
    passed: bool
    description: str


@dataclass
class RunOutcome:
    """What one or more Dagster runs did, with nothing withheld."""

    # Asset name to its figures.
    assets: dict[str, dict[str, Any]] = field(default_factory=dict)
    checks: dict[str, CheckOutcome] = field(default_factory=dict)
    # One line for each failed step, or failed check of ERROR severity.
    errors: list[str] = field(default_factory=list)

    def __or__(self, later: "RunOutcome") -> "RunOutcome":
        return RunOutcome(self.assets | later.assets, self.checks | later.checks, self.errors + later.errors)


def materialize(
    workspace: Workspace, name: str, selection: dg.AssetSelection, config: ResolveConfig | None = None
) -> RunOutcome:
    """Run a selection of assets as a job called `name`. Every resolver among them gets the config."""
    job = _asset_job(workspace, name, selection)
    resolvers = [step.name for step in job.nodes if config and RESOLVER_TAG in step.tags]
    return run_job(workspace, job, dict.fromkeys(resolvers, config.model_dump() if config else {}))


def _asset_job(workspace: Workspace, name: str, selection: dg.AssetSelection) -> dg.JobDefinition:
    everything = build_definitions(workspace)
    job = dg.define_asset_job(name, selection)
    return dg.Definitions(assets=everything.assets, resources=everything.resources, jobs=[job]).resolve_job_def(name)


def run_job(
    workspace: Workspace,
    job: dg.JobDefinition,
    config: Mapping[str, Mapping[str, object]] | None = None,
    partition: str | None = None,
) -> RunOutcome:
    """Run a job in this process. `config` is by the name of the step."""
    store = Store.of(workspace)
    with open_instance(workspace, for_command=True) as instance, run_liveness_lock(workspace, instance) as tags:
        result = job.execute_in_process(
            run_config={
                "ops": {step: {"config": values} for step, values in (config or {}).items()},
                "loggers": _QUIET,
            },
            # Dagster would otherwise make a new `Store` from its config, and the figures would be kept there.
            resources={"store": dg.ResourceDefinition.hardcoded_resource(store)},
            instance=instance,
            partition_key=partition if job.partitions_def else None,
            raise_on_error=False,
            tags=tags,
        )
        # The daemon may not be running, so the command sends its own operations alerts.
        for error in report_runs(workspace, instance, dg.RunsFilter(run_ids=[result.run_id])):
            say(f"threatres: the operations alert is not sent yet: {error}")
    return _outcome(store, result)


def _outcome(store: Store, result: dg.ExecuteInProcessResult) -> RunOutcome:
    settings, outcome = store.workspace.settings, RunOutcome(store.figures)
    for event in result.get_asset_materialization_events():
        recorded = event.materialization
        if recorded.asset_key.path[0] == RAW:
            outcome.assets[recorded.asset_key.to_user_string()] = {
                name: entry.value for name, entry in recorded.metadata.items()
            }
    for check in result.get_asset_check_evaluations():
        name = f"{check.asset_key.path[-1]} {check.check_name}" if check.asset_key.path[0] == RAW else check.check_name
        outcome.checks[name] = CheckOutcome(check.passed, reveal(settings, check.description or ""))
        if not check.passed and check.severity is dg.AssetCheckSeverity.ERROR:
            outcome.errors.append(f"{name}: {outcome.checks[name].description}")
    outcome.errors += [reveal(settings, text) for text in map(failure_text, result.get_step_failure_events()) if text]
    if not result.success and not outcome.errors:
        outcome.errors.append(f"run {result.run_id} did not finish")
    return outcome
