"""What other runs are doing."""

import time

import dagster as dg

from threatres.orchestration.common import LOADS_DATA, RAW

_Status = dg.DagsterRunStatus
_WAITING = (_Status.QUEUED, _Status.NOT_STARTED)
_RUNNING = (_Status.STARTING, _Status.STARTED, _Status.CANCELING)
_BACKFILL_TAG = "dagster/backfill"
_SECONDS_BETWEEN_LOOKS = 2
_LOOKS_AT_A_STILL_QUEUE = 15


def loading_runs(
    instance: dg.DagsterInstance, started: bool = False, tags: dict[str, str] | None = None
) -> list[dg.DagsterRun]:
    """The unfinished runs that fetch, import or replay. With `started`, not those that wait in the queue."""
    statuses = _RUNNING if started else (*_WAITING, *_RUNNING)
    return [
        run
        for run in instance.get_runs(dg.RunsFilter(statuses=statuses, tags=tags))
        if LOADS_DATA.keys() <= run.tags.keys() or any(key.path[0] == RAW for key in run.asset_selection or ())
    ]


def wait_for_sources(context: dg.AssetExecutionContext) -> None:
    """In a backfill such as "Materialize all", wait until its sources have been fetched, whether or not they fail.

    Dagster's own way of waiting would skip this step as soon as one source failed.
    """
    if not (backfill := context.run.tags.get(_BACKFILL_TAG)):
        return
    looks_left = _LOOKS_AT_A_STILL_QUEUE
    # If the queue does not move, this run may hold its only place. The data is then resolved automatically.
    while looks_left:
        runs = loading_runs(context.instance, tags={_BACKFILL_TAG: backfill})
        if not (statuses := {run.status for run in runs if run.run_id != context.run.run_id}):
            return
        looks_left = _LOOKS_AT_A_STILL_QUEUE if statuses.intersection(_RUNNING) else looks_left - 1
        time.sleep(_SECONDS_BETWEEN_LOOKS)
