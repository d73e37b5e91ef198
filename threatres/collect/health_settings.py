from pydantic import Field, PositiveFloat

from threatres.settings import SettingsTable


class HealthSettings(SettingsTable):
    """When a source counts as unwell."""

    table_name = "health"

    # How long a live source may go without a good reply, beyond its own interval between requests.
    max_silence_hours: PositiveFloat = 26
    # How long a live catalogue that declares no `fresh_days` may bring nothing new.
    max_quiet_days: PositiveFloat = 90
    # How far a list may shrink, or a field's fill rate fall, against recent replies.
    max_drop_percent: float = Field(default=30, ge=0, le=100)
    max_growth_percent: float = Field(default=200, ge=0)
    min_key_fill_percent: float = Field(default=50, ge=0, le=100)
    max_quarantined_percent: float = Field(default=10, ge=0, le=100)
