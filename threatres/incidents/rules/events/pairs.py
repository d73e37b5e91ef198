"""A dated record as the event rules see it, a pair of them, and the kinds of pair that rules apply to."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.counts import are_similar_counts, is_distinctive
from threatres.incidents.rules.periods import MONTH
from threatres.model.rules import Rules
from threatres.normalize.intervals import Interval, gap, interval

# An incident that affects fewer people than this is usually one of a filer's many small mishaps.
_TINY_COUNT = 10
# The date of a directory entry that has none. Only its count can place it.
UNDATED = Interval(date.min.toordinal(), date.max.toordinal(), "unknown")


@dataclass(slots=True, init=False)
class DatedRecord:
    node: int
    source: str
    kind: str
    actor: str
    # Every name of the groups that it names.
    actors: frozenset[str]
    domain: str
    region: str
    date: Interval
    breach: Interval | None
    reported: Interval | None
    # When it was reported, or its only date.
    known_by: Interval
    discovered: Interval | None
    # Whether `breach` is when the breach began, and not when it was found or heard of.
    dates_its_start: bool
    affected: int | None
    residents: int | None
    incident_type: str
    follow_up: bool
    bulk_loaded: bool
    batch_scraped: bool
    # For a claim that repeats an earlier one of its group after the window, the first day of that one.
    first_listed: int | None
    # Whether its source has several other incidents of this victim at about the same time.
    frequent: bool
    # How many rows its source has for this victim. The fewer there are, the less likely a match by chance is.
    source_rows: int

    def __init__(self, corpus: Corpus, node: int, main_date: Interval) -> None:
        report, record = corpus.reports[node], corpus.records[node]
        self.node, self.source, self.kind = node, report.source, report.kind
        self.actor, self.domain, self.region = record.actor if record.actors else "", record.domain, report.region
        self.date, self.breach, self.reported = main_date, record.breach, record.reported
        self.known_by = record.reported or main_date
        self.affected, self.follow_up = report.affected, record.name.follow_up
        self.actors, self.incident_type, self.residents = record.actors, record.incident_type, report.residents
        self.discovered = interval(report.discovered) if report.discovered else None
        self.dates_its_start = record.date_meaning == "breach" and _is_start(report.kind, main_date, record.reported)
        load = corpus.statistics.load_flags(report, record)
        self.bulk_loaded, self.batch_scraped = load.bulk_loaded, load.batch_scraped
        # `mark_filing_habits` corrects these two.
        self.frequent, self.source_rows = False, 1
        self.first_listed = None


def _is_start(kind: str, breach: Interval, reported: Interval | None) -> bool:
    """The press often gives the day on which it heard of a breach, unless it also gives a much later report."""
    return kind == "notice" or (kind == "press" and reported is not None and gap(breach, reported) > MONTH)


def dated_records(corpus: Corpus, nodes: list[int]) -> list[DatedRecord]:
    """Those of the records that have a date."""
    return [DatedRecord(corpus, node, main_date) for node in nodes if (main_date := corpus.records[node].date)]


def undated_entries(corpus: Corpus, nodes: list[int]) -> list[DatedRecord]:
    """The directory entries that have a count and no date."""
    reports = corpus.reports
    return [
        DatedRecord(corpus, node, UNDATED)
        for node in nodes
        if reports[node].kind == "directory" and reports[node].affected and not corpus.records[node].date
    ]


class PairKind(StrEnum):
    """A pair is of the first kind that describes it. A report is a notice or a press report."""

    WITH_UNDATED = "a directory entry with no date, and another record"
    CLAIMS = "two claims"
    ONE_SOURCE = "two rows of one source"
    WITH_CLAIM = "a claim and a record of another kind"
    WITH_DIRECTORY = "a directory entry and another record"
    FREQUENT_AND_TINY = "two reports of a frequent filer, one with a count under ten"
    FREQUENT_OR_TINY = "two reports of a frequent filer, or one with a count under ten"
    YEAR_ONLY = "two reports, one of which gives only a year"
    TWO_BREACH_DATES = "two reports that each have a breach date"
    OTHER_REPORTS = "any other two reports"


# Pairs of notices or press reports from different sources, for which close dates are evidence.
ORDINARY_REPORTS = (PairKind.YEAR_ONLY, PairKind.TWO_BREACH_DATES, PairKind.OTHER_REPORTS)
# Every pair from different sources that has no claim in it.
WITHOUT_CLAIM = (PairKind.WITH_DIRECTORY, PairKind.FREQUENT_AND_TINY, PairKind.FREQUENT_OR_TINY, *ORDINARY_REPORTS)


class RecordPair:
    """Two records of one victim. Breach dates are compared with breach dates, and report dates with report dates."""

    __slots__ = ("breach_gap", "date_gap", "has_year_only", "left", "report_gap", "right", "rules")

    def __init__(self, left: DatedRecord, right: DatedRecord, rules: Rules) -> None:
        self.left, self.right, self.rules = left, right, rules
        # The days between the two main dates, whatever each of them means.
        self.date_gap = gap(left.date, right.date)
        self.has_year_only = left.date.precision == "year" or right.date.precision == "year"
        # In days, or None when either record lacks that date.
        self.report_gap = gap(left.reported, right.reported) if left.reported and right.reported else None
        self.breach_gap = gap(left.breach, right.breach) if left.breach and right.breach else None

    def kind(self) -> PairKind:
        left, right = self.left, self.right
        if left.date is UNDATED or right.date is UNDATED:
            return PairKind.WITH_UNDATED
        if left.kind == right.kind:
            if left.kind == "claim":
                return PairKind.CLAIMS
            if left.source == right.source != "":
                return PairKind.ONE_SOURCE
        if left.kind == "claim" or right.kind == "claim":
            return PairKind.WITH_CLAIM
        if left.kind == "directory" or right.kind == "directory":
            return PairKind.WITH_DIRECTORY
        if left.frequent or right.frequent:
            return PairKind.FREQUENT_AND_TINY if self.has_tiny_count else PairKind.FREQUENT_OR_TINY
        if self.has_tiny_count:
            return PairKind.FREQUENT_OR_TINY
        if self.has_year_only:
            return PairKind.YEAR_ONLY
        return PairKind.OTHER_REPORTS if self.breach_gap is None else PairKind.TWO_BREACH_DATES

    def starting_with(self, kind: str) -> tuple[DatedRecord, DatedRecord]:
        """The two records, with one of this kind first if there is one."""
        return (self.right, self.left) if self.right.kind == kind != self.left.kind else (self.left, self.right)

    def reported_within(self, days: int) -> bool:
        return self.report_gap is not None and self.report_gap <= days

    def breached_within(self, days: int) -> bool:
        return self.breach_gap is not None and self.breach_gap <= days

    @property
    def known_by_gap(self) -> int:
        return gap(self.left.known_by, self.right.known_by)

    @property
    def window(self) -> int:
        return self.rules.domain_window_days if self.left.domain and self.right.domain else self.rules.name_window_days

    @property
    def has_frequent_filer(self) -> bool:
        return self.left.frequent or self.right.frequent

    @property
    def has_tiny_count(self) -> bool:
        return (self.left.affected or _TINY_COUNT) < _TINY_COUNT or (self.right.affected or _TINY_COUNT) < _TINY_COUNT

    @property
    def has_report_year_only(self) -> bool:
        return self.left.known_by.precision == "year" or self.right.known_by.precision == "year"

    @property
    def are_only_rows(self) -> bool:
        """Whether each is the only row that its source has for the victim."""
        return self.left.source_rows == self.right.source_rows == 1

    @property
    def count_ratio(self) -> float | None:
        """The smaller count as a share of the larger, when both have one."""
        left, right = self.left.affected, self.right.affected
        return min(left, right) / max(left, right) if left and right else None

    @property
    def has_same_group(self) -> bool:
        return not self.left.actors.isdisjoint(self.right.actors)

    def has_similar_large_counts(self) -> bool:
        return are_similar_counts(self.left.affected, self.right.affected)

    def has_same_distinctive_count(self) -> bool:
        return self.left.affected == self.right.affected and is_distinctive(self.left.affected)

    def has_mistyped_breach_year(self) -> bool:
        """Whether the breach dates are the same day of consecutive years."""
        left, right = self.left.breach, self.right.breach
        if not (left and right and left.first == left.last and right.first == right.last):
            return False
        early, late = sorted((date.fromordinal(left.first), date.fromordinal(right.first)))
        return (early.year + 1, early.month, early.day) == (late.year, late.month, late.day)
