"""The rules that join records of different sources whose dates are close."""

from threatres.incidents.rules.events.declaration import LIKELY, EventBranch, EventRule, Grade, PairAgreement
from threatres.incidents.rules.events.listings import INDEXED_TOGETHER_DAYS
from threatres.incidents.rules.events.pairs import ORDINARY_REPORTS, DatedRecord, PairKind, RecordPair
from threatres.incidents.rules.periods import FORTNIGHT, MONTH, QUARTER, SIX_MONTHS, WEEK, YEAR
from threatres.normalize.intervals import gap

_FILED_TOGETHER_DAYS = 3
_SAME_SCALE_RATIO, _CLOSE_COUNT_RATIO = 0.25, 0.9
_DIRECTORY_BREACH_DAYS = 2 * MONTH


def _reported_within(pair: RecordPair, days: int, is_better: bool = False) -> PairAgreement | None:
    if pair.report_gap is None or pair.report_gap > days:
        return None
    if pair.has_report_year_only:
        # A year fits each of the other source's rows in it, so something more must single this one out.
        is_singled_out = pair.are_only_rows or (pair.count_ratio or 0) >= _CLOSE_COUNT_RATIO
        return PairAgreement("reported in the same year") if is_singled_out and not pair.report_gap else None
    return PairAgreement(f"reported {pair.report_gap} days apart", is_better)


def _filed_together(pair: RecordPair) -> PairAgreement | None:
    return _reported_within(pair, _FILED_TOGETHER_DAYS)


def _filed_together_with_close_breach(pair: RecordPair) -> PairAgreement | None:
    days = pair.breach_gap or 0
    return _reported_within(pair, _FILED_TOGETHER_DAYS, is_better=days <= WEEK) if days <= MONTH else None


def _indexed_together(pair: RecordPair) -> PairAgreement | None:
    if pair.breach_gap is not None and (pair.has_year_only or pair.breach_gap <= _DIRECTORY_BREACH_DAYS):
        # `coarse_date` and `close_dates` judge these by their breach dates.
        return None
    return _reported_within(pair, INDEXED_TOGETHER_DAYS)


def _year_and_other(pair: RecordPair) -> tuple[DatedRecord, DatedRecord] | None:
    """The record that gives only a year and the other record, or None when the year is not to be compared."""
    if not pair.has_year_only:
        return None
    kinds = pair.left.kind, pair.right.kind
    first, second = pair.starting_with("claim" if "claim" in kinds else "directory")
    if first.kind == "claim" and second.date.precision != "year":
        return None
    if first.kind == "directory" and pair.breach_gap is None:
        return None
    return (first, second) if first.date.precision == "year" else (second, first)


def _same_year(pair: RecordPair) -> PairAgreement | None:
    if records := _year_and_other(pair):
        yearly, other = records
        reported_that_year = yearly.kind == "press" and other.reported and not gap(yearly.date, other.reported)
        if reported_that_year or not pair.date_gap:
            return PairAgreement("in the same year", is_better=(pair.count_ratio or 0) >= _SAME_SCALE_RATIO)
    return None


def _early_next_year(pair: RecordPair) -> PairAgreement | None:
    if records := _year_and_other(pair):
        yearly, other = records
        if yearly.kind == "press" and not other.breach and 0 < other.date.first - yearly.date.last <= QUARTER:
            return PairAgreement("reported early in the next year")
    return None


def _close_breach_dates(pair: RecordPair) -> PairAgreement | None:
    if pair.breached_within(pair.window) and (pair.report_gap or 0) <= YEAR:
        return PairAgreement(f"breach dates {pair.breach_gap} days apart", is_better=pair.breached_within(WEEK))
    return None


def _close_reports_despite_breach_dates(pair: RecordPair) -> PairAgreement | None:
    return _reported_within(pair, pair.window if pair.breached_within(SIX_MONTHS) else FORTNIGHT)


def _close_report_dates(pair: RecordPair) -> PairAgreement | None:
    return _reported_within(pair, pair.window)


def _close_report_dates_in_year(pair: RecordPair) -> PairAgreement | None:
    return None if pair.breach_gap or pair.has_report_year_only else _reported_within(pair, pair.window)


