"""What is known about each source: its fetches, its health and its score."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Kind

SourceState = Literal["ok", "degraded", "stale", "off", "empty"]


@dataclass(frozen=True)
class Arrival:
    """One fetch, with the result of parsing it. Data arrived if `error` is None."""

    source: str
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


@dataclass(frozen=True)
class SourceActivity:
    """When things last happened to a source. A time is None if it never did."""

    source: str
    # Any fetch or imported file, and the last one that brought data.
    last_attempt: datetime | None = None
    last_success: datetime | None = None
    # The same for requests to the service alone.
    last_request: datetime | None = None
    last_reply: datetime | None = None
    # When its newest data was true.
    as_of: datetime | None = None
    # The latest date that one of its records states.
    newest_record: datetime | None = None
    # When a record last arrived that was not a revision of an earlier one.
    last_new_record: datetime | None = None
    records: int = 0


@dataclass(frozen=True)
class SourceHealth:
    state: SourceState
    mode: Literal["live", "files"]
    records: int
    last_attempt: datetime | None
    last_success: datetime | None
    last_new_record: datetime | None
    newest_record: datetime | None
    # Whether its service has ever been asked.
    polled: bool
    quarantined: int
    missing_periods: list[str]
    # What is wrong, by aspect of health. An aspect that is fine is left out.
    problems: dict[str, str]
    note: str
    title: str
    kind: Kind
    group: str
    licence: str
    credit: str
    reliability: Reliability
    tlp: Tlp
    redistributable: bool


@dataclass(frozen=True)
class HealthReport:
    sources: dict[str, SourceHealth]
    # The sources that should be fresh, and are not.
    stale: list[str]
    # Why a declaration could not be read, by the source's name.
    faults: dict[str, str]


@dataclass(frozen=True)
class QuarantinedRow:
    reason: str
    excerpt: str
    # How many rows of the payload are like this one, and the position of the first.
    rows: int
    position: int
    payload: str


@dataclass
class SourceScore:
    """What a source adds to the published events. A percentage is None when it would be a share of nothing."""

    source: str
    title: str
    kind: Kind
    events: int
    only_here: int
    # Events that another source of its kind dates too, and in how many of those it was first or later.
    compared: int
    first: int
    later: int
    median_lead_days: float | None
    copied: int
    mostly_from: str | None
    only_here_percent: float | None = field(init=False)
    first_percent: float | None = field(init=False)
    copied_percent: float | None = field(init=False)

    def __post_init__(self) -> None:
        self.only_here_percent = _percent(self.only_here, self.events)
        self.first_percent = _percent(self.first, self.compared)
        self.copied_percent = _percent(self.copied, self.events)


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
