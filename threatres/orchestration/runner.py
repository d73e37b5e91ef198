"""Runs jobs for the command line, so that its runs show in Dagster like any other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.operations.assets.run_statuses import failure_text, report_runs
from threatres.operations.withheld import reveal
from threatres.orchestration.abandoned import run_liveness_lock
from threatres.orchestration.checks import plain_text
from threatres.orchestration.common import RAW
from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance
from threatres.orchestration.resources import Store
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
    everything = build_definitions(workspace)
    jobs = [dg.define_asset_job(name, selection)]
    job = dg.Definitions(everything.assets, resources=everything.resources, jobs=jobs).resolve_job_def(name)
    resolvers = [step.name for step in job.nodes if config and RESOLVER_TAG in step.tags]
    return run_job(workspace, job, dict.fromkeys(resolvers, config.model_dump() if config else {}))


def run_job(
    workspace: Workspace, job: dg.JobDefinition, config: Mapping[str, Mapping[str, object]] | None = None
) -> RunOutcome:
    """Run a job in this process. `config` is by the name of the step."""
    store = Store.for_command(workspace)
    with open_instance(workspace, for_command=True) as instance, run_liveness_lock(workspace, instance) as tags:
        result = job.execute_in_process(
            run_config={
                "ops": {step: {"config": values} for step, values in (config or {}).items()},
                "loggers": _QUIET,
            },
            # Dagster would otherwise make a new `Store` from its config, and the figures would be kept there.
            resources={"store": dg.ResourceDefinition.hardcoded_resource(store)},
            instance=instance,
            raise_on_error=False,
            tags=tags,
        )
        # The daemon may not be running, so the command sends its own operations alerts.
        for error in report_runs(workspace, instance, dg.RunsFilter(run_ids=[result.run_id])):
            say(f"threatres: the operations alert is not sent yet: {error}")
    return _outcome(store, result)


def _outcome(store: Store, result: dg.ExecuteInProcessResult) -> RunOutcome:
    settings, outcome = store.workspace.settings, RunOutcome(store.figures)
    for check in result.get_asset_check_evaluations():
        is_health = check.asset_key.path[0] == RAW
        name = f"{check.asset_key.path[-1]} {check.check_name}" if is_health else check.check_name
        outcome.checks[name] = CheckOutcome(check.passed, reveal(settings, plain_text(check)))
        # A source that this run failed to load fails its step. One that is only out of date fails no command.
        if not check.passed and check.severity is dg.AssetCheckSeverity.ERROR and not is_health:
            outcome.errors.append(f"{name}: {outcome.checks[name].description}")
    outcome.errors += [reveal(settings, text) for text in map(failure_text, result.get_step_failure_events()) if text]
    if not result.success and not outcome.errors:
        outcome.errors.append(f"run {result.run_id} did not finish")
    return outcome
