from typing import Literal

from pydantic import PositiveInt

from threatres.settings import SettingsTable


class ExecutorSettings(SettingsTable):
    """How Dagster's own runs execute. Commands always run in their own process."""

    table_name = "executor"

    # Starting a process for each step costs far more than most steps do.
    kind: Literal["in_process", "multiprocess", "celery"] = "in_process"
    # How often the daemon looks for new data, dropped files and failures.
    sensor_seconds: PositiveInt = 30
