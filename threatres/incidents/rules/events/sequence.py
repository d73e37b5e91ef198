"""The rule that joins the stages of one incident: the breach, its claim, the press report and the notice."""

from threatres.incidents.rules.events.declaration import LIKELY, EventBranch, EventRule, Grade, PairAgreement
from threatres.incidents.rules.events.listings import breach_dated_first, may_be_only_dump
from threatres.incidents.rules.events.pairs import DatedRecord, PairKind, RecordPair
from threatres.incidents.rules.evidence import same_day
from threatres.incidents.rules.periods import FORTNIGHT, MONTH, NINE_MONTHS, QUARTER, SIX_MONTHS, WEEK, YEAR
from threatres.normalize.intervals import gap

CLAIM_STRENGTH = 0.58
_SAME_GROUP_GRADE = Grade(0.62)
# A record between two groups' claims joins neither, unless one claim is closer by more than this.
_CLAIM_TIE_DAYS = 2 * MONTH
_CLAIM_FADING_DAYS = 100_000
# How many windows apart two reports of one incident may be. An only row can reach further.
_WINDOWS_APART, _WINDOWS_APART_FOR_ONLY_ROWS = 2, 4
_PRESS_DELAY, _PRESS_DELAY_FOR_ONLY_ROWS = QUARTER, 4 * MONTH
_NOTICE_DELAY, _NOTICE_DELAY_FOR_ONLY_ROWS = NINE_MONTHS, YEAR - MONTH


def _press_on_report_day(pair: RecordPair) -> PairAgreement | None:
    for press, other in ((pair.left, pair.right), (pair.right, pair.left)):
        if press.kind == "press" and same_day(press.breach, other.reported):
            return PairAgreement("the press dates it to the day of the report")
    return None


def _press_date_in_report(pair: RecordPair) -> tuple[DatedRecord, int] | None:
    """The first press record whose date is near the other's report, or between that and its breach.

    The press often dates a breach by the day on which it became known. The number is its days from the report.
    """
    for press, other in ((pair.left, pair.right), (pair.right, pair.left)):
        if press.kind == "press" and other.reported and other.breach:
            days = gap(press.date, other.reported)
            is_between = other.breach.first <= press.date.last <= other.reported.last
            if days <= FORTNIGHT or (is_between and pair.breached_within(SIX_MONTHS)):
                return press, days
    return None


def _press_near_report(pair: RecordPair) -> PairAgreement | None:
    if found := _press_date_in_report(pair):
        press, days = found
        if days <= FORTNIGHT:
            is_exact = days <= 1 and press.date.precision != "month"
            return PairAgreement("the press dates it to the days of the report", is_better=is_exact)
    return None


def _press_before_report(pair: RecordPair) -> PairAgreement | None:
    if found := _press_date_in_report(pair):
        _, days = found
        if days > FORTNIGHT:
            return PairAgreement("the press dates it between the breach and its report")
    return None


def _several_windows(pair: RecordPair) -> int:
    return pair.window * (_WINDOWS_APART_FOR_ONLY_ROWS if pair.are_only_rows else _WINDOWS_APART)


def _later_report(pair: RecordPair) -> PairAgreement | None:
    left, right = pair.left, pair.right
    if left.breach or right.breach:
        return None
    limit = SIX_MONTHS if left.kind != right.kind else _several_windows(pair) if left.kind == "notice" else pair.window
    return PairAgreement(f"reported {pair.report_gap} days apart") if pair.reported_within(limit) else None


def _with_and_without_breach_date(pair: RecordPair) -> tuple[DatedRecord, DatedRecord]:
    return (pair.left, pair.right) if pair.left.breach else (pair.right, pair.left)


def _after_breach(pair: RecordPair) -> PairAgreement | None:
    breached, report = _with_and_without_breach_date(pair)
    if not breached.breach or report.date.last < breached.date.first:
        return None
    days = pair.date_gap
    limit = YEAR if pair.are_only_rows and pair.report_gap is None else NINE_MONTHS
    if days <= limit or pair.reported_within(_several_windows(pair)):
        return PairAgreement(f"reported {days} days after the breach", is_better=days <= QUARTER)
    return None


def _before_press_date(pair: RecordPair) -> PairAgreement | None:
    press, report = _with_and_without_breach_date(pair)
    if not press.breach or press.kind != "press" or report.date.last >= press.date.first:
        return None
    days = pair.date_gap
    if days <= (_PRESS_DELAY_FOR_ONLY_ROWS if pair.are_only_rows else _PRESS_DELAY):
        return PairAgreement(f"reported {days} days before the press dates it", is_better=days <= pair.window)
    return None


def _is_relisting(pair: RecordPair) -> bool:
    """Whether the claim repeats an earlier one, and the other record is not of a breach since then."""
    claim, other = pair.starting_with("claim")
    return claim.first_listed is not None and not (other.breach and other.breach.first > claim.first_listed)


def _first_claim_near_date(pair: RecordPair) -> PairAgreement | None:
    return None if _is_relisting(pair) else _claim_near_date(pair)


