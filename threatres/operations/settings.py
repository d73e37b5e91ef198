from pydantic import PositiveFloat

from threatres.settings import SettingsTable, Variable


class OperationsSettings(SettingsTable):
    table_name = "operations"

    # The channel for failed checks and runs. By default, the one called `operations` if there is one.
    channel: str | None = None
    # The environment variable with an address to call while the scheduler is alive.
    heartbeat_url_env: Variable | None = None
    keep_runs_days: PositiveFloat = 30