def _near_discovery(pair: RecordPair) -> PairAgreement | None:
    for found, other in ((pair.left, pair.right), (pair.right, pair.left)):
        if found.discovered and found.discovered.first == found.discovered.last:
            dates = (other.date, other.discovered) if other.kind != "directory" else ()
            days = min(
                (gap(found.discovered, date) for date in dates if date and date.precision != "year"), default=YEAR
            )
            if days <= FORTNIGHT:
                return PairAgreement(f"dated {days} days from the discovery")
    return None


def _frequent_filers_week(pair: RecordPair) -> PairAgreement | None:
    return _reported_within(pair, WEEK) if pair.breach_gap is None and not pair.has_tiny_count else None


def _close_breach_dates_in_directory(pair: RecordPair) -> PairAgreement | None:
    if pair.breached_within(_DIRECTORY_BREACH_DAYS) and not pair.has_year_only:
        return PairAgreement(f"breach dates {pair.breach_gap} days apart")
    return None


FILED_TOGETHER = EventRule(
    name="filed_together",
    sentence="both were reported to different sources within a few days",
    branches=(
        EventBranch(
            name="reports",
            candidates=ORDINARY_REPORTS,
            needs="report dates within three days",
            test=_filed_together,
            strength=0.8,
            certainty=LIKELY,
        ),
        EventBranch(
            name="close_breach",
            candidates=(PairKind.FREQUENT_OR_TINY,),
            needs="report dates within three days, and any breach dates within 30 days; better within a week",
            test=_filed_together_with_close_breach,
            strength=0.7,
            better_grade=Grade(0.8, LIKELY),
        ),
        EventBranch(
            name="directory",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="report dates within a week",
            test=_indexed_together,
            strength=0.6,
        ),
    ),
)

_MAY_GIVE_A_YEAR = (PairKind.WITH_CLAIM, PairKind.WITH_DIRECTORY, PairKind.YEAR_ONLY)

COARSE_DATE = EventRule(
    name="coarse_date",
    sentence="one gives only a year, and the other is the victim's one incident of that year",
    can_drift=True,
    branches=(
        EventBranch(
            name="close_reports",
            candidates=(PairKind.YEAR_ONLY,),
            needs="report dates within the window, and no breach date outside the year",
            test=_close_report_dates_in_year,
            strength=0.64,
        ),
        EventBranch(
            name="same_year",
            candidates=_MAY_GIVE_A_YEAR,
            needs="a date in the year that the other gives; better with counts within a factor of four",
            test=_same_year,
            strength=0.3,
            better_grade=Grade(0.33),
        ),
        EventBranch(
            name="next_year",
            candidates=_MAY_GIVE_A_YEAR,
            needs="a report with no breach date, up to 90 days after the year that the press gives",
            test=_early_next_year,
            strength=0.25,
        ),
    ),
)

CLOSE_DATES = EventRule(
    name="close_dates",
    sentence="their breach dates, or their report dates, are close",
    can_drift=True,
    branches=(
        EventBranch(
            name="breach_dates",
            candidates=(PairKind.TWO_BREACH_DATES,),
            needs="breach dates within the window, and any report dates within a year; better within a week",
            test=_close_breach_dates,
            strength=0.7,
            better_grade=Grade(0.75),
        ),
        EventBranch(
            name="despite_breach_dates",
            candidates=(PairKind.TWO_BREACH_DATES,),
            needs="report dates within the window, or 14 days if the breach dates are over 180 days apart",
            test=_close_reports_despite_breach_dates,
            strength=0.65,
        ),
        EventBranch(
            name="report_dates",
            candidates=(PairKind.OTHER_REPORTS,),
            needs="report dates within the window",
            test=_close_report_dates,
            strength=0.7,
        ),
        EventBranch(
            name="discovery",
            candidates=(PairKind.TWO_BREACH_DATES, PairKind.OTHER_REPORTS),
            needs="a date within 14 days of the other's discovery",
            test=_near_discovery,
            strength=0.68,
        ),
        EventBranch(
            name="frequent_filer",
            candidates=(PairKind.FREQUENT_OR_TINY,),
            needs="report dates within a week, at most one breach date, and no count under ten",
            test=_frequent_filers_week,
            strength=0.7,
        ),
        EventBranch(
            name="directory",
            candidates=(PairKind.WITH_DIRECTORY,),
            needs="breach dates within 60 days",
            test=_close_breach_dates_in_directory,
            strength=0.7,
        ),
    ),
)
