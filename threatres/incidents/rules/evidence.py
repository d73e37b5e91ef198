"""Evidence, other than the name, that two records describe the same incident."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.periods import MONTH, WEEK, YEAR
from threatres.normalize.intervals import DAY_LENGTH, Interval, gap
from threatres.normalize.places import region_code

# Among more pairs of records than this, some would agree by chance.
_MOST_PAIRS = 2500
_DAYS_FROM_BREACH_TO_REPORT = 2 * MONTH
_LARGEST_COMMON_COUNT, _DISTINCTIVE_DIGITS = 100, 3
# Sources write 501 for "500 or more", and the largest 32-bit number for a count that does not fit.
_STAND_IN_COUNTS = (501, 2**31 - 1)


class EvidenceLevel(IntEnum):
    NONE = 0
    # Reports of different kinds or regulators, within weeks of each other.
    NEAR = 1
    # The same group and month, or the same breach date.
    FIRM = 2
    # The same distinctive count, the same post, or the same breach date and a close report date.
    STRONG = 3
    # No evidence has this level, so a likeness that needs it never joins.
    NEVER = 4


NONE, NEAR, FIRM, STRONG, NEVER = EvidenceLevel
_NO_EVIDENCE = NONE, ""


class PairEvidence(NamedTuple):
    level: EvidenceLevel
    left: int
    right: int
    text: str = ""


# Looks for something that two groups of records share, and that can count as `NEAR` when their dates do not.
Circumstance = Callable[[Corpus, Sequence[int], Sequence[int]], PairEvidence | None]


@lru_cache(maxsize=1 << 16)
def is_distinctive(count: int | None) -> bool:
    """Whether two reports are unlikely to share this count by chance."""
    if not count or count <= _LARGEST_COMMON_COUNT or count in _STAND_IN_COUNTS:
        return False
    return len(str(count).rstrip("0")) >= _DISTINCTIVE_DIGITS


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
    if not (left.date and right.date) or (left.actor and right.actor and left.actor != right.actor):
        return _NO_EVIDENCE
    left_report, right_report = corpus.reports[left_node], corpus.reports[right_node]
    kinds, count = (left_report.kind, right_report.kind), left_report.affected
    if (
        count == right_report.affected
        and is_distinctive(count)
        and (
            kinds == ("directory", "directory") or gap(left.reported or left.date, right.reported or right.date) <= YEAR
        )
    ):
        return STRONG, f"both count {count:,}"
    report_gap = gap(left.reported, right.reported) if left.reported and right.reported else None
    if left.actor and right.actor:
        if same_post(corpus, left_node, right_node):
            return STRONG, f"both posted by {left.actor} at {left_report.reported}"
        if report_gap is not None and report_gap <= MONTH:
            return FIRM, f"both by {left.actor}, {report_gap} days apart"
    if kinds == ("claim", "claim"):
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
    if report_gap is not None and report_gap <= MONTH and "directory" not in kinds:
        return NEAR, f"reported {report_gap} days apart"
    # Without a breach date, a directory entry has only the day on which it was indexed.
    only_indexed = (left_report.kind == "directory" and not left.breach) or (
        right_report.kind == "directory" and not right.breach
    )
    if not only_indexed and "year" not in (left.date.precision, right.date.precision):
        days = gap(left.date, right.date)
        if days <= (MONTH if bool(left.breach) == bool(right.breach) else _DAYS_FROM_BREACH_TO_REPORT):
            return NEAR, f"dated {days} days apart"
    return _NO_EVIDENCE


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


def same_group(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    """The same group at any time. Directories count as one group, as they name a site with or without its domain."""

    def group(node: int) -> str:
        return corpus.records[node].actor or ("directories" if corpus.reports[node].kind == "directory" else "")

    groups = {group(node): node for node in lefts}
    for node in rights:
        if group(node) and group(node) in groups:
            return PairEvidence(NEAR, groups[group(node)], node, f"both named by {group(node)}")
    return None


def same_region(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    regions = {region_code(corpus.reports[node].region): node for node in lefts if corpus.reports[node].region}
    for node in rights if regions else ():
        if (region := region_code(corpus.reports[node].region)) in regions:
            return PairEvidence(NEAR, regions[region], node, f"both in {region}")
    return None


def same_regulator(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    regulators = {corpus.reports[node].source: node for node in lefts if corpus.reports[node].kind == "notice"}
    for node in rights if regulators else ():
        if (source := corpus.reports[node].source) and source in regulators:
            return PairEvidence(NEAR, regulators[source], node, f"both file with {source}")
    return None


def listed_side_by_side(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> bool:
    """Whether one source listed both names on one day, which suggests that they are two organisations."""

    def listing_days(nodes: Sequence[int]) -> set[tuple[str, str]]:
        reports = (corpus.reports[node] for node in nodes)
        return {
            (report.source, report.reported[:DAY_LENGTH]) for report in reports if report.source and report.reported
        }

    return not listing_days(lefts).isdisjoint(listing_days(rights))
