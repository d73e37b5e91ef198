"""The rule for two rows of one source. They are two incidents, unless one amends or repeats the other."""

from threatres.incidents.rules.events.declaration import CERTAIN, LIKELY, EventBranch, EventRule, PairAgreement
from threatres.incidents.rules.events.pairs import PairKind, RecordPair
from threatres.incidents.rules.events.repeated_stories import (
    are_stories_of_two_states,
    same_story,
    story_of_same_group,
    story_of_same_weeks,
    story_with_same_count,
)
from threatres.incidents.rules.evidence import same_day
from threatres.incidents.rules.periods import MONTH, QUARTER, TWO_YEARS, YEAR
from threatres.normalize.incident_types import HACKING, RANSOMWARE

_FILED_IN_PARTS_DAYS = 2
# A filer that does not yet know its count gives the least that must be reported.
_COUNTS_TO_FOLLOW = (500, 501)


def is_repeat(pair: RecordPair) -> bool:
    """Whether any branch of the rule matches the pair."""
    return any(branch.test(pair) for branch in REPEATED_FILING.branches)


def _same_count(pair: RecordPair) -> PairAgreement | None:
    if pair.has_same_distinctive_count() and pair.known_by_gap <= TWO_YEARS and not are_stories_of_two_states(pair):
        return PairAgreement(f"both count {pair.left.affected:,}")
    return None