def _claim_near_date(pair: RecordPair) -> PairAgreement | None:
    claim, other = pair.starting_with("claim")
    is_later, same_group = claim.date.first >= other.date.first, pair.has_same_group
    if other.frequent and not other.breach:
        limit = WEEK
    else:
        limit = _days_until_claim(claim, other, same_group) if is_later else _days_after_claim(other)
    if other.date.precision == "year":
        return None
    days = pair.date_gap
    if other.discovered and other.discovered.first <= claim.date.first:
        days = min(days, gap(other.discovered, claim.date))
    if days > limit:
        return None
    order, other_date = "after" if is_later else "before", "the breach date" if other.breach else "the report"
    return PairAgreement(f"claimed {days} days {order} {other_date}", is_better=same_group, days_apart=days)


def _days_until_claim(claim: DatedRecord, earlier: DatedRecord, same_group: bool) -> int:
    if claim.bulk_loaded or same_group:
        return YEAR
    return SIX_MONTHS if earlier.breach or earlier.kind == "press" else QUARTER


def _days_after_claim(later: DatedRecord) -> int:
    is_only_row = later.source_rows == 1
    if later.breach:
        # A breach cannot follow its claim, but the press often gives the day on which it heard of the breach.
        return WEEK if later.kind != "press" else QUARTER if is_only_row else MONTH
    if later.kind == "notice":
        return _NOTICE_DELAY_FOR_ONLY_ROWS if is_only_row else _NOTICE_DELAY
    return QUARTER


def _claim_near_report(pair: RecordPair) -> PairAgreement | None:
    claim, other = pair.starting_with("claim")
    if (
        not _is_relisting(pair)
        and other.breach
        and other.reported
        and other.date.precision != "year"
        and claim.date.first >= other.date.first
    ):
        days = gap(claim.date, other.reported)
        if days <= MONTH:
            return PairAgreement(f"claimed {days} days from the report", is_better=pair.has_same_group, days_apart=days)
    return None


def _directory_entry(pair: RecordPair) -> PairAgreement | None:
    if pair.left.kind == pair.right.kind or pair.breach_gap is not None or not may_be_only_dump(pair):
        return None
    first, second = breach_dated_first(pair)
    if first.date.first - MONTH <= second.date.last and pair.date_gap <= NINE_MONTHS:
        return PairAgreement(f"dated {pair.date_gap} days apart")
    return None


SEQUENCE = EventRule(
    name="sequence",
    sentence="the dates fit one breach that was then claimed, covered by the press or notified",
    can_drift=True,
    branches=(
        EventBranch(
            name="press_on_report_day",
            candidates=(PairKind.FREQUENT_OR_TINY,),
            needs="a press breach date on the day of the other's report",
            test=_press_on_report_day,
            strength=0.65,
        ),
        EventBranch(
            name="press_near_report",
            candidates=(PairKind.TWO_BREACH_DATES,),
            needs="a press breach date within 14 days of the other's report; better within a day",
            test=_press_near_report,
            strength=0.65,
            better_grade=Grade(0.8, LIKELY),
        ),
        EventBranch(
            name="press_before_report",
            candidates=(PairKind.TWO_BREACH_DATES,),
            needs="a press breach date before the other's report, and up to 180 days after its breach",
            test=_press_before_report,
            strength=0.55,
        ),
        EventBranch(
            name="later_report",
            candidates=(PairKind.OTHER_REPORTS,),
            needs="no breach date; notices within two windows (four for only rows), or press and notice in 180 days",
            test=_later_report,
            strength=0.5,
        ),
        EventBranch(
            name="after_breach",
            candidates=(PairKind.OTHER_REPORTS,),
            needs="a report up to 270 days after the other's breach (a year for only rows), or within two windows of "
            "its report (four for only rows); better within 90 days of the breach",
            test=_after_breach,
            strength=0.5,
            better_grade=Grade(0.6),
        ),
        EventBranch(
            name="before_press_date",
            candidates=(PairKind.OTHER_REPORTS,),
            needs="a report up to 90 days before a press breach date (120 for only rows); better within the window",
            test=_before_press_date,
            strength=0.45,
            better_grade=Grade(0.6),
        ),
        EventBranch(
            name="claim_near_date",
            candidates=(PairKind.WITH_CLAIM,),
            needs="a claim up to 180 days after a breach (a year if bulk-loaded, or both name the group), or up to 270 "
            "days before a notice (335 for an only row); less for other dates; better if both name the group",
            test=_first_claim_near_date,
            strength=CLAIM_STRENGTH,
            better_grade=_SAME_GROUP_GRADE,
            fading_days=_CLAIM_FADING_DAYS,
            tie_days=_CLAIM_TIE_DAYS,
        ),
        EventBranch(
            name="claim_near_report",
            candidates=(PairKind.WITH_CLAIM,),
            needs="a claim after the breach, and within 30 days of its report; better if both name the group",
            test=_claim_near_report,
            strength=CLAIM_STRENGTH,
            better_grade=_SAME_GROUP_GRADE,
            fading_days=_CLAIM_FADING_DAYS,
            tie_days=_CLAIM_TIE_DAYS,
        ),
        EventBranch(
            name="relisting_near_date",
            candidates=(PairKind.WITH_CLAIM,),
            needs="as `claim_near_date`, for a claim that repeats its group's earlier one",
            test=_claim_near_date,
            strength=0.38,
            fading_days=_CLAIM_FADING_DAYS,
            tie_days=_CLAIM_TIE_DAYS,
        ),
        EventBranch(
            name="directory_entry",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="an entry and a report that are only rows, within 270 days, with counts within a factor of four",
            test=_directory_entry,
            strength=0.4,
        ),
    ),
)
