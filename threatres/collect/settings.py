from datetime import date

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from threatres.settings import SettingsTable


class CollectSettings(SettingsTable):
    table_name = "collect"

    # No schedule, and no request to any source. Files still load.
    offline: bool = False
    # The first partition of a dated API that states none. When set, dated APIs are also asked for nothing older.
    start_date: date = date(2020, 1, 1)
    schedule: str = "7 * * * *"
    # An e-mail address or URL for the User-Agent. The SEC requires an e-mail address.
    contact: str = ""
    timeout_seconds: PositiveFloat = 60
    deadline_seconds: PositiveFloat = 600
    attempts: PositiveInt = 4
    backoff_seconds: NonNegativeFloat = 1
    # A longer Retry-After ends the attempt; the next run resumes.
    max_wait_seconds: NonNegativeFloat = 120
    max_megabytes: PositiveFloat = 256

    @property
    def history_start(self) -> date:
        return self.start_date if "start_date" in self.model_fields_set else date.min


class HealthSettings(SettingsTable):
    """The limits beyond which a source counts as stale or degraded."""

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
