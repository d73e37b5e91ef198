from pydantic import NonNegativeFloat, PositiveInt

from threatres.settings import SettingsTable


class AlertSettings(SettingsTable):
    table_name = "alerts"

    drain_schedule: str = "*/5 * * * *"
    # Slack's limit, and within the others'.
    seconds_between_messages: NonNegativeFloat = 1
    # A drain waits this long in all for a channel that asks it to. A longer wait is left to a later drain.
    max_wait_seconds: NonNegativeFloat = 30
    # More old incidents than this in one run are a backfill, however they arrived.
    flood: PositiveInt = 10
