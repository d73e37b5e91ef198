"""Claims against claims: the base windows, and the evidence that reaches beyond them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import YEAR, is_distinctive, same_day
from threatres.model.entities import Declined, Edge
from threatres.model.rules import Rules
from threatres.normalize.intervals import gap

IN_WINDOW = 0.95
# A bulk load finds old posts, so it reaches further back than forward.
_BULK_BACK, _BULK_FORWARD = 3 * YEAR, YEAR // 2


def is_loose(corpus: Corpus, node: int) -> bool:
    """Whether a claim's date says little about when the victim was first posted."""
    return node in corpus.bulk or corpus.records[node].name.follow_up


def plain_edges(corpus: Corpus, rules: Rules, members: Sequence[int]) -> list[Edge]:
    """The edges of a victim whose records are all one group's claims of the same days, as most victims' are."""
    first = corpus.records[members[0]]
    if rules.disabled or not first.date:
        return []
    window = min(rules.name_window_days, rules.domain_window_days)
    # Records come oldest first, so the last is the likeliest to be out of line.
    for node in reversed(members):
        record = corpus.records[node]
        if not (record.actor == first.actor and record.date and corpus.reports[node].kind == "claim"):
            return []
        if not 0 <= record.date.first - first.date.first <= window:
            return []
    edges = [claim_edge(corpus, rules, left, right) for left, right in pairwise(members)]
    return [edge for edge in edges if isinstance(edge, Edge)]


def claim_edges(corpus: Corpus, rules: Rules, claims: Sequence[int]) -> Iterator[Edge | Declined]:
    """`claims` are one victim's by one group, in order of date. Each is compared with its neighbours only."""
    records = corpus.records
    pairs = dict.fromkeys(pairwise(claims))
    if len(claims) > 2:
        pairs.update(dict.fromkeys(pairwise([node for node in claims if records[node].domain])))
        counted = [node for node in claims if corpus.reports[node].affected]
        pairs.update(dict.fromkeys(pairwise(sorted(counted, key=lambda node: corpus.reports[node].affected or 0))))
    for left, right in pairs:
        yield claim_edge(corpus, rules, left, right)


def claim_edge(corpus: Corpus, rules: Rules, left: int, right: int) -> Edge | Declined:
    """`left` is the earlier claim."""
    one, other = corpus.records[left], corpus.records[right]
    assert one.date and other.date
    days = gap(one.date, other.date)
    on_domain = one.domain and one.domain == other.domain
    rule, window = ("domain_window", rules.domain_window_days) if on_domain else ("name_window", rules.name_window_days)
    evidence = f"{days} days apart"
    if days <= window and not (days and "year" in (one.date.precision, other.date.precision)):
        return Edge(IN_WINDOW - days / 10_000, left, right, rule, evidence)
    count = corpus.reports[left].affected
    if count == corpus.reports[right].affected and is_distinctive(count):
        return Edge(0.9, left, right, "same_count", f"both count {count:,}")
    if not (one.actor or other.actor) and same_day(one.breach, other.breach):
        return Edge(0.9, left, right, "same_breach_date", "the same breach date")
    if one.actor and other.actor:
        if (one.name.follow_up or other.name.follow_up) and days <= YEAR:
            return Edge(0.88 - days / 100_000, left, right, "instalment", evidence)
        caught_up = right in corpus.bulk or (
            right in corpus.batched and corpus.reports[left].source != corpus.reports[right].source
        )
        if days <= (_BULK_BACK if caught_up else _BULK_FORWARD if left in corpus.bulk else 0):
            return Edge(0.86 - days / 100_000, left, right, "bulk_date", evidence)
    reason = f"{evidence}, beyond the window of {window}" if days > window else "they are dated in different years"
    return Declined(Edge(window / (2 * days + window), left, right, rule, evidence), reason)
