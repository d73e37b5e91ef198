"""The rules that join two claims by their dates."""

from functools import lru_cache

from threatres.incidents.rules.events.declaration import CERTAIN, EventBranch, EventRule, PairAgreement
from threatres.incidents.rules.events.pairs import PairKind, RecordPair
from threatres.incidents.rules.periods import YEAR

# A bulk load finds old posts, so it reaches further back than forward.
_BULK_DAYS_BACK, _BULK_DAYS_FORWARD = 3 * YEAR, YEAR // 2


def has_one_domain(pair: RecordPair) -> bool:
    return pair.left.domain == pair.right.domain != ""


# Cached so that the edges of millions of claims share their few texts.
@lru_cache(maxsize=1 << 12)
def _within(days: int, limit: int) -> PairAgreement | None:
    return PairAgreement(f"{days} days apart", days_apart=days) if days <= limit else None


def _in_window(pair: RecordPair, window: int) -> PairAgreement | None:
    days = pair.date_gap
    # A claim that gives only a year matches only the claims of that year.
    return None if days and pair.has_year_only else _within(days, window)


def _in_domain_window(pair: RecordPair) -> PairAgreement | None:
    return _in_window(pair, pair.rules.domain_window_days) if has_one_domain(pair) else None


def _in_name_window(pair: RecordPair) -> PairAgreement | None:
    return None if has_one_domain(pair) else _in_window(pair, pair.rules.name_window_days)


def _instalment(pair: RecordPair) -> PairAgreement | None:
    if pair.left.actor and pair.right.actor and (pair.left.follow_up or pair.right.follow_up):
        return _within(pair.date_gap, YEAR)
    return None


def _scraped_late(pair: RecordPair) -> PairAgreement | None:
    earlier, later = pair.left, pair.right
    if not (earlier.actor and later.actor and later.batch_scraped) or later.bulk_loaded:
        return None
    return _within(pair.date_gap, _BULK_DAYS_BACK) if earlier.source != later.source else _bulk_loaded(pair)


def _bulk_loaded(pair: RecordPair) -> PairAgreement | None:
    earlier, later = pair.left, pair.right
    if earlier.actor and later.actor and (earlier.bulk_loaded or later.bulk_loaded):
        return _within(pair.date_gap, _BULK_DAYS_BACK if later.bulk_loaded else _BULK_DAYS_FORWARD)
    return None


DOMAIN_WINDOW = EventRule(
    name="domain_window",
    sentence="one group claimed the same domain twice within the domain window",
    branches=(
        EventBranch(
            name="claims",
            candidates=(PairKind.CLAIMS,),
            needs="the same domain, and dates within the domain window",
            test=_in_domain_window,
            strength=0.95,
            certainty=CERTAIN,
            fading_days=10_000,
        ),
    ),
)

NAME_WINDOW = EventRule(
    name="name_window",
    sentence="one group claimed the victim twice within the name window",
    branches=(
        EventBranch(
            name="claims",
            candidates=(PairKind.CLAIMS,),
            needs="dates within the name window",
            test=_in_name_window,
            strength=0.95,
            certainty=CERTAIN,
            fading_days=10_000,
        ),
    ),
)

INSTALMENT = EventRule(
    name="instalment",
    sentence="one claim is marked as continuing the other",
    branches=(
        EventBranch(
            name="marked",
            candidates=(PairKind.CLAIMS,),
            needs="a marker such as `Part 2` or `[DISCLOSED]`, and dates within a year",
            test=_instalment,
            strength=0.88,
            certainty=CERTAIN,
            fading_days=100_000,
        ),
    ),
)

BULK_DATE = EventRule(
    name="bulk_date",
    sentence="the date of one claim is only the day on which a catalogue loaded many old posts",
    branches=(
        EventBranch(
            name="scraped_late",
            candidates=(PairKind.CLAIMS,),
            needs="a claim scraped in a batch, up to three years after one in another source",
            test=_scraped_late,
            strength=0.86,
            certainty=CERTAIN,
            fading_days=100_000,
            overrides_windows=True,
        ),
        EventBranch(
            name="bulk_loaded",
            candidates=(PairKind.CLAIMS,),
            needs="a bulk-loaded claim, and one up to three years before or half a year after it",
            test=_bulk_loaded,
            strength=0.86,
            certainty=CERTAIN,
            fading_days=100_000,
        ),
    ),
)
