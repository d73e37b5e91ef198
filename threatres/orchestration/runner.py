"""Materialises assets for the command line, so that its runs show in Dagster like any other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.operations.assets.run_statuses import failure_text, report_runs
from threatres.orchestration.abandoned import run_liveness_lock
from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance
from threatres.progress import say
from threatres.workspace import Workspace

# Dagster's event log has every detail. On the console it would bury the result.
_QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}


@dataclass(frozen=True)
class CheckOutcome:
    passed: bool
    description: str | None
    metadata: dict[str, Any]


@dataclass
class RunOutcome:
    """What one or more Dagster runs did."""

    # Asset name to the metadata that it recorded.
    assets: dict[str, dict[str, Any]] = field(default_factory=dict)
    checks: dict[str, CheckOutcome] = field(default_factory=dict)
    # One line for each failed step, or failed check of ERROR severity.
    errors: list[str] = field(default_factory=list)

    def __or__(self, later: "RunOutcome") -> "RunOutcome":
        return RunOutcome(self.assets | later.assets, self.checks | later.checks, self.errors + later.errors)


def materialize(
    workspace: Workspace,
    name: str,
    selection: dg.AssetSelection,
    config: Mapping[str, Mapping[str, object]] | None = None,
    partition: str | None = None,
) -> RunOutcome:
    """Run a selection as a job called `name`. `config` maps op names to their config; ops left out are ignored."""
    everything = build_definitions(workspace)
    definitions = dg.Definitions(
        assets=everything.assets, asset_checks=everything.asset_checks, jobs=[dg.define_asset_job(name, selection)]
    )
    job = definitions.resolve_job_def(name)
    ops = {op: {"config": values} for op, values in (config or {}).items() if op in job.graph.node_names()}
    with open_instance(workspace) as instance, run_liveness_lock(workspace, instance) as tags:
        result = job.execute_in_process(
            run_config={"ops": ops, "loggers": _QUIET},
            instance=instance,
            partition_key=partition if job.partitions_def else None,
            raise_on_error=False,
            tags=tags,
        )
        # The daemon may not be running, so the command sends its own operations alerts.
        for error in report_runs(workspace, instance, dg.RunsFilter(run_ids=[result.run_id])):
            say(f"threatres: the operations alert is not sent yet: {error}")
    return _outcome(result)


def _outcome(result: dg.ExecuteInProcessResult) -> RunOutcome:
    outcome = RunOutcome()
    for event in result.get_asset_materialization_events():
        recorded = event.materialization
        outcome.assets[recorded.asset_key.to_user_string()] = _values(recorded.metadata)
    for check in result.get_asset_check_evaluations():
        name = (
            check.check_name if check.asset_key.path[0] != "raw" else f"{check.asset_key.path[-1]} {check.check_name}"
        )
        outcome.checks[name] = CheckOutcome(check.passed, check.description, _values(check.metadata))
        if not check.passed and check.severity is dg.AssetCheckSeverity.ERROR:
            outcome.errors.append(f"{name}: {check.description}")
    outcome.errors += filter(None, map(failure_text, result.get_step_failure_events()))
    if not result.success and not outcome.errors:
        outcome.errors.append(f"run {result.run_id} did not finish")
    return outcome


def _values(entries: Mapping[str, dg.MetadataValue[Any]]) -> dict[str, Any]:
    return {name: entry.value for name, entry in entries.items() if not name.startswith("dagster/")}
