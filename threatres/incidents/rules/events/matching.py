"""Compares two records of one victim: the first branch that matches them, or the reason why they stay apart."""

from sys import intern

from threatres.incidents.rules.events.claims import DOMAIN_WINDOW, NAME_WINDOW, has_one_domain
from threatres.incidents.rules.events.close_dates import CLOSE_DATES
from threatres.incidents.rules.events.declaration import (
    CERTAIN,
    LIKELY,
    Certainty,
    EventBranch,
    EventRule,
    Grade,
    PairAgreement,
)
from threatres.incidents.rules.events.pairs import PairKind, RecordPair
from threatres.incidents.rules.events.sequence import CLAIM_STRENGTH
from threatres.incidents.rules.rulebook import EVENT_PASS
from threatres.model.entities import Declined, Edge
from threatres.model.values import Value

NEAR_MISS_CONFIDENCE = 0.3
# A match between records that are further apart than this is at most `LIKELY`.
_MOST_CERTAIN_DAYS = 1000
# When only one record names a group, it is never certain which group's event the other belongs to.
_WITHOUT_GROUP, _CLAIM_WITHOUT_GROUP = Grade(0.84, LIKELY), Grade(CLAIM_STRENGTH)

_BRANCHES_BY_KIND = {
    kind: [(rule, branch) for rule in EVENT_PASS for branch in rule.branches if kind in branch.candidates]
    for kind in PairKind
}


class EventMatch(Value, frozen=True):
    # What clustering sees. Its strength serves only to order the joins, and as the confidence of a declined link.
    edge: Edge
    rule: EventRule
    branch: EventBranch
    certainty: Certainty
    # Two matches fit equally well when these two are equal.
    strength: float
    days_apart: int


def find_match(pair: RecordPair) -> EventMatch | None:
    """The match of the first branch that applies. It does not check whether the records' groups differ."""
    for rule, branch in _BRANCHES_BY_KIND[pair.kind()]:
        if agreement := branch.test(pair):
            return _graded(pair, rule, branch, agreement)
    return None


def _graded(pair: RecordPair, rule: EventRule, branch: EventBranch, agreement: PairAgreement) -> EventMatch:
    left, right = pair.left, pair.right
    strength, certainty, days = branch.strength, branch.certainty, agreement.days_apart
    if agreement.is_better and branch.better_grade:
        strength, certainty = branch.better_grade
    if days > _MOST_CERTAIN_DAYS:
        certainty = min(certainty, LIKELY)
    if (not left.actor) != (not right.actor):
        if left.kind == right.kind == "claim":
            (strength, certainty), days = _CLAIM_WITHOUT_GROUP, 0
        elif certainty is CERTAIN:
            (strength, certainty), days = _WITHOUT_GROUP, 0
    # Millions of edges are held at once, so equal strengths and texts are kept as one object where that is cheap.
    order = strength - days / branch.fading_days if days and branch.fading_days else strength
    edge = Edge(order, left.node, right.node, rule.name, intern(agreement.text))
    return EventMatch(edge, rule, branch, certainty, strength, days)


def near_miss(pair: RecordPair) -> Declined | None:
    """Why two records that no rule matches stay apart. None when they are too far apart to be worth a review."""
    left, right = pair.left, pair.right
    if left.kind == right.kind == "claim":
        return _outside_window(pair)
    days = pair.known_by_gap if pair.report_gap is None else pair.report_gap
    if days > pair.rules.name_window_days or (left.frequent and right.frequent and days):
        return None
    if left.source == right.source != "":
        reason = two_rows_reason(left.source)
    elif pair.has_frequent_filer:
        reason = "a frequent filer, and no exact agreement"
    else:
        reason = "the breach dates disagree"
    edge = Edge(NEAR_MISS_CONFIDENCE, left.node, right.node, CLOSE_DATES.name, f"reported {days} days apart")
    return Declined(edge, reason)


def two_rows_reason(source: str) -> str:
    return f"two rows of {source}, and neither amends the other"


def _outside_window(pair: RecordPair) -> Declined:
    if has_one_domain(pair):
        rule, window = DOMAIN_WINDOW, pair.rules.domain_window_days
    else:
        rule, window = NAME_WINDOW, pair.rules.name_window_days
    days = pair.date_gap
    evidence = f"{days} days apart"
    reason = f"{evidence}, beyond the window of {window}" if days > window else "they are dated in different years"
    # A third at the edge of the window, and less the further apart the claims are.
    confidence = window / (2 * days + window)
    return Declined(Edge(confidence, pair.left.node, pair.right.node, rule.name, evidence), reason)
