"""What is known of a whole event, and when that forbids joining it to another, whichever rule matched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from types import MappingProxyType

from threatres.incidents.rules.events.declaration import LIKELY, POSSIBLE
from threatres.incidents.rules.events.matching import EventMatch, two_rows_reason
from threatres.incidents.rules.events.pairs import DatedRecord, RecordPair
from threatres.incidents.rules.events.repeated_filings import REPEATED_FILING, is_repeat
from threatres.incidents.rules.events.repeated_stories import may_be_one_story
from threatres.incidents.rules.periods import YEAR
from threatres.model.entities import Edge
from threatres.model.rules import Rules
from threatres.model.values import Value
from threatres.normalize.incident_types import HACKING, INSIDER, LOST_OR_STOLEN, RANSOMWARE
from threatres.resolution.rules.clustering import MergeGuard

# The earliest end and the latest start of some dates, as ordinals. For whole days, that is the first and the last.
DaySpan = tuple[int, int]
_NO_DAYS: DaySpan = (10**9, -(10**9))
_NO_ROWS: Mapping[str, DatedRecord] = MappingProxyType({})
_NEVER = 10**9
_SMALL_COUNT, _HUGE_COUNT = 500, 500_000
_CLAIMED = frozenset([RANSOMWARE])
# The pairs of types that sources do not confuse. They do often call one incident both an exposure and a hack.
_EXCLUSIVE_TYPES = ((LOST_OR_STOLEN, RANSOMWARE), (LOST_OR_STOLEN, HACKING), (INSIDER, RANSOMWARE))
_MOST_SOURCES = 100
_LONGEST_BREACH_SPAN = YEAR // 2


class EventFacts(Value, frozen=True):
    # The groups that every one of its claims names, and every name that any of its records gives a group.
    claimed_by: frozenset[str]
    actors: frozenset[str]
    # The first group that is named, for showing.
    actor: str
    # The dates of claims, leaving out instalments and bulk loads, which say little about the first post.
    claims: DaySpan = _NO_DAYS
    claims_without_domain: DaySpan = _NO_DAYS
    # The breach dates in notices.
    breaches: DaySpan = _NO_DAYS
    # The first row of each source, claims aside.
    rows: Mapping[str, DatedRecord] = _NO_ROWS
    # The day by which a regulator was first told, and the earliest day on which a record says that the breach began.
    first_filed: int = _NEVER
    began: int = _NEVER
    # The largest total that a notice or a press report gives. Directories often hold only a part of a dump.
    largest_count: int = 0
    incident_types: frozenset[str] = frozenset()


_NO_FACTS = EventFacts(frozenset(), frozenset(), "")


def _facts_of(record: DatedRecord) -> EventFacts:
    if record.kind == "claim":
        days = _NO_DAYS if record.bulk_loaded or record.follow_up else (record.date.last, record.date.first)
        without_domain = _NO_DAYS if record.domain else days
        return EventFacts(record.actors, record.actors, record.actor, days, without_domain, incident_types=_CLAIMED)
    is_notice, is_entry = record.kind == "notice", record.kind == "directory"
    # A notice whose breach date is not before its own report has a slip in one of the two.
    filed = (
        record.reported if is_notice and not (record.breach and record.breach.first >= record.known_by.first) else None
    )
    return EventFacts(
        _NO_FACTS.claimed_by,
        record.actors,
        record.actor,
        breaches=(record.breach.last, record.breach.first) if record.breach and is_notice else _NO_DAYS,
        rows={record.source: record} if record.source else _NO_ROWS,
        first_filed=filed.last if filed else _NEVER,
        began=record.date.first if record.dates_its_start else _NEVER,
        largest_count=0 if is_entry else record.affected or 0,
        incident_types=frozenset([record.incident_type]),
    )


def _combine(left: EventFacts, right: EventFacts) -> EventFacts:
    if left is right:
        return left
    return EventFacts(
        left.claimed_by & right.claimed_by or left.claimed_by or right.claimed_by,
        left.actors | right.actors if right.actors else left.actors,
        left.actor or right.actor,
        _spanning(left.claims, right.claims),
        _spanning(left.claims_without_domain, right.claims_without_domain),
        _spanning(left.breaches, right.breaches),
        {**right.rows, **left.rows} if right.rows and len(left.rows) < _MOST_SOURCES else left.rows,
        min(left.first_filed, right.first_filed),
        min(left.began, right.began),
        max(left.largest_count, right.largest_count),
        left.incident_types | right.incident_types,
    )


def different_actors_reason(left: str, right: str) -> str:
    return f"different actors: {left}, {right}"


def _different_actors(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    if left.claimed_by and right.claimed_by and left.claimed_by.isdisjoint(right.claimed_by):
        return different_actors_reason(min(left.claimed_by), min(right.claimed_by))
    if left.actors and right.actors and left.actors.isdisjoint(right.actors):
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
                is_shown = match.certainty >= LIKELY or may_be_one_story(RecordPair(row, twin, rules))
                is_allowed = is_shown and not (row.frequent or twin.frequent)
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


def _filed_before_the_breach(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    if match.certainty is POSSIBLE:
        for filed, began in ((left.first_filed, right.began), (right.first_filed, left.began)):
            if filed < began < _NEVER:
                return f"one was filed {began - filed} days before the other began"
    return None


def _sizes_far_apart(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    """A filing can give one client's or one state's share, so only a small one against a huge one tells."""
    if match.certainty is POSSIBLE:
        small, large = (left, right) if left.largest_count < right.largest_count else (right, left)
        if 1 < small.largest_count < _SMALL_COUNT and large.largest_count >= _HUGE_COUNT:
            return f"one counts {small.largest_count:,} and the other {large.largest_count:,}"
    return None


def _different_causes(left: EventFacts, right: EventFacts, match: EventMatch, rules: Rules) -> str | None:
    if match.rule.can_drift and match.certainty is POSSIBLE:
        only_left, only_right = left.incident_types - right.incident_types, right.incident_types - left.incident_types
        for first, second in _EXCLUSIVE_TYPES:
            if (first in only_left and second in only_right) or (first in only_right and second in only_left):
                return f"their causes differ: {first}, {second}".replace("_", " ")
    return None


# Each gives its reason against joining two events, or None. Users see the first reason.
VETOES: tuple[Callable[[EventFacts, EventFacts, EventMatch, Rules], str | None], ...] = (
    _different_actors,
    _claims_beyond_window,
    _two_rows_of_one_source,
    _breach_dates_far_apart,
    _filed_before_the_breach,
    _sizes_far_apart,
    _different_causes,
)


class EventVetoes:
    """Applies the vetoes during clustering. Records that are never added are never vetoed."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._facts: dict[int, EventFacts] = defaultdict(lambda: _NO_FACTS)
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
