"""The rule for directory entries. A directory's date is when it got the dump, often years after the breach."""

from threatres.incidents.rules.counts import is_distinctive
from threatres.incidents.rules.events.declaration import LIKELY, EventBranch, EventRule, Grade, PairAgreement
from threatres.incidents.rules.events.pairs import DatedRecord, PairKind, RecordPair
from threatres.incidents.rules.periods import WEEK, YEAR

# Directories that index a dump within this many days of each other are matched by `filed_together`.
INDEXED_TOGETHER_DAYS = WEEK

# These are ratios of the smaller count to the larger. Directories count one dump slightly differently.
_CLOSE_RATIO, _CLOSE_RATIO_FOR_ONLY_ROWS, _ALMOST_EQUAL_RATIO = 0.98, 0.94, 0.995
_SIMILAR_RATIO, _PLAUSIBLE_RATIO = 0.5, 0.25


def may_be_only_dump(pair: RecordPair) -> bool:
    """Whether each source has just this row for the victim, and the counts do not rule out one dump."""
    return pair.are_only_rows and (pair.count_ratio or 1) >= _PLAUSIBLE_RATIO


def breach_dated_first(pair: RecordPair) -> tuple[DatedRecord, DatedRecord]:
    """For a pair with at most one breach date: the directory entry first if it has that date, and otherwise last."""
    entry, other = pair.starting_with("directory")
    return (entry, other) if entry.breach else (other, entry)


def _close_counts(pair: RecordPair) -> PairAgreement | None:
    ratio = pair.count_ratio or 0
    if ratio < (_CLOSE_RATIO_FOR_ONLY_ROWS if pair.are_only_rows else _CLOSE_RATIO):
        return None
    entry, other = pair.starting_with("directory")
    if ((pair.breach_gap or 0) <= YEAR or ratio >= _ALMOST_EQUAL_RATIO) and is_distinctive(entry.affected):
        return PairAgreement(f"counts of {entry.affected:,} and {other.affected:,}", days_apart=pair.breach_gap or 0)
    return None


def _compatible(pair: RecordPair) -> PairAgreement | None:
    if pair.left.kind != pair.right.kind or pair.breach_gap is not None or pair.reported_within(INDEXED_TOGETHER_DAYS):
        return None
    first, second = breach_dated_first(pair)
    if first.breach and first.date.first > second.date.last:
        # The dump was indexed before this breach.
        return None
    follows_breach = first.breach and (may_be_only_dump(pair) or pair.date_gap <= YEAR)
    if follows_breach or (pair.count_ratio or 0) >= _SIMILAR_RATIO:
        return PairAgreement("the counts and dates allow one dump")
    return None


def _undated_counts(pair: RecordPair) -> PairAgreement | None:
    ratio, left, right = pair.count_ratio or 0, pair.left, pair.right
    is_close = ratio >= _CLOSE_RATIO and any(map(is_distinctive, (left.affected, right.affected)))
    if left.source == right.source != "":
        is_enough = pair.has_same_distinctive_count()
    else:
        is_enough = is_close or (ratio >= _SIMILAR_RATIO and pair.are_only_rows and left.kind == right.kind)
    return PairAgreement(f"counts of {left.affected:,} and {right.affected:,}", is_close) if is_enough else None


SAME_LISTING = EventRule(
    name="same_listing",
    sentence="the counts and dates show that a directory lists the same dump",
    branches=(
        EventBranch(
            name="close_counts",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="counts within 2%, or 6% for only rows; within 0.5% if the breach dates are over a year apart",
            test=_close_counts,
            strength=0.8,
            certainty=LIKELY,
            fading_days=1_000_000,
        ),
        EventBranch(
            name="undated",
            candidates=(PairKind.WITH_UNDATED,),
            needs="two directories' only rows, with counts within a factor of two; better for any counts within 2%",
            test=_undated_counts,
            strength=0.35,
            better_grade=Grade(0.78, LIKELY),
        ),
        EventBranch(
            name="compatible",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="two entries with counts within a factor of two, or one indexed after the other's breach date",
            test=_compatible,
            strength=0.4,
        ),
    ),
)
