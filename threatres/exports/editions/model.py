"""An edition, and the changes between two."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple


@dataclass(frozen=True)
class Edition:
    name: str
    created_at: datetime
    # How many incidents it holds that the reader may see.
    incidents: int


class Cause(StrEnum):
    NEW_RECORD = "new record"
    # A record that arrived after the earlier edition, and is dated before it.
    LATE_REPORT = "late report"
    REVISION = "revision"
    MERGE = "merge"
    SPLIT = "split"
    # A person corrected a value, or judged a record to be junk.
    CORRECTION = "correction"
    RULES = "rules"


class Placement(NamedTuple):
    """Where one record was in one state of the answers."""

    record_id: str
    observation: int
    event_id: str
    victim_id: str
    date: date | None


class CountedEvent(NamedTuple):
    event_id: str
    victim: str
    date: str | None


@dataclass(frozen=True)
class CountChange:
    # 1 for an incident that only the later count has, and -1 for one that only the earlier has.
    change: int
    cause: Cause
    event_id: str
    victim: str
    date: str | None


@dataclass(frozen=True)
class CauseTotal:
    cause: Cause
    added: int
    removed: int


@dataclass(frozen=True)
class EditionDiff:
    earlier: str
    later: str
    earlier_count: int
    later_count: int
    causes: list[CauseTotal]
    changes: list[CountChange]
