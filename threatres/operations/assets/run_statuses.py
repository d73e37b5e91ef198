"""Reads what passed and failed from Dagster's event log, which has the runs of the UI, schedules and commands."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import cast

import dagster as dg
from dagster._core.scheduler.instigation import InstigatorType, TickStatus

from threatres.channels.service.outbox import drain
from threatres.collect.rules.health import ASPECTS
from threatres.model.errors import Refusal
from threatres.operations.model import OperationStatus
from threatres.operations.service.alerts import announce_changes, operations_channel
from threatres.orchestration.checks import plain_text
from threatres.orchestration.common import FAILED_SOURCES, RAW
from threatres.workspace import Workspace

_Type = dg.DagsterEventType
_STATUS_EVENTS = {_Type.ASSET_CHECK_EVALUATION, _Type.STEP_SUCCESS, _Type.STEP_FAILURE, _Type.RUN_FAILURE}
_ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE)


def report_runs(workspace: Workspace, instance: dg.DagsterInstance, runs: dg.RunsFilter) -> list[str]:
    """Send these runs' new failures and recoveries to the operations channel, if there is one. Returns any errors."""
    try:
        if not (channel := operations_channel(workspace)):
            return []
        records = [record for record in instance.get_run_records(runs) if record.dagster_run.status in _ENDED]
        # The asset `settings_faults` exists only while the settings are faulty, so it cannot report its own recovery.
        recovered = [] if workspace.registry.faults else [OperationStatus("step settings_faults")]
        queued = False
        for record in sorted(records, key=lambda record: record.end_time or 0):
            run, ended = record.dagster_run, datetime.fromtimestamp(record.end_time or 0, UTC)
            queued |= announce_changes(workspace, channel, run.run_id, ended, _run_statuses(instance, run) + recovered)
        return drain(workspace).errors if queued else []
    except Refusal as refusal:
        return [str(refusal)]


def failure_text(event: dg.DagsterEvent) -> str | None:
    """Why a step failed. None when it only stopped for a failed check, because the check is reported separately."""
    failure = event.step_failure_data
    if failure.user_failure_data:
        return failure.user_failure_data.description or "it failed"
    if not failure.error or failure.error.cls_name == "DagsterAssetCheckFailedError":
        return None
    if failure.error.cls_name == "DagsterExecutionInterruptedError":
        return f"{event.step_key} was interrupted; the next run resumes its work"
    return f"{event.step_key}: {(failure.error.cause or failure.error).message.strip()}"


def _run_statuses(instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[OperationStatus]:
    events = [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, of_type=_STATUS_EVENTS)]
    statuses = {status.subject: status for event in events for status in _event_statuses(event)}.values()
    # The run's own failure is reported only when no failed step explains it.
    crash = next((event.message for event in events if event.event_type is _Type.RUN_FAILURE), None)
    explained = any(event.is_step_failure for event in events)
    return [*statuses, OperationStatus(f"run {run.job_name}", None if explained else crash)]


def _event_statuses(event: dg.DagsterEvent) -> Iterator[OperationStatus]:
    if event.event_type is _Type.ASSET_CHECK_EVALUATION:
        check = event.asset_check_evaluation_data
        if check.asset_key.path[0] == RAW and "arrived" in check.metadata:
            problems = cast(dict[str, str], check.metadata["problems"].value)
            yield from _source_statuses(check.asset_key.path[1], problems, str(check.metadata["arrived"].value))
        else:
            subject = f"check {check.asset_key.to_user_string()} {check.check_name}"
            yield OperationStatus(subject, None if check.passed else plain_text(check) or "it failed")
    elif event.is_step_success:
        yield OperationStatus(f"step {event.step_key}")
    elif event.is_step_failure:
        details = event.step_failure_data.user_failure_data
        if details and FAILED_SOURCES in details.metadata:
            yield OperationStatus(f"step {event.step_key}")
        elif text := failure_text(event):
            yield OperationStatus(f"step {event.step_key}", text)


def _source_statuses(source: str, problems: Mapping[str, str], arrived: str) -> Iterator[OperationStatus]:
    """Each aspect of health is its own subject, so that a lasting problem does not hide a new one."""
    if arrived in ("file", "refused file"):
        # Judged by this run alone. The source's health remembers a refused file for longer.
        yield OperationStatus(f"source {source} (import)", None if arrived == "file" else problems["import"], source)
    if "fetch" in problems or arrived == "reply":
        yield OperationStatus(f"source {source}", problems.get("fetch"), source)
    # While a source is down, its other problems follow from that, and none of them is over.
    for aspect in () if "fetch" in problems else ASPECTS:
        may_be_over = arrived == "reply" or (arrived == "file" and aspect != "blocked")
        if aspect not in ("fetch", "import") and (aspect in problems or may_be_over):
            yield OperationStatus(f"check {source} health ({aspect})", problems.get(aspect), source)


def automation_statuses(instance: dg.DagsterInstance, but: str) -> Iterator[OperationStatus]:
    """Whether the last tick of each sensor and schedule worked. One that fails starts no run to report it."""
    ended = [TickStatus.SUCCESS, TickStatus.SKIPPED, TickStatus.FAILURE]
    for state in instance.all_instigator_state():
        if state.instigator_name == but:
            continue
        for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1, statuses=ended):
            error = tick.error and (tick.error.cause or tick.error)
            kind = "schedule" if state.instigator_type is InstigatorType.SCHEDULE else "sensor"
            yield OperationStatus(f"{kind} {state.instigator_name}", error.message.strip() if error else None)


def report_statuses(workspace: Workspace, statuses: Iterable[OperationStatus]) -> list[str]:
    """As `report_runs`, for statuses that come from no run."""
    channel = operations_channel(workspace)
    is_queued = channel and announce_changes(workspace, channel, None, datetime.now(UTC), statuses)
    return drain(workspace).errors if is_queued else []
