"""Reads what passed and failed out of Dagster's log, which holds runs from the UI, schedules and commands alike."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, cast

import dagster as dg

from threatres.channels.service.outbox import drain
from threatres.collect.rules.health import ASPECTS
from threatres.model.errors import Refusal
from threatres.operations.service.alerts import Verdict, announce, operations_channel
from threatres.workspace import Workspace

_Type = dg.DagsterEventType
_TELLING = {
    *(_Type.ASSET_MATERIALIZATION, _Type.ASSET_CHECK_EVALUATION),
    *(_Type.STEP_SUCCESS, _Type.STEP_FAILURE, _Type.RUN_FAILURE),
}
_ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE)


def report_runs(workspace: Workspace, instance: dg.DagsterInstance, runs: dg.RunsFilter) -> list[str]:
    """Send what these runs changed to the operations channel, if there is one. Returns what kept it from going."""
    try:
        if not (channel := operations_channel(workspace)):
            return []
        records = [one for one in instance.get_run_records(runs) if one.dagster_run.status in _ENDED]
        # The asset that fails for a fault in the settings is gone once they are mended, so it cannot say so itself.
        mended = [] if workspace.registry.faults else [Verdict("step settings_faults")]
        queued = False
        for record in sorted(records, key=lambda one: one.end_time or 0):
            run, ended = record.dagster_run, datetime.fromtimestamp(record.end_time or 0, UTC)
            queued |= announce(workspace, channel, run.run_id, ended, [*_verdicts(instance, run), *mended])
        return drain(workspace).errors if queued else []
    except Refusal as refusal:
        return [str(refusal)]


def failure_text(event: dg.DagsterEvent) -> str:
    """Why a step failed; empty when it only stopped for a failed check, which speaks for itself."""
    failure = event.step_failure_data
    if failure.user_failure_data:
        return failure.user_failure_data.description or "it failed"
    if not failure.error or failure.error.cls_name == "DagsterAssetCheckFailedError":
        return ""
    if failure.error.cls_name == "DagsterExecutionInterruptedError":
        return f"{event.step_key} was interrupted; the next run resumes its work"
    return f"{event.step_key}: {(failure.error.cause or failure.error).message.strip()}"


def _verdicts(instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[Verdict]:
    events = [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, of_type=_TELLING)]
    # Of two verdicts on one subject, the later counts.
    found = {one.subject: one for event in events for one in _event_verdicts(event)}
    crash = next((event.message for event in events if event.event_type is _Type.RUN_FAILURE), None)
    explained = any(event.is_step_failure for event in events)
    # A source that failed to load is unwell for that reason, and is reported once.
    down = {one.source for one in found.values() if one.failure and one.subject == f"source {one.source}"}
    verdicts = [one for one in found.values() if one.source not in down or one.subject == f"source {one.source}"]
    return [*verdicts, Verdict(f"run {run.job_name}", "" if explained else crash or "")]


def _event_verdicts(event: dg.DagsterEvent) -> Iterator[Verdict]:
    if event.is_step_materialization:
        if source := _source_of(event.step_materialization_data.materialization.asset_key):
            yield Verdict(f"source {source}", "", source)
    elif event.event_type is _Type.ASSET_CHECK_EVALUATION:
        yield from _check_verdicts(event.asset_check_evaluation_data)
    elif event.is_step_success:
        yield Verdict(f"step {event.step_key}")
    elif event.is_step_failure:
        stated = event.step_failure_data.user_failure_data
        if stated and "failed" in stated.metadata:
            failed = cast(dict[str, str], stated.metadata["failed"].value)
            yield from (Verdict(f"source {source}", errors, source) for source, errors in failed.items())
            yield Verdict(f"step {event.step_key}")
        elif text := failure_text(event):
            yield Verdict(f"step {event.step_key}", text)


def _check_verdicts(check: Any) -> Iterator[Verdict]:
    if (source := _source_of(check.asset_key)) and "problems" in check.metadata:
        # One subject for each aspect, so that a standing problem does not hide a new one.
        problems = check.metadata["problems"].value
        aspects = (aspect for aspect in ASPECTS if aspect != "fetch")
        yield from (Verdict(f"check {source} health ({one})", problems.get(one, ""), source) for one in aspects)
    else:
        subject = f"check {check.asset_key.to_user_string()} {check.check_name}"
        yield Verdict(subject, "" if check.passed else check.description or "it failed")


def _source_of(key: dg.AssetKey) -> str:
    return key.path[1] if key.path[0] == "raw" else ""
