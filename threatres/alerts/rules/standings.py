"""Where each supplier of a watchlist stands: its status, and the incidents that concern it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from threatres.alerts.model import SupplierRow
from threatres.alerts.rules.repeats import FILING
from threatres.model.markings import Tlp
from threatres.normalize.incident_types import RANSOMWARE
from threatres.normalize.intervals import at_precision
from threatres.screening.rules.coverage import STATUSES
from threatres.screening.rules.ties import Relation

RECENT = timedelta(days=730)
_LATE = timedelta(days=180)
_SENSITIVE_DATA = frozenset({"credentials", "national_id", "payment_card", "bank_account", "health"})
_RANSOMWARE_POINTS = 2
# An incident gets one point for each of these counts that it reaches.
_LARGE_COUNTS = (10_000, 100_000, 1_000_000, 10_000_000)


@dataclass(frozen=True)
class WatchedIncident:
    """An incident. If it is not resolved yet, or is hidden, it has the values and an id of its visible records."""

    id: str
    victim: str
    # The group's name as people write it.
    actor: str | None
    incident_type: str | None
    data_types: Sequence[str]
    affected: int | None
    affected_unit: str | None
    affected_qualifier: str | None
    vendors: Sequence[str]
    inferred_vendors: Sequence[str]
    kinds: Sequence[str]
    # The titles of its sources.
    sources: Sequence[str]
    tlp: Tlp
    # The last day on which one of its records says that it happened or was made known.
    known_on: date | None
    date: date | None
    date_precision: str | None
    date_meaning: str | None

    @property
    def stated_date(self) -> str:
        return at_precision(self.date, self.date_precision)

    @property
    def is_reported_late(self) -> bool:
        """Whether its date alone would not explain why it counts as new or recent."""
        is_dated = self.date and self.date_precision != "year"
        return bool(is_dated and self.date and self.known_on and self.known_on - self.date > _LATE)

    @property
    def is_filed(self) -> bool:
        return FILING in self.kinds

    @cached_property
    def seriousness(self) -> tuple[int, int]:
        """Points, and then the count. It only orders incidents, and is never shown as a score."""
        points = _RANSOMWARE_POINTS * (self.incident_type == RANSOMWARE) + self.is_filed
        points += not _SENSITIVE_DATA.isdisjoint(self.data_types)
        return points + sum((self.affected or 0) >= count for count in _LARGE_COUNTS), self.affected or 0


class SupplierIncident(NamedTuple):
    incident: WatchedIncident
    relation: Relation
    reason: str
    is_doubtful_tie: bool
    # The day on which its first record was collected. None if that was before the supplier was listed.
    first_seen: date | None

    @property
    def is_sure(self) -> bool:
        return self.relation is not Relation.POSSIBLE and not self.is_doubtful_tie

    @property
    def last_day(self) -> date:
        return self.incident.known_on or self.first_seen or date.min

    def is_new(self, since: date) -> bool:
        """Whether it happened, was made known or was first seen on that day or later."""
        return max(self.last_day, self.first_seen or date.min) >= since

    def is_recent(self, today: date) -> bool:
        return self.last_day >= today - RECENT


class MatchedVictim(NamedTuple):
    # What a dismissal takes: the victim's id, or that of a record which has no victim yet.
    id: str
    # What a link opens.
    shown_id: str
    name: str
    status: str
    relation: Relation
    reason: str
    # Newest first.
    incidents: list[SupplierIncident]


class DismissedVictim(NamedTuple):
    """One that would match if nobody had dismissed it."""

    name: str
    tlp: Tlp


@dataclass(frozen=True)
class SupplierStanding:
    key: str
    row: SupplierRow
    status: str
    # The reason for its closest match or, if it has none, why it is clear or unchecked.
    reason: str
    # Closest first.
    matches: Sequence[MatchedVictim]
    dismissed: Sequence[DismissedVictim]
    today: date

    @property
    def label(self) -> str:
        return self.row.supplier.label

    @cached_property
    def incidents(self) -> list[SupplierIncident]:
        """Each once, under its closest relation. Newest first."""
        closest = {found.incident.id: found for match in reversed(self.matches) for found in match.incidents}
        return newest_first(closest.values())

    def related(self, relation: str) -> list[SupplierIncident]:
        return [found for found in self.incidents if found.relation == relation]

    def matched(self, relation: str) -> list[MatchedVictim]:
        return [match for match in self.matches if match.relation == relation]

    def is_recently_hit(self) -> bool:
        return any(found.is_recent(self.today) for found in self.related(Relation.OWN))

    def is_newly_hit(self, since: date) -> bool:
        return any(found.is_new(since) for found in self.related(Relation.OWN))

    @property
    def latest(self) -> SupplierIncident | None:
        """Its own latest incident or, if it has none, the latest that concerns it."""
        return next(iter(self.related(Relation.OWN) or self.incidents), None)

    @cached_property
    def headline(self) -> SupplierIncident | None:
        """Its most serious recent incident or, if none is recent, its most serious of all.

        Its own come before those of its family and customers. A possible match counts only if there is nothing else.
        """
        sure = [found for found in self.incidents if found.is_sure] or self.incidents
        return max(sure, key=self._weight, default=None)

    def notable(self, relation: str, most: int) -> list[SupplierIncident]:
        """That many of these incidents, chosen as `headline` is. Newest first."""
        return newest_first(nlargest(most, self.related(relation), key=self._weight))

    def _weight(self, found: SupplierIncident) -> tuple[bool, bool, tuple[int, int]]:
        return found.is_recent(self.today), found.relation is Relation.OWN, found.incident.seriousness

    @property
    def urgency(self) -> tuple[int, bool, bool, tuple[int, int]]:
        """Higher is first: by status, then the newly hit, then those with a recent incident, then by seriousness."""
        found = self.headline
        is_recent = bool(found and found.is_recent(self.today))
        seriousness = found.incident.seriousness if found else (0, 0)
        return -STATUSES.index(self.status), self.is_newly_hit(start_of_last_month(self.today)), is_recent, seriousness


def start_of_last_month(today: date) -> date:
    """What counts as new, unless the user gives a day."""
    return (today.replace(day=1) - timedelta(days=1)).replace(day=1)


def newest_first(incidents: Iterable[SupplierIncident]) -> list[SupplierIncident]:
    return sorted(incidents, key=lambda found: (found.incident.date or date.min, found.incident.id), reverse=True)
