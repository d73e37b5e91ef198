"""Counts of events, and the caveats that go with them."""

from dataclasses import dataclass
from datetime import date, datetime

from threatres.incidents.fields import Event
from threatres.incidents.model.bulk_loads import BulkLoad


@dataclass(frozen=True)
class Stats:
    """The totals, and the figures behind each caveat."""

    measured_at: datetime
    observations_total: int
    observations_unresolved: int
    events_total: int
    events_if_declined_were_merged: int
    vendor_incidents_total: int
    # With each vendor incident counted once: its named members only, and its inferred ones too.
    events_if_vendor_incidents_were_one: int
    events_if_inferred_were_one_too: int
    victims_total: int
    records_per_event: float
    events_per_victim: float
    at_midnight_percent: float
    on_first_of_month_percent: float
    date_precision_percent: dict[str, float]
    single_source_percent: float
    single_independent_source_percent: float
    # The largest first.
    bulk_loads: list[BulkLoad]
    caveats: list[str]


@dataclass(frozen=True)
class PeriodCount:
    """`month` is null for events that are dated only to a year, and `year` is null for undated ones."""

    year: int | None
    month: int | None
    meaning: str | None
    events: int


@dataclass(frozen=True)
class ValueCount:
    """How many events have one value, such as one actor."""

    name: str
    events: int


@dataclass(frozen=True)
class EventCounts:
    periods: list[PeriodCount]
    # By field name, with the most common value first.
    by_field: dict[str, list[ValueCount]]
    # Each group's name as people write it.
    actor_names: dict[str, str]


@dataclass(frozen=True)
class RecentTotal:
    days: int
    since: date
    events: int


@dataclass(frozen=True)
class WhatsNew:
    today: date
    totals: list[RecentTotal]
    latest: list[Event]
    # Of the year before the latest incident.
    largest: list[Event]
    largest_since: date
