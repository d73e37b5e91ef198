"""What is known of a whole event, and when that forbids adding to it. This is why chains do not stretch a window."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from threatres.incidents.rules.claims import is_loose
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.disclosures import CLOSE, Account, repeat
from threatres.incidents.rules.evidence import YEAR
from threatres.model.entities import Edge
from threatres.model.rules import Rules
from threatres.resolution.rules.clustering import Guard

# The first and last day of some dates. For a partial date they are the latest start and the earliest end.
Span = tuple[int, int]
_NO_SPAN: Span = (10**9, -(10**9))
_NO_ROWS: Mapping[str, Account] = {}
_MOST_SOURCES = 100
_CHAINING_RULES = ("close_dates", "sequence", "coarse_date")


class Extent(NamedTuple):
    actor: str
    # Claims with a firm date, and those of them that have no domain.
    claims: Span
    named_claims: Span
    breaches: Span
    # The first row of each source that is not a leak-site index.
    rows: Mapping[str, Account]


_NOTHING = Extent("", _NO_SPAN, _NO_SPAN, _NO_SPAN, _NO_ROWS)


class Extents:
    def __init__(self, corpus: Corpus, rules: Rules) -> None:
        self._corpus, self._rules = corpus, rules
        self._each = [_NOTHING] * len(corpus.records)

    def add_claim(self, node: int) -> None:
        record = self._corpus.records[node]
        span = _NO_SPAN if not record.date or is_loose(self._corpus, node) else (record.date.last, record.date.first)
        self._each[node] = Extent(record.actor, span, _NO_SPAN if record.domain else span, _NO_SPAN, _NO_ROWS)

    def add_disclosures(self, accounts: Iterable[Account]) -> None:
        for one in accounts:
            if one.kind != "claim":
                span = (one.breach.last, one.breach.first) if one.breach and one.kind == "notice" else _NO_SPAN
                rows = {one.source: one} if one.source else _NO_ROWS
                self._each[one.node] = Extent(one.actor, _NO_SPAN, _NO_SPAN, span, rows)

    def guard(self) -> Guard[Extent]:
        return Guard(self._each, _combine, self.veto)

    def of(self, members: Iterable[int]) -> Extent:
        return reduce(_combine, map(self._each.__getitem__, members))

    def veto(self, one: Extent, other: Extent, edge: Edge) -> str:
        if one is other:
            return ""
        if one.actor != other.actor and one.actor and other.actor:
            return f"different actors: {one.actor}, {other.actor}"
        vouched = edge.rule in ("same_count", "same_breach_date") or (
            edge.rule == "bulk_date" and edge.right not in self._corpus.bulk and edge.right in self._corpus.batched
        )
        if one.claims != other.claims and not vouched:
            named = max(_reach(one.named_claims, other.claims), _reach(one.claims, other.named_claims))
            for days, window in (
                (named, self._rules.name_window_days),
                (_reach(one.claims, other.claims), self._rules.domain_window_days),
            ):
                if days > window:
                    return f"its claims would be {days} days apart, beyond the window of {window}"
        if one.rows and other.rows:
            for source, row in one.rows.items():
                twin = other.rows.get(source)
                if twin and not (_may_be_twice(row, twin, edge) or repeat(row, twin)):
                    return f"two rows of {source}, and neither amends the other"
            if edge.rule in _CHAINING_RULES and (days := _reach(one.breaches, other.breaches)) > YEAR // 2:
                return f"its breach dates would be {days} days apart"
        return ""


def _may_be_twice(row: Account, twin: Account, edge: Edge) -> bool:
    """The press covers one incident again. And of a source's rows, any can be the one that a new row amends."""
    if row.kind == "press":
        return edge.strength >= CLOSE and not (row.frequent or twin.frequent)
    return edge.rule == "repeated_filing"


def _reach(one: Span, other: Span) -> int:
    """The most days between a date of one span and a date of the other. Negative if either is empty."""
    return max(one[1] - other[0], other[1] - one[0])


def _both(one: Span, other: Span) -> Span:
    return one if other is _NO_SPAN else other if one is _NO_SPAN else (min(one[0], other[0]), max(one[1], other[1]))


def _combine(one: Extent, other: Extent) -> Extent:
    if one is other or (not other.rows and one == other):
        return one
    return Extent(
        one.actor or other.actor,
        _both(one.claims, other.claims),
        _both(one.named_claims, other.named_claims),
        _both(one.breaches, other.breaches),
        {**other.rows, **one.rows} if other.rows and len(one.rows) < _MOST_SOURCES else one.rows,
    )
