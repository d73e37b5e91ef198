"""Names and conditions that the parts of the graph share."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import dagster as dg

from threatres.model.rules import RULES_VERSION
from threatres.orchestration.settings import ExecutorSettings
from threatres.workspace import Workspace

CODE_VERSION = f"{version('threatres')}+rules.{RULES_VERSION}"
# The first part of the key of a source's asset.
RAW = "raw"
# Tags an asset with the command that materialises it: collect, resolve or alert.
STAGE = "threatres/stage"
# It takes as long as a first run, so it is no part of any stage.
WHOLE_RUN_CHECK = dg.AssetCheckKey(dg.AssetKey("event_clusters"), "same_as_a_whole_run")
DATA_VERSION_TAG = "dagster/data_version"
# The tags of a job that fetches, imports or replays.
LOADS_DATA = {"threatres/loads_data": "true"}
# Names the sources in the metadata of a failure that their health checks already explain.
FAILED_SOURCES = "failed_sources"
# Op tags that order the steps that are ready: sources, then incidents and their alerts, and then the rest.
BEFORE_ALL_ELSE, FIRST_IN_A_RUN = {"dagster/priority": "2"}, {"dagster/priority": "1"}

_When = dg.AutomationCondition
# Data can have come before the daemon first started.
_EARLIER_DATA = (_When.initial_evaluation() & _When.any_deps_match(~_When.missing())).with_label("data at the start")
# The change that a failed or killed run was for is still waiting, and no further data may come for days.
_RETRY = (_When.execution_failed() & _When.cron_tick_passed("*/10 * * * *")).with_label("time to try again")
_CHANGE = _When.any_deps_updated() | _When.code_version_changed() | _EARLIER_DATA | _RETRY
# Not `since_last_handled`: data that arrives during a resolve is older than its result, and still needs the next one.
_UNREQUESTED_CHANGE = _CHANGE.since(_When.newly_requested())
# eager() would not fire while any input is missing, as the observations of a feature that is not in use are.
AFTER_NEW_DATA = (
    _UNREQUESTED_CHANGE.with_label("changed since the last request")
    & ~_When.in_progress()
    & ~_When.any_deps_in_progress()
    & _When.all_deps_blocking_checks_passed()
).with_label("after new data")


def raw_key(source: str) -> dg.AssetKey:
    return dg.AssetKey([RAW, source])


def observations_key(group: str) -> dg.AssetKey:
    """The records of a group of sources. A resolver depends on this, and not on each source."""
    return dg.AssetKey(["observations", group])


def frequent_sensor(workspace: Workspace, look: Callable[..., Any], job_name: str | None = None) -> dg.SensorDefinition:
    """A sensor that is on, and runs every `sensor_seconds`."""
    seconds = workspace.settings.section(ExecutorSettings).sensor_seconds
    running = dg.DefaultSensorStatus.RUNNING
    return dg.sensor(job_name, minimum_interval_seconds=seconds, default_status=running)(look)


def stages(*names: str) -> dg.AssetSelection:
    selection = dg.AssetSelection.tag(STAGE, names[0]) - dg.AssetSelection.checks(WHOLE_RUN_CHECK)
    return selection | stages(*names[1:]) if names[1:] else selection
