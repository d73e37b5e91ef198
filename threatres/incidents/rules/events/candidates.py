"""Finds the pairs of one victim's records that are worth comparing, without taking every pair of many."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from threatres.incidents.rules.events.pairs import UNDATED, DatedRecord
from threatres.incidents.rules.periods import YEAR

_ALL_PAIRS_UP_TO = 16
_DATE_NEIGHBOURS, _COUNT_NEIGHBOURS = 6, 1
# A victim is a frequent filer when one source has this many of its incidents within so many days either side.
_FREQUENT_INCIDENTS, _FREQUENT_DAYS = 4, YEAR // 2

Pairs = Iterable[tuple[DatedRecord, DatedRecord]]


def claim_pairs(claims: Sequence[DatedRecord]) -> Pairs:
    """One group's claims, given in order of date: each with the next, the next with a domain, and the next by count."""
    neighbours = list(pairwise(claims))
    if len(neighbours) <= 1:
        return neighbours
    with_domain = [claim for claim in claims if claim.domain]
    pairs = (*neighbours, *pairwise(with_domain), *pairwise(_by_count(claims)))
    return {(left.node, right.node): (left, right) for left, right in pairs}.values()


def mixed_pairs(records: Sequence[DatedRecord]) -> Pairs:
    """The pairs that `claim_pairs` does not cover. Two claims are among them only if they may be one group's."""
    return (
        (left, right)
        for left, right in _nearby_pairs(records)
        if left.kind != "claim" or right.kind != "claim" or _may_be_one_group(left, right)
    )


def _may_be_one_group(left: DatedRecord, right: DatedRecord) -> bool:
    """For claims whose first group differs: whether just one names any, or they share a partner."""
    return left.actor != right.actor and not (left.actor and right.actor and left.actors.isdisjoint(right.actors))


def undated_pairs(undated: Sequence[DatedRecord], dated: Sequence[DatedRecord]) -> Pairs:
    """Each undated entry with its neighbours by count."""
    ordered = _by_count([*undated, *(record for record in dated if record.kind != "claim")])
    return (
        (left, right) if left.node < right.node else (right, left)
        for step in range(1, _DATE_NEIGHBOURS + 1)
        for left, right in zip(ordered, ordered[step:], strict=False)
        if left.date is UNDATED or right.date is UNDATED
    )


def _nearby_pairs(records: Sequence[DatedRecord]) -> Pairs:
    """Every pair of a few records. Of many, each with its neighbours by main date, by report date and by count."""
    if len(records) <= _ALL_PAIRS_UP_TO:
        return combinations(records, 2)
    orders = (
        (sorted(records, key=lambda record: record.date), _DATE_NEIGHBOURS),
        (sorted(records, key=lambda record: record.known_by), _DATE_NEIGHBOURS),
        (_by_count(records), _COUNT_NEIGHBOURS),
    )
    pairs = {
        (left.node, right.node) if left.node < right.node else (right.node, left.node)
        for ordered, neighbours in orders
        for step in range(1, neighbours + 1)
        for left, right in zip(ordered, ordered[step:], strict=False)
    }
    by_node = {record.node: record for record in records}
    return ((by_node[left], by_node[right]) for left, right in sorted(pairs))


def mark_filing_habits(records: Sequence[DatedRecord]) -> None:
    """Fill in `frequent` and `source_rows` for one victim's records."""
    sources = [record.source for record in records if record.kind != "claim"]
    if len(set(sources)) == len(sources):
        return
    rows = Counter(sources)
    # A source's rows with one breach date count once, so that amendments do not make a frequent filer.
    incidents: dict[str, dict[int, int]] = defaultdict(dict)
    for record in records:
        if record.source and record.kind in ("notice", "press"):
            incidents[record.source].setdefault(record.date.first, record.known_by.first)
    report_days = {
        source: sorted(days.values()) for source, days in incidents.items() if len(days) >= _FREQUENT_INCIDENTS
    }
    for record in records:
        if rows[record.source] > 1:
            record.source_rows = rows[record.source]
            day, days = record.known_by.first, report_days.get(record.source, [])
            nearby = bisect_right(days, day + _FREQUENT_DAYS) - bisect_left(days, day - _FREQUENT_DAYS)
            record.frequent = nearby >= _FREQUENT_INCIDENTS


def mark_relistings(claims: Sequence[DatedRecord], window: int) -> None:
    """Fill in `first_listed` for one group's claims on one victim, given in order of date."""
    first_day = claims[0].date.first
    for claim in claims:
        if claim.date.first > first_day + YEAR:
            first_day = claim.date.first
        elif claim.date.first > first_day + window:
            claim.first_listed = first_day


def _by_count(records: Iterable[DatedRecord]) -> list[DatedRecord]:
    return sorted((record for record in records if record.affected), key=lambda record: record.affected or 0)
