"""What is known about a source's fetches."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Arrival:
    """One fetch, with the result of parsing it. Data arrived if `error` is None."""

    period: str
    location: str
    fetched_at: datetime
    # False for every page of a paged reply but its last.
    completes_period: bool
    error: str | None
    records: int
    # Rows that went to quarantine.
    rejected: int
    unknown_fields: list[str]
    # Field name to the number of records that have it.
    filled: dict[str, int]
