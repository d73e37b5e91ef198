"""The rule for large incidents. A victim rarely has two of about one size, though sources date them differently."""

from threatres.incidents.rules.events.declaration import LIKELY, EventBranch, EventRule, Grade, PairAgreement
from threatres.incidents.rules.events.listings import breach_dated_first
from threatres.incidents.rules.events.pairs import WITHOUT_CLAIM, PairKind, RecordPair
from threatres.incidents.rules.periods import MONTH, SIX_MONTHS, YEAR
from threatres.normalize.intervals import gap

_CLOSE_RATIO = 0.95
# Matching counts this large are one incident whatever the dates, because lists often give a wrong year.
_LEAST_COUNT_DESPITE_DATES = 100_000
# A dump this large, indexed soon after a report of a large breach, is of that breach.
_LEAST_DUMP, _LEAST_DUMP_RATIO, _DAYS_TO_INDEX = 1_000_000, 0.1, 2 * MONTH


def _counts(pair: RecordPair) -> str:
    return f"counts of {pair.left.affected:,} and {pair.right.affected:,}"


def _similar_large_counts(pair: RecordPair) -> PairAgreement | None:
    if not pair.has_similar_large_counts():
        return None
    left, right = pair.left, pair.right
    is_close = (pair.count_ratio or 0) >= _CLOSE_RATIO
    days = min(pair.date_gap, pair.known_by_gap, gap(left.date, right.known_by), gap(left.known_by, right.date))
    if pair.breach_gap is None and "directory" in (left.kind, right.kind):
        breached, other = breach_dated_first(pair)
        if breached.breach and other.kind == "directory" and other.date.last < breached.date.first:
            # The dump was indexed before this breach.
            return None
        # A dump can come to light years after its breach.
        days = 0 if is_close else days
    if days <= (YEAR if is_close else SIX_MONTHS):
        return PairAgreement(_counts(pair), is_better=is_close)
    return None


def _counts_in_other_years(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind == right.kind == "directory":
        is_enough = pair.breach_gap is not None and (pair.count_ratio or 0) >= _CLOSE_RATIO
    else:
        is_enough = left.affected == right.affected and pair.has_year_only
    if is_enough and min(left.affected or 0, right.affected or 0) >= _LEAST_COUNT_DESPITE_DATES:
        return PairAgreement(_counts(pair))
    return None


def _indexed_after_report(pair: RecordPair) -> PairAgreement | None:
    entry, report = pair.starting_with("directory")
    if report.kind == "directory" or not (entry.reported and report.reported and report.affected):
        return None
    is_large = min(entry.affected or 0, report.affected) >= _LEAST_DUMP and (pair.count_ratio or 0) >= _LEAST_DUMP_RATIO
    if is_large and pair.reported_within(_DAYS_TO_INDEX):
        return PairAgreement(f"{_counts(pair)}, reported {pair.report_gap} days apart")
    return None


SIMILAR_COUNT = EventRule(
    name="similar_count",
    sentence="both give about the same large number of people or records",
    branches=(
        EventBranch(
            name="large",
            candidates=WITHOUT_CLAIM,
            needs="similar large counts, and dates within 180 days; better within 5%, which allows a year",
            test=_similar_large_counts,
            strength=0.72,
            better_grade=Grade(0.79, LIKELY),
        ),
        EventBranch(
            name="wrong_year",
            candidates=(PairKind.WITH_DIRECTORY, PairKind.FREQUENT_OR_TINY, PairKind.YEAR_ONLY),
            needs="counts of 100,000 or more: equal, where one gives only a year; or within 5%, in two directories",
            test=_counts_in_other_years,
            strength=0.56,
        ),
        EventBranch(
            name="indexed_after_report",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="counts of a million or more, within a factor of ten, and report dates within 60 days",
            test=_indexed_after_report,
            strength=0.61,
        ),
    ),
)
