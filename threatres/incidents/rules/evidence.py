"""Evidence, other than the name, that two records describe the same incident."""

from collections.abc import Sequence
from enum import IntEnum

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.counts import are_one_dump, are_similar_counts, is_distinctive, significant_digits
from threatres.incidents.rules.periods import MONTH, SIX_MONTHS, TWO_YEARS, WEEK, YEAR
from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.intervals import Interval, gap, interval
from threatres.normalize.places import nation, nation_of_domain
from threatres.normalize.reports import Normalized

# Among more pairs of records than this, some would agree by chance.
_MOST_PAIRS = 2500
_DAYS_FROM_BREACH_TO_REPORT = 2 * MONTH
_NEWS_DAYS = 3
_HUGE_COUNT, _SAME_SCALE_RATIO = 1_000_000, 0.5


class EvidenceLevel(IntEnum):
    NONE = 0
    # Reports of different kinds or regulators, within weeks of each other.
    NEAR = 1
    # The same group and month, the same breach date, similar large counts, or news of the same days.
    FIRM = 2
    # The same distinctive count, the same post, or the same breach date and a close report date.
    STRONG = 3
    # No evidence has this level, so a likeness that needs it never joins.
    NEVER = 4


NONE, NEAR, FIRM, STRONG, NEVER = EvidenceLevel
_NO_EVIDENCE = NONE, ""


class PairEvidence(Value, frozen=True, order=True):
    level: EvidenceLevel
    left: int
    right: int
    text: str = ""


def same_day(left: Interval | None, right: Interval | None) -> bool:
    return bool(left and right and left.first == left.last == right.first == right.last)


def same_post(corpus: Corpus, left: int, right: int) -> bool:
    """Whether two records are one group's post, with the same time to the second."""
    record = corpus.records[left]
    is_timed = record.reported is not None and record.reported.precision == "second"
    same_time = is_timed and corpus.reports[left].reported == corpus.reports[right].reported
    return same_time and record.actor == corpus.records[right].actor != ""


def evidence_between(corpus: Corpus, left_node: int, right_node: int) -> tuple[EvidenceLevel, str]:
    """How well two records agree in their counts, groups and dates, and a phrase that says in what."""
    left, right = corpus.records[left_node], corpus.records[right_node]
    if left.actors and right.actors and left.actors.isdisjoint(right.actors):
        return _NO_EVIDENCE
    left_report, right_report = corpus.reports[left_node], corpus.reports[right_node]
    by_dates = _date_evidence(corpus, left_node, right_node)
    if by_dates[0] is NEAR and "press" in (left_report.kind, right_report.kind):
        country = nation(left_report.country) or nation_of_domain(left.domain)
        # Most records are from the United States, so only another country narrows things down.
        if country not in ("", "US") and country == (nation(right_report.country) or nation_of_domain(right.domain)):
            by_dates = FIRM, f"{by_dates[1]}, both in {country}"
    if left_report.affected and right_report.affected:
        by_counts = _count_evidence(left_report, left, right_report, right)
        return by_counts if by_counts[0] >= by_dates[0] else by_dates
    return by_dates


def _count_evidence(
    left_report: Report, left: Normalized, right_report: Report, right: Normalized
) -> tuple[EvidenceLevel, str]:
    smaller, larger = sorted((left_report.affected or 0, right_report.affected or 0))
    if smaller < larger * _SAME_SCALE_RATIO:
        return _NO_EVIDENCE
    kinds, are_two_sources = (left_report.kind, right_report.kind), left_report.source != right_report.source
    if kinds == ("directory", "directory"):
        # A directory can index a dump any number of years later, or give no date.
        days = 0
        if are_two_sources and smaller < larger and are_one_dump(smaller, larger):
            return STRONG, f"counts of {smaller:,} and {larger:,}"
    elif left.date and right.date:
        days = min(gap(left.date, right.date), gap(left.reported or left.date, right.reported or right.date))
    else:
        return _NO_EVIDENCE
    is_huge_and_exact = are_two_sources and smaller >= _HUGE_COUNT and significant_digits(smaller) > 1
    if smaller == larger and (is_distinctive(smaller) or is_huge_and_exact) and days <= YEAR:
        return STRONG, f"both count {smaller:,}"
    if are_two_sources and days <= (TWO_YEARS if "directory" in kinds or smaller == larger else YEAR):
        if are_similar_counts(smaller, larger):
            return FIRM, f"counts of {smaller:,} and {larger:,}"
        if smaller >= _HUGE_COUNT and kinds != ("directory", "directory"):
            return NEAR, f"counts of {smaller:,} and {larger:,}"
    return _NO_EVIDENCE


