"""The rules that join records which state the same count or the same breach day."""

from threatres.incidents.rules.events.declaration import CERTAIN, EventBranch, EventRule, PairAgreement
from threatres.incidents.rules.events.pairs import WITHOUT_CLAIM, PairKind, RecordPair
from threatres.incidents.rules.evidence import same_day
from threatres.incidents.rules.periods import MONTH, QUARTER, TWO_YEARS


def _same_count_in_claims(pair: RecordPair) -> PairAgreement | None:
    return PairAgreement(f"both count {pair.left.affected:,}") if pair.has_same_distinctive_count() else None


def _same_count(pair: RecordPair) -> PairAgreement | None:
    if not pair.has_same_distinctive_count():
        return None
    days = pair.date_gap if pair.report_gap is None else pair.report_gap
    # A directory can index a dump any number of years later.
    if days <= TWO_YEARS or "directory" in (pair.left.kind, pair.right.kind):
        return PairAgreement(f"both count {pair.left.affected:,}")
    return None


def _same_day_in_claims(pair: RecordPair) -> PairAgreement | None:
    if not (pair.left.actor or pair.right.actor) and same_day(pair.left.breach, pair.right.breach):
        return PairAgreement("the same breach date")
    return None


def _same_day(pair: RecordPair) -> PairAgreement | None:
    if pair.breach_gap != 0 or not same_day(pair.left.breach, pair.right.breach):
        return None
    days = pair.report_gap or 0
    limit = QUARTER if pair.has_frequent_filer else TWO_YEARS
    return PairAgreement("the same breach date", days_apart=days) if days <= limit else None


def _mistyped_year(pair: RecordPair) -> PairAgreement | None:
    if (
        pair.breach_gap
        and pair.reported_within(MONTH)
        and not pair.has_frequent_filer
        and pair.has_mistyped_breach_year()
    ):
        return PairAgreement("the same breach date, but for a slip in the year")
    return None


SAME_COUNT = EventRule(
    name="same_count",
    sentence="both give the same distinctive number of people or records",
    branches=(
        EventBranch(
            name="claims",
            candidates=(PairKind.CLAIMS,),
            needs="the same distinctive count",
            test=_same_count_in_claims,
            strength=0.9,
            certainty=CERTAIN,
            overrides_windows=True,
        ),
        EventBranch(
            name="reports",
            candidates=(PairKind.WITH_CLAIM, *WITHOUT_CLAIM),
            needs="the same distinctive count, within two years unless one is a directory entry",
            test=_same_count,
            strength=0.93,
            certainty=CERTAIN,
            overrides_windows=True,
        ),
    ),
)

SAME_BREACH_DATE = EventRule(
    name="same_breach_date",
    sentence="both give the same breach date",
    branches=(
        EventBranch(
            name="claims",
            candidates=(PairKind.CLAIMS,),
            needs="the same breach day, and no named group",
            test=_same_day_in_claims,
            strength=0.9,
            certainty=CERTAIN,
            overrides_windows=True,
        ),
        EventBranch(
            name="reports",
            candidates=WITHOUT_CLAIM,
            needs="the same breach day, reported within two years, or 90 days for a frequent filer",
            test=_same_day,
            strength=0.92,
            certainty=CERTAIN,
            fading_days=100_000,
            overrides_windows=True,
        ),
        EventBranch(
            name="mistyped_year",
            candidates=WITHOUT_CLAIM,
            needs="breach days exactly a year apart, reported within 30 days, and no frequent filer",
            test=_mistyped_year,
            strength=0.87,
            certainty=CERTAIN,
            overrides_windows=True,
        ),
    ),
)
