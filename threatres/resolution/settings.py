from pydantic import Field

from threatres.settings import SettingsTable


class GateSettings(SettingsTable):
    """When a result is suspect, and waits for a person."""

    table_name = "gate"

    min_reduction_percent: float = Field(0, ge=0, le=100)
    max_reduction_percent: float = Field(90, ge=0, le=100)
    # How far the event count among already resolved records may move, beyond what new data explains.
    max_jump_percent: float = Field(5, ge=0)
    # How far the input may change in one run before a check asks for the sample to be read again.
    max_population_shift_percent: float = Field(50, ge=0)