def _date_evidence(corpus: Corpus, left_node: int, right_node: int) -> tuple[EvidenceLevel, str]:
    left, right = corpus.records[left_node], corpus.records[right_node]
    if not (left.date and right.date):
        return _NO_EVIDENCE
    left_report, right_report = corpus.reports[left_node], corpus.reports[right_node]
    kinds = left_report.kind, right_report.kind
    report_gap = gap(left.reported, right.reported) if left.reported and right.reported else None
    days = gap(left.date, right.date)
    if left.actors and right.actors:
        if same_post(corpus, left_node, right_node):
            return STRONG, f"both posted by {left.actor} at {left_report.reported}"
        # A group names its victim some time after the attack, and a bulk load is later still.
        limit = MONTH if kinds[0] == kinds[1] else SIX_MONTHS
        if (apart := days if report_gap is None else min(days, report_gap)) <= limit:
            return FIRM, f"both by {min(left.actors & right.actors)}, {apart} days apart"
    if kinds == ("claim", "claim") or (days > TWO_YEARS and (report_gap is None or report_gap > MONTH)):
        return _NO_EVIDENCE
    if left.breach and same_day(left.breach, right.breach):
        crowded = left.breach.first in corpus.statistics.crowded_days
        if report_gap is not None and report_gap <= WEEK:
            return FIRM if crowded else STRONG, f"the same breach date, reported {report_gap} days apart"
        return NEAR if crowded else FIRM, "the same breach date"
    if left_report.source == right_report.source != "":
        return _NO_EVIDENCE
    if report_gap is not None and report_gap <= 1 and kinds == ("notice", "notice"):
        return FIRM, "filed with two regulators at once"
    news_gap = _days_between_news(corpus, left_node, right_node) if "press" in kinds else YEAR
    if news_gap <= _NEWS_DAYS:
        return FIRM, f"in the news {news_gap} days apart"
    if report_gap is not None and report_gap <= MONTH and "directory" not in kinds:
        return NEAR, f"reported {report_gap} days apart"
    # Without a breach date, a directory entry has only the day on which it was indexed.
    only_indexed = (left_report.kind == "directory" and not left.breach) or (
        right_report.kind == "directory" and not right.breach
    )
    if not only_indexed and "year" not in (left.date.precision, right.date.precision):
        if days <= (MONTH if bool(left.breach) == bool(right.breach) else _DAYS_FROM_BREACH_TO_REPORT):
            return NEAR, f"dated {days} days apart"
        if news_gap <= MONTH:
            return NEAR, f"in the news {news_gap} days apart"
    return _NO_EVIDENCE


def _days_between_news(corpus: Corpus, left_node: int, right_node: int) -> int:
    """The press dates an incident by its breach, its discovery or its report, so any two exact days are compared."""
    lefts, rights = _exact_days(corpus, left_node), _exact_days(corpus, right_node)
    return min([abs(left - right) for left in lefts for right in rights]) if lefts and rights else YEAR


def _exact_days(corpus: Corpus, node: int) -> list[int]:
    report, record = corpus.reports[node], corpus.records[node]
    if report.kind == "claim":
        dates = [None if corpus.is_bulk_loaded(node) else record.date]
    elif report.kind == "directory":
        dates = [record.breach, record.breach and record.reported]
    else:
        dates = [record.breach, record.reported, interval(report.discovered) if report.discovered else None]
    return [date.first for date in dates if date and date.first == date.last]


def is_only_timing(corpus: Corpus, evidence: PairEvidence) -> bool:
    """Whether the two records share no group, breach date or count, and so were only reported at about one time."""
    left, right = corpus.records[evidence.left], corpus.records[evidence.right]
    counts = corpus.reports[evidence.left].affected, corpus.reports[evidence.right].affected
    shares_a_fact = left.actors & right.actors or same_day(left.breach, right.breach) or are_similar_counts(*counts)
    return evidence.level < STRONG and not shares_a_fact


def strongest_evidence(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence:
    """The strongest evidence between a record of one group and a record of the other."""
    strongest = PairEvidence(NONE, lefts[0], rights[0])
    if len(lefts) * len(rights) <= _MOST_PAIRS:
        for left in lefts:
            for right in rights:
                level, text = evidence_between(corpus, left, right)
                if level > strongest.level and left != right:
                    strongest = PairEvidence(level, left, right, text)
                    if level is STRONG:
                        return strongest
    return strongest
