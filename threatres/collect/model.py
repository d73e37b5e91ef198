"""What is known about each source: its fetches, its health and its score."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Kind

# Worst first.
SourceState = Literal["stale", "blocked", "degraded", "ok", "history", "empty", "off"]
CoverageState = Literal["current", "history", "stale", "none"]
# What an error means. warning: an old period or an optional index, which is tried again after a back-off.
# blocked: the service refuses programs, and is asked again rarely. failed: anything else, which fails the run.
Severity = Literal["warning", "blocked", "failed"]
# unchanged: the period arrived before, and this time no record was added or changed. The worst comes last.
Outcome = Literal["unchanged", "ok", Severity]


class Validators(NamedTuple):
    """What a reply says of its own version, so that a later request can ask whether it has changed."""

    etag: str = ""
    last_modified: str = ""


@dataclass(frozen=True)
class PeriodOutcome:
    """What became of one period, file or replayed payload."""

    # `latest`, `history`, `index`, a month, a year, a further address, or the name of a file or payload.
    period: str
    outcome: Outcome
    cause: str = ""
    # When a period with a warning, or a blocked source, is next requested.
    retry_at: datetime | None = None
    records: int = 0
    added: int = 0
    quarantined: int = 0

    @property
    def arrived(self) -> bool:
        return self.outcome in ("ok", "unchanged")


@dataclass(frozen=True)
class PeriodLog:
    """What the fetch log says of one period."""

    period: str
    # When it last arrived whole, with what it held then. None if it never did.
    arrived_at: datetime | None
    records: int
    quarantined: int
    address_digest: str
    # The failures since then, and the last of them.
    failures: int
    failed_at: datetime | None
    cause: str
    severity: Severity


@dataclass(frozen=True)
class SourceCoverage:
    """The time that a source's records span, and whether recent incidents would be among them."""

    # current: it is up to date. history: it has only older records, and no more are expected.
    # stale: it should be up to date, and is not. none: it has no records.
    state: CoverageState
    first_record: datetime | None
    newest_record: datetime | None
    # When its data was last known to be complete.
    as_of: datetime | None
    # Why it is stale.
    reason: str = ""

    @property
    def label(self) -> str:
        return {"history": "history only", "none": ""}.get(self.state, self.state)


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
    severity: Severity
    records: int
    # Rows that went to quarantine.
    rejected: int
    unknown_fields: list[str]
    # Field name to the number of records that have it.
    filled: dict[str, int]
    # What it holds that was not read.
    notes: list[str]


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
    # The date of its earliest record, and the latest date that one of its records states.
    first_record: datetime | None = None
    newest_record: datetime | None = None
    # When a record last arrived that was not a revision of an earlier one.
    last_new_record: datetime | None = None
    has_records: bool = False


@dataclass(frozen=True)
class SourceHealth:
    state: SourceState
    mode: Literal["live", "files"]
    records: int
    last_attempt: datetime | None
    last_success: datetime | None
    last_new_record: datetime | None
    newest_record: datetime | None
    coverage: SourceCoverage
    # When a blocked source is next asked.
    retry_at: datetime | None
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

    @property
    def problems_first(self) -> list[tuple[str, SourceHealth]]:
        """The sources with problems, worst first, and then the others by size."""

        def rank(name: str) -> tuple[int, int]:
            health = self.sources[name]
            is_off_with_problems = health.state == "off" and health.problems
            return get_args(SourceState).index("degraded" if is_off_with_problems else health.state), -health.records

        return [(name, self.sources[name]) for name in sorted(self.sources, key=rank)]


@dataclass(frozen=True)
class Finding:
    """What one try of a source or a channel showed."""

    kind: Literal["source", "channel"]
    name: str
    state: Literal["works", "blocked", "failed", "skipped"]
    detail: str
    advice: str = ""
    hosts: list[str] = field(default_factory=list)
    seconds: float = 0
    # None unless the whole reply was read.
    records: int | None = None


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
