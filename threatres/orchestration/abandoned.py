"""Runs whose command was killed. Dagster would count them as in progress for ever, and hold back automation."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

import dagster as dg

from threatres.orchestration.resources import Store
from threatres.store.database import Database, exclusive, is_held
from threatres.workspace import Workspace

_LOCK_TAG = "threatres/lock"
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


@contextmanager
def run_liveness_lock(workspace: Workspace, instance: dg.DagsterInstance) -> Iterator[dict[str, str]]:
    """Hold a lock while a command runs, and yield run tags that name it. A killed process releases the lock."""
    lock = uuid4().hex
    with workspace.connect() as db, exclusive(db, lock):
        fail_abandoned_runs(db, instance)
        yield {_LOCK_TAG: lock}


def fail_abandoned_runs(db: Database, instance: dg.DagsterInstance) -> int:
    """Mark as failed each unfinished run whose lock nobody holds. Returns how many there were."""
    unfinished = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    unlocked = [run.run_id for run in unfinished if _LOCK_TAG in run.tags and not is_held(db, run.tags[_LOCK_TAG])]
    # Read the runs again: one may have finished normally just before its lock was checked.
    abandoned = instance.get_runs(dg.RunsFilter(run_ids=unlocked, statuses=_UNFINISHED)) if unlocked else []
    for run in abandoned:
        instance.report_run_failed(run, "The command that ran it was killed. The next run resumes its work.")
    return len(abandoned)


@dg.sensor(minimum_interval_seconds=120, default_status=dg.DefaultSensorStatus.RUNNING)
def end_abandoned_runs(context: dg.SensorEvaluationContext, store: Store) -> dg.SkipReason:
    """Mark as failed the runs of commands that were killed."""
    with store.guarded(), store.connect() as db:
        return dg.SkipReason(f"{fail_abandoned_runs(db, context.instance)} abandoned runs")


def build(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(sensors=[end_abandoned_runs])
