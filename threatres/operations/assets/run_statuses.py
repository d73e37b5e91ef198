"""Reads what passed and failed from Dagster's event log, which has the runs of the UI, schedules and commands."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import cast

import dagster as dg

from threatres.channels.service.outbox import drain
from threatres.collect.rules.health import ASPECTS
from threatres.model.errors import Refusal
from threatres.operations.model import OperationStatus
from threatres.operations.service.alerts import announce_changes, operations_channel
from threatres.workspace import Workspace

_Type = dg.DagsterEventType
_STATUS_EVENTS = {
    *(_Type.ASSET_MATERIALIZATION, _Type.ASSET_CHECK_EVALUATION),
    *(_Type.STEP_SUCCESS, _Type.STEP_FAILURE, _Type.RUN_FAILURE),
}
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
    latest = {status.subject: status for event in events for status in _event_statuses(event)}.values()
    # When a source fails to load, report only that, and leave out the health checks that fail because of it.
    not_loaded = {status.source for status in latest if status.failing and _is_about_loading(status)}
    statuses = [status for status in latest if status.source not in not_loaded or _is_about_loading(status)]
    # The run's own failure is reported only when no failed step explains it.
    crash = next((event.message for event in events if event.event_type is _Type.RUN_FAILURE), None)
    explained = any(event.is_step_failure for event in events)
    return [*statuses, OperationStatus(f"run {run.job_name}", None if explained else crash)]


def _is_about_loading(status: OperationStatus) -> bool:
    return status.subject == f"source {status.source}"


def _event_statuses(event: dg.DagsterEvent) -> Iterator[OperationStatus]:
    if event.is_step_materialization:
        if source := _source_of(event.step_materialization_data.materialization.asset_key):
            yield OperationStatus(f"source {source}", source=source)
    elif event.event_type is _Type.ASSET_CHECK_EVALUATION:
        yield from _check_statuses(event.asset_check_evaluation_data)
    elif event.is_step_success:
        yield OperationStatus(f"step {event.step_key}")
    elif event.is_step_failure:
        details = event.step_failure_data.user_failure_data
        if details and "failed" in details.metadata:
            failed = cast(dict[str, str], details.metadata["failed"].value)
            yield from (OperationStatus(f"source {source}", errors, source) for source, errors in failed.items())
            yield OperationStatus(f"step {event.step_key}")
        elif text := failure_text(event):
            yield OperationStatus(f"step {event.step_key}", text)


def _check_statuses(check: dg.AssetCheckEvaluation) -> Iterator[OperationStatus]:
    if (source := _source_of(check.asset_key)) and "problems" in check.metadata:
        # Each aspect of health is its own subject, so that a lasting problem does not hide a new one.
        problems = cast(dict[str, str], check.metadata["problems"].value)
        for aspect in ASPECTS:
            if aspect != "fetch":
                yield OperationStatus(f"check {source} health ({aspect})", problems.get(aspect), source)
    else:
        subject = f"check {check.asset_key.to_user_string()} {check.check_name}"
        yield OperationStatus(subject, None if check.passed else check.description or "it failed")


def _source_of(key: dg.AssetKey) -> str | None:
    return key.path[1] if key.path[0] == "raw" else None
