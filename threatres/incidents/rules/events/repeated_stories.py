"""The tests for two rows of one press source, which can cover an incident more than once."""

from threatres.incidents.rules.events.declaration import PairAgreement
from threatres.incidents.rules.events.pairs import RecordPair
from threatres.incidents.rules.periods import FORTNIGHT, MONTH, QUARTER, SIX_MONTHS
from threatres.normalize.incident_types import RANSOMWARE
from threatres.normalize.places import region_code

_SAME_STORY_DAYS = 2
_LEAST_STORY_COUNT, _SAME_COUNT_RATIO, _ONE_STORY_RATIO = 100, 0.98, 0.5
# A victim with more stories than this has many alike, as a chain of shops has.
_MOST_ROWS_FOR_STORY = 6


def are_stories_of_two_states(pair: RecordPair) -> bool:
    if pair.left.kind != "press":
        return False
    left, right = region_code(pair.left.region), region_code(pair.right.region)
    return bool(left and right and left != right)


def same_story(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind != "press" or pair.has_frequent_filer or are_stories_of_two_states(pair):
        return None
    days = pair.known_by_gap if pair.breach_gap is None else pair.breach_gap
    if left.date.first == left.date.last and right.date.first == right.date.last:
        is_close = days <= _SAME_STORY_DAYS
    else:
        are_the_only_two = left.source_rows == len((left, right))
        is_close = days == 0 and are_the_only_two and not pair.has_year_only
    return PairAgreement("two press reports of the same days") if is_close else None


def may_be_one_story(pair: RecordPair) -> bool:
    """Whether two press rows of one source are of the same weeks, and neither a count nor a state tells them apart."""
    are_close = pair.date_gap <= FORTNIGHT and (pair.report_gap or 0) <= MONTH
    return are_close and (pair.count_ratio or 1) > _ONE_STORY_RATIO and not are_stories_of_two_states(pair)


def story_with_same_count(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind != "press" or min(left.affected or 0, right.affected or 0) < _LEAST_STORY_COUNT:
        return None
    if pair.has_similar_large_counts():
        is_same_news = (pair.report_gap or 0) <= SIX_MONTHS and not are_stories_of_two_states(pair)
        is_one = pair.date_gap <= QUARTER and (left.affected == right.affected or is_same_news)
    else:
        is_one = (pair.count_ratio or 0) >= _SAME_COUNT_RATIO and not (
            pair.date_gap or pair.has_frequent_filer or are_stories_of_two_states(pair)
        )
    return PairAgreement(f"counts of {left.affected:,} and {right.affected:,}") if is_one else None


def story_of_same_weeks(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.kind != "press" or left.source_rows > _MOST_ROWS_FOR_STORY or pair.report_gap is None:
        return None
    are_alike = left.incident_type == right.incident_type and not pair.date_gap
    if are_alike and not pair.has_report_year_only and pair.reported_within(FORTNIGHT) and may_be_one_story(pair):
        return PairAgreement(f"two press reports of one kind of incident, {pair.report_gap} days apart")
    return None


def story_of_same_group(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    is_ransomware = left.incident_type == right.incident_type == RANSOMWARE
    if (
        left.kind == "press"
        and is_ransomware
        and pair.has_same_group
        and pair.date_gap <= QUARTER
        and not are_stories_of_two_states(pair)
    ):
        return PairAgreement(f"two press reports of {left.actor}, {pair.date_gap} days apart")
    return None
