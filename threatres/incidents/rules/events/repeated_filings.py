"""The rule for two rows of one source. They are two incidents, unless one amends or repeats the other."""

from threatres.incidents.rules.events.declaration import CERTAIN, EventBranch, EventRule, PairAgreement
from threatres.incidents.rules.events.pairs import PairKind, RecordPair
from threatres.incidents.rules.evidence import same_day
from threatres.incidents.rules.periods import MONTH, TWO_YEARS, YEAR
from threatres.normalize.places import region_code

_SAME_STORY_DAYS = 2


def is_repeat(pair: RecordPair) -> bool:
    """Whether any branch of the rule matches the pair."""
    return any(branch.test(pair) for branch in REPEATED_FILING.branches)


def _are_stories_of_two_states(pair: RecordPair) -> bool:
    if pair.left.kind != "press":
        return False
    left, right = region_code(pair.left.region), region_code(pair.right.region)
    return bool(left and right and left != right)


def _same_count(pair: RecordPair) -> PairAgreement | None:
    if pair.has_same_distinctive_count() and pair.known_by_gap <= TWO_YEARS and not _are_stories_of_two_states(pair):
        return PairAgreement(f"both count {pair.left.affected:,}")
    return None


def _same_breach_day(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if pair.breach_gap != 0 or not same_day(left.breach, right.breach) or _are_stories_of_two_states(pair):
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
        and not _are_stories_of_two_states(pair)
    ):
        return PairAgreement("marked as an amendment")
    return None


def _is_filed_twice(pair: RecordPair) -> bool:
    """Whether the rows have one count and one report day."""
    if pair.has_frequent_filer or pair.left.affected != pair.right.affected or not pair.left.reported:
        return False
    return not pair.known_by_gap and not _are_stories_of_two_states(pair)


def _same_dates(pair: RecordPair) -> PairAgreement | None:
    if pair.left.breach == pair.right.breach and _is_filed_twice(pair):
        return PairAgreement("the same dates and count")
    return None


def _mistyped_year(pair: RecordPair) -> PairAgreement | None:
    if pair.breach_gap and _is_filed_twice(pair) and pair.has_mistyped_breach_year():
        return PairAgreement("the same dates, but for a slip in the year")
    return None


def _same_story(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind != "press" or pair.has_frequent_filer or _are_stories_of_two_states(pair):
        return None
    days = pair.known_by_gap if pair.breach_gap is None else pair.breach_gap
    if left.date.first == left.date.last and right.date.first == right.date.last:
        is_close = days <= _SAME_STORY_DAYS
    else:
        are_the_only_two = left.source_rows == len((left, right))
        is_close = days == 0 and are_the_only_two and not pair.has_year_only
    return PairAgreement("two press reports of the same days") if is_close else None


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
            test=_same_story,
            strength=0.5,
        ),
    ),
)
