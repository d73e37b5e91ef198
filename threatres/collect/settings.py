from datetime import date

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from threatres.settings import SettingsTable


class CollectSettings(SettingsTable):
    table_name = "collect"

    # No schedule, and no request to any source. Files still load.
    offline: bool = False
    # The first daily partition. When set, dated APIs are also asked for nothing older.
    start_date: date = date(2020, 1, 1)
    schedule: str = "7 * * * *"
    # An e-mail address or URL for the User-Agent. Some services require one.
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
