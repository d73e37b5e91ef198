"""What is known of a whole event, and when that forbids joining it to another, whichever rule matched."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

from threatres.incidents.rules.events.declaration import LIKELY
from threatres.incidents.rules.events.matching import EventMatch, two_rows_reason
from threatres.incidents.rules.events.pairs import DatedRecord, RecordPair
from threatres.incidents.rules.events.repeated_filings import REPEATED_FILING, is_repeat
from threatres.incidents.rules.periods import YEAR
from threatres.model.entities import Edge
from threatres.model.rules import Rules
from threatres.resolution.rules.clustering import MergeGuard

# The earliest end and the latest start of some dates, as ordinals. For whole days, that is the first and the last.
DaySpan = tuple[int, int]
_NO_DAYS: DaySpan = (10**9, -(10**9))
_NO_ROWS: Mapping[str, DatedRecord] = {}
_MOST_SOURCES = 100
_LONGEST_BREACH_SPAN = YEAR // 2


@dataclass(slots=True)
class EventFacts:
    actor: str
    # The dates of claims, leaving out instalments and bulk loads, which say little about the first post.
    claims: DaySpan
    claims_without_domain: DaySpan
    # The breach dates in notices.
    breaches: DaySpan
    # The first row of each source, claims aside.
    rows: Mapping[str, DatedRecord]


_NO_FACTS = EventFacts("", _NO_DAYS, _NO_DAYS, _NO_DAYS, _NO_ROWS)


def _facts_of(record: DatedRecord) -> EventFacts:
    if record.kind == "claim":
        days = _NO_DAYS if record.bulk_loaded or record.follow_up else (record.date.last, record.date.first)
        return EventFacts(record.actor, days, _NO_DAYS if record.domain else days, _NO_DAYS, _NO_ROWS)
    days = (record.breach.last, record.breach.first) if record.breach and record.kind == "notice" else _NO_DAYS
    return EventFacts(record.actor, _NO_DAYS, _NO_DAYS, days, {record.source: record} if record.source else _NO_ROWS)


def _combine(left: EventFacts, right: EventFacts) -> EventFacts:
    if left is right:
        return left
    return EventFacts(
        left.actor or right.actor,
        _spanning(left.claims, right.claims),
        _spanning(left.claims_without_domain, right.claims_without_domain),
        _spanning(left.breaches, right.breaches),
        {**right.rows, **left.rows} if right.rows and len(left.rows) < _MOST_SOURCES else left.rows,
    )


def different_actors_reason(left: str, right: str) -> str:
    return f"different actors: {left}, {right}"


def _different_actors(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    if left.actor != right.actor and left.actor and right.actor:
        return different_actors_reason(left.actor, right.actor)
    return None


def _claims_beyond_window(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    """Keeps a chain of claims, each close to the next, from stretching a window."""
    if (
        left.claims is _NO_DAYS
        or right.claims is _NO_DAYS
        or left.claims == right.claims
        or match.branch.overrides_windows
    ):
        return None
    without_domain = max(
        _furthest(left.claims_without_domain, right.claims), _furthest(left.claims, right.claims_without_domain)
    )
    for days, window in (
        (without_domain, rules.name_window_days),
        (_furthest(left.claims, right.claims), rules.domain_window_days),
    ):
        if days > window:
            return f"its claims would be {days} days apart, beyond the window of {window}"
    return None


def _two_rows_of_one_source(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    for source, row in left.rows.items():
        if twin := right.rows.get(source):
            if row.kind == "press":
                # The press can cover one incident twice.
                is_allowed = match.certainty >= LIKELY and not (row.frequent or twin.frequent)
            else:
                # Only a source's first row is kept here, and the match may amend a later one.
                is_allowed = match.rule is REPEATED_FILING
            if not (is_allowed or is_repeat(RecordPair(row, twin, rules))):
                return two_rows_reason(source)
    return None


def _breach_dates_far_apart(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    if match.rule.can_drift and left.rows and right.rows:
        days = _furthest(left.breaches, right.breaches)
        if days > _LONGEST_BREACH_SPAN:
            return f"its breach dates would be {days} days apart"
    return None


# Each gives its reason against joining two events, or None. Users see the first reason.
VETOES: tuple[Callable[[EventFacts, EventFacts, EventMatch, Rules], str | None], ...] = (
    _different_actors,
    _claims_beyond_window,
    _two_rows_of_one_source,
    _breach_dates_far_apart,
)


class EventVetoes:
    """Applies the vetoes during clustering. Records that are never added are never vetoed."""

    def __init__(self, records_total: int, rules: Rules) -> None:
        self._rules = rules
        self._facts = [_NO_FACTS] * records_total
        self._matches: dict[Edge, EventMatch] = {}

    def add(self, records: Iterable[DatedRecord], matches: Iterable[EventMatch]) -> None:
        for record in records:
            self._facts[record.node] = _facts_of(record)
        for match in matches:
            self._matches[match.edge] = match

    def guard(self) -> MergeGuard[EventFacts]:
        return MergeGuard(self._facts, _combine, self.reason_against)

    def facts_of(self, members: Iterable[int]) -> EventFacts:
        return reduce(_combine, map(self._facts.__getitem__, members))

    def reason_against(self, left: EventFacts, right: EventFacts, edge: Edge) -> str | None:
        if left is not right:
            match = self._matches[edge]
            for veto in VETOES:
                if reason := veto(left, right, match, self._rules):
                    return reason
        return None


def _furthest(left: DaySpan, right: DaySpan) -> int:
    """The most days between a date of one span and a date of the other. Negative if either is empty."""
    return max(left[1] - right[0], right[1] - left[0])


def _spanning(left: DaySpan, right: DaySpan) -> DaySpan:
    if left is _NO_DAYS or right is _NO_DAYS:
        return right if left is _NO_DAYS else left
    return min(left[0], right[0]), max(left[1], right[1])