def _same_breach_day(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if pair.breach_gap != 0 or not same_day(left.breach, right.breach) or are_stories_of_two_states(pair):
        return None
    is_copy = left.kind != "press" and left.affected == right.affected and pair.known_by_gap <= MONTH
    if not pair.has_frequent_filer or (is_copy and not pair.has_tiny_count):
        return PairAgreement("the same breach date")
    return None


def _amendment(pair: RecordPair) -> PairAgreement | None:
    is_marked = pair.left.follow_up or pair.right.follow_up
    if (
        is_marked
        and pair.known_by_gap <= YEAR
        and (pair.breach_gap or 0) <= MONTH
        and not are_stories_of_two_states(pair)
    ):
        return PairAgreement("marked as an amendment")
    return None


def _is_filed_twice(pair: RecordPair) -> bool:
    """Whether the rows have one count and one report day."""
    if pair.has_frequent_filer or pair.left.affected != pair.right.affected or not pair.left.reported:
        return False
    return not pair.known_by_gap and not are_stories_of_two_states(pair)


def _same_dates(pair: RecordPair) -> PairAgreement | None:
    if pair.left.breach == pair.right.breach and _is_filed_twice(pair):
        return PairAgreement("the same dates and count")
    return None


def _mistyped_year(pair: RecordPair) -> PairAgreement | None:
    if pair.breach_gap and _is_filed_twice(pair) and pair.has_mistyped_breach_year():
        return PairAgreement("the same dates, but for a slip in the year")
    return None


def _parts_of_one_dump(pair: RecordPair) -> PairAgreement | None:
    """A directory lists each table of a dump, such as a site's shop and its forum, in a row of its own."""
    if (
        pair.left.kind == "directory"
        and pair.breach_gap == 0
        and pair.left.breach == pair.right.breach
        and not pair.has_year_only
    ):
        return PairAgreement("two parts of one dump, with the same breach date")
    return None


def _filed_in_parts(pair: RecordPair) -> PairAgreement | None:
    """After an attack, a filer can report each of its plans or clients separately."""
    left, right = pair.left, pair.right
    are_attacks = left.incident_type in (HACKING, RANSOMWARE) and right.incident_type in (HACKING, RANSOMWARE)
    are_large = min(left.affected or 0, right.affected or 0) >= min(_COUNTS_TO_FOLLOW)
    if (
        left.kind == "notice"
        and are_attacks
        and are_large
        and pair.reported_within(_FILED_IN_PARTS_DAYS)
        and not pair.breach_gap
    ):
        return PairAgreement(f"two filings of an attack, {pair.report_gap} days apart")
    return None


def _completed_count(pair: RecordPair) -> PairAgreement | None:
    earlier, later = pair.left, pair.right
    is_completed = earlier.affected in _COUNTS_TO_FOLLOW and (later.affected or 0) > max(_COUNTS_TO_FOLLOW)
    if (
        is_completed
        and earlier.kind == "notice"
        and not pair.has_frequent_filer
        and pair.breach_gap is None
        and earlier.incident_type == later.incident_type
        and 0 < pair.known_by_gap <= QUARTER
    ):
        return PairAgreement(f"a count of {earlier.affected}, completed {pair.known_by_gap} days later")
    return None


def _two_periods(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind != "notice" or pair.has_frequent_filer or pair.has_tiny_count or pair.breach_gap is None:
        return None
    if pair.report_gap == 0 and left.affected == right.affected and left.residents == right.residents:
        return PairAgreement("filed on one day with the same count, for two periods of a breach")
    return None


REPEATED_FILING = EventRule(
    name="repeated_filing",
    sentence="one row of a source amends or repeats another of its rows",
    branches=(
        EventBranch(
            name="same_count",
            candidates=(PairKind.ONE_SOURCE,),
            needs="the same distinctive count, within two years",
            test=_same_count,
            strength=0.91,
            certainty=CERTAIN,
        ),
        EventBranch(
            name="same_breach_day",
            candidates=(PairKind.ONE_SOURCE,),
            needs="the same breach day; for a frequent filer, also the same count within 30 days",
            test=_same_breach_day,
            strength=0.9,
            certainty=CERTAIN,
        ),
        EventBranch(
            name="amendment",
            candidates=(PairKind.ONE_SOURCE,),
            needs="an amendment marker within a year, and any breach dates within 30 days",
            test=_amendment,
            strength=0.7,
        ),
        EventBranch(
            name="same_dates",
            candidates=(PairKind.ONE_SOURCE,),
            needs="the same dates and count, and no frequent filer",
            test=_same_dates,
            strength=0.75,
        ),
        EventBranch(
            name="mistyped_year",
            candidates=(PairKind.ONE_SOURCE,),
            needs="the same report day and count, breach days exactly a year apart, and no frequent filer",
            test=_mistyped_year,
            strength=0.88,
            certainty=CERTAIN,
        ),
        EventBranch(
            name="same_story",
            candidates=(PairKind.ONE_SOURCE,),
            needs="press reports within two days, or the source's only two in one month, and no frequent filer",
            test=same_story,
            strength=0.5,
        ),
        EventBranch(
            name="story_with_same_count",
            candidates=(PairKind.ONE_SOURCE,),
            needs="press reports with similar large counts within 90 days, or counts within 2% and no gap in time",
            test=story_with_same_count,
            strength=0.81,
            certainty=LIKELY,
        ),
        EventBranch(
            name="story_of_same_weeks",
            candidates=(PairKind.ONE_SOURCE,),
            needs="press reports within 14 days, whose breach dates, counts and types of incident agree",
            test=story_of_same_weeks,
            strength=0.52,
        ),
        EventBranch(
            name="story_of_same_group",
            candidates=(PairKind.ONE_SOURCE,),
            needs="press reports of ransomware by one group, within 90 days",
            test=story_of_same_group,
            strength=0.6,
        ),
        EventBranch(
            name="parts_of_one_dump",
            candidates=(PairKind.ONE_SOURCE,),
            needs="directory entries with the same breach month",
            test=_parts_of_one_dump,
            strength=0.85,
            certainty=CERTAIN,
        ),
        EventBranch(
            name="filed_in_parts",
            candidates=(PairKind.ONE_SOURCE,),
            needs="notices of an attack on 500 people or more, within two days, and no differing breach dates",
            test=_filed_in_parts,
            strength=0.83,
            certainty=CERTAIN,
        ),
        EventBranch(
            name="completed_count",
            candidates=(PairKind.ONE_SOURCE,),
            needs="a notice that counts 500 or 501, and a larger one of the same type within 90 days",
            test=_completed_count,
            strength=0.55,
        ),
        EventBranch(
            name="two_periods",
            candidates=(PairKind.ONE_SOURCE,),
            needs="notices with the same report day and counts, none under ten, and no frequent filer",
            test=_two_periods,
            strength=0.73,
        ),
    ),
)
