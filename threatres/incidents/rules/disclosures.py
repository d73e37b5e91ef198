"""Notices, press reports and directory entries, against each other and against claims. Like dates meet like."""

from datetime import date
from typing import NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import MONTH, WEEK, YEAR, is_distinctive, same_day
from threatres.model.rules import Rules
from threatres.normalize.intervals import Interval, gap
from threatres.normalize.places import region_code

# A fit of this strength stands by itself. A weaker one holds only if the record fits no other event as well.
CERTAIN = 0.85
CLOSE, WITH_CLAIM = 0.8, 0.58
_TOGETHER = 3
_QUARTER, _HALF_YEAR, _NINE_MONTHS = 90, 180, 270
# An incident with so few victims is one of a filer's many mishaps.
_TINY_COUNT = 10


class Account(NamedTuple):
    """One dated record, as these rules see it."""

    node: int
    source: str
    kind: str
    actor: str
    domain: str
    region: str
    date: Interval
    breach: Interval | None
    reported: Interval | None
    affected: int | None
    follow_up: bool
    bulk: bool
    # Its source has several other incidents of this victim at about the same time.
    frequent: bool = False
    # How many rows its source has for this victim. The fewer, the less likely a chance fit.
    rows: int = 1


class Fit(NamedTuple):
    strength: float
    rule: str
    evidence: str


def account(corpus: Corpus, node: int) -> Account:
    report, record = corpus.reports[node], corpus.records[node]
    assert record.date
    return Account(
        *(node, report.source, report.kind, record.actor, record.domain, region_code(report.region)),
        *(record.date, record.breach, record.reported, report.affected, record.name.follow_up, node in corpus.bulk),
    )


def fit(one: Account, other: Account, rules: Rules) -> Fit | None:
    """Why two records of one victim, not both claims, would be one incident. Their actors are not looked at."""
    if one.source == other.source != "" and one.kind == other.kind:
        return repeat(one, other)
    told = gap(one.reported, other.reported) if one.reported and other.reported else None
    apart = 0 if "directory" in (one.kind, other.kind) else gap(one.date, other.date) if told is None else told
    if one.affected == other.affected and is_distinctive(one.affected) and apart <= 2 * YEAR:
        return Fit(0.93, "same_count", f"both count {one.affected:,}")
    if "claim" in (one.kind, other.kind):
        return _with_claim(one, other) if one.kind == "claim" else _with_claim(other, one)
    strict = one.frequent or other.frequent
    if same_day(one.breach, other.breach) and (told or 0) <= (_QUARTER if strict else 2 * YEAR):
        return Fit(0.92 - (told or 0) / 100_000, "same_breach_date", "the same breach date")
    if not strict and told is not None and told <= MONTH and _year_slipped(one.breach, other.breach):
        return Fit(0.87, "same_breach_date", "the same breach date, but for a slip in the year")
    if "directory" in (one.kind, other.kind):
        return _with_listing(one, other) if one.kind == "directory" else _with_listing(other, one)
    window = rules.domain_window_days if one.domain and other.domain else rules.name_window_days
    # So few people are in one state, or two, and such mishaps are common.
    strict = strict or _is_tiny(one, other)
    return _strictly(one, other, told) if strict else _by_dates(one, other, told, window)


def _year_slipped(one: Interval | None, other: Interval | None) -> bool:
    if not (one and other and one.first == one.last and other.first == other.last):
        return False
    early, late = sorted((date.fromordinal(one.first), date.fromordinal(other.first)))
    return (early.year + 1, early.month, early.day) == (late.year, late.month, late.day)


def _finely_dated(one: Account, other: Account) -> bool:
    return "year" not in (one.date.precision, other.date.precision)


def _is_tiny(one: Account, other: Account) -> bool:
    return min(one.affected or _TINY_COUNT, other.affected or _TINY_COUNT) < _TINY_COUNT


def repeat(one: Account, other: Account) -> Fit | None:
    """Two rows of one source are two incidents, unless one amends or repeats the other."""
    if one.kind == "press" and one.region and other.region and one.region != other.region:
        return None
    told = gap(one.reported or one.date, other.reported or other.date)
    strict = one.frequent or other.frequent
    if one.affected == other.affected and is_distinctive(one.affected) and told <= 2 * YEAR:
        return Fit(0.91, "repeated_filing", f"both count {one.affected:,}")
    if same_day(one.breach, other.breach):
        alike = one.kind != "press" and told <= MONTH and one.affected == other.affected and not _is_tiny(one, other)
        if alike or not strict:
            return Fit(0.9, "repeated_filing", "the same breach date")
    breach = gap(one.breach, other.breach) if one.breach and other.breach else None
    if (one.follow_up or other.follow_up) and told <= YEAR and (breach or 0) <= MONTH:
        return Fit(0.7, "repeated_filing", "marked as an amendment")
    if strict:
        return None
    if one.reported and not told and one.affected == other.affected:
        if one.breach == other.breach:
            return Fit(0.75, "repeated_filing", "the same dates and count")
        if _year_slipped(one.breach, other.breach):
            return Fit(0.88, "repeated_filing", "the same dates, but for a slip in the year")
    exact = one.date.first == one.date.last and other.date.first == other.date.last
    only_two = one.rows == 2 and _finely_dated(one, other)
    if one.kind == "press" and (exact or only_two) and (told if breach is None else breach) <= 2 * exact:
        return Fit(0.5, "repeated_filing", "two press reports of the same days")
    return None


def _strictly(one: Account, other: Account, told: int | None) -> Fit | None:
    """For a frequent filer, dates that are merely close say nothing."""
    if _is_tiny(one, other) and (one.frequent or other.frequent):
        return None
    breach = gap(one.breach, other.breach) if one.breach and other.breach else None
    if told is not None and told <= _TOGETHER and (breach or 0) <= MONTH:
        return Fit(CLOSE if (breach or 0) <= WEEK else 0.7, "filed_together", f"reported {told} days apart")
    if told is not None and told <= WEEK and breach is None and not _is_tiny(one, other):
        return Fit(0.7, "close_dates", f"reported {told} days apart")
    for press, filed in ((one, other), (other, one)):
        if press.kind == "press" and same_day(press.breach, filed.reported):
            return Fit(0.65, "sequence", "the press dates it to the day of the report")
    return None


def _by_dates(one: Account, other: Account, told: int | None, window: int) -> Fit | None:
    if told is not None and told <= _TOGETHER:
        return Fit(CLOSE, "filed_together", f"reported {told} days apart")
    if not _finely_dated(one, other):
        return _in_year(one, other)
    sole = one.rows == other.rows == 1
    if one.breach and other.breach:
        breach = gap(one.breach, other.breach)
        if breach <= window and (told or 0) <= YEAR:
            return Fit(0.75 if breach <= WEEK else 0.7, "close_dates", f"breach dates {breach} days apart")
        if told is not None and told <= (window if breach <= _HALF_YEAR else 2 * WEEK):
            return Fit(0.65, "close_dates", f"reported {told} days apart")
        # The press often dates a breach by the day that it became known.
        for press, filed in ((one, other), (other, one)):
            if press.kind == "press" and filed.reported and filed.breach:
                if (days := gap(press.date, filed.reported)) <= 2 * WEEK:
                    exact = days <= 1 and press.date.precision != "month"
                    return Fit(CLOSE if exact else 0.65, "sequence", "the press dates it to the days of the report")
                if filed.breach.first <= press.date.last <= filed.reported.last and breach <= _HALF_YEAR:
                    return Fit(0.55, "sequence", "the press dates it between the breach and its report")
        return None
    if told is not None and told <= window:
        return Fit(0.7, "close_dates", f"reported {told} days apart")
    if not (one.breach or other.breach):
        between_regulators = (4 if sole else 2) * window if one.kind == "notice" else window
        if told is not None and told <= (between_regulators if one.kind == other.kind else _HALF_YEAR):
            return Fit(0.5, "sequence", f"reported {told} days apart")
        return None
    dated, later = (one, other) if one.breach else (other, one)
    days = gap(dated.date, later.date)
    if later.date.last >= dated.date.first:
        if days <= (YEAR if sole and told is None else _NINE_MONTHS) or (
            told is not None and told <= (4 if sole else 2) * window
        ):
            return Fit(0.6 if days <= _QUARTER else 0.5, "sequence", f"reported {days} days after the breach")
    elif dated.kind == "press" and days <= (4 * MONTH if sole else _QUARTER):
        return Fit(0.6 if days <= window else 0.45, "sequence", f"reported {days} days before the press dates it")
    return None


def _in_year(one: Account, other: Account) -> Fit | None:
    coarse, exact = (one, other) if one.date.precision == "year" else (other, one)
    if not gap(coarse.date, exact.date) or (
        coarse.kind == "press" and exact.reported and not gap(coarse.date, exact.reported)
    ):
        return Fit(0.3, "coarse_date", "in the same year")
    if coarse.kind == "press" and not exact.breach and 0 < exact.date.first - coarse.date.last <= _QUARTER:
        return Fit(0.25, "coarse_date", "reported early in the next year")
    return None


def _with_claim(claim: Account, other: Account) -> Fit | None:
    if other.date.precision == "year":
        return _in_year(claim, other)
    named = claim.actor != "" and claim.actor == other.actor
    # Claims all fit equally well, so that a record between two of them joins neither.
    strength = WITH_CLAIM + 0.04 * named
    days, claim_is_later = gap(claim.date, other.date), claim.date.first >= other.date.first
    if claim_is_later:
        reach = YEAR if claim.bulk or named else _HALF_YEAR if other.breach or other.kind == "press" else _QUARTER
    elif other.breach:
        reach = WEEK if other.kind != "press" else _QUARTER if other.rows == 1 else MONTH
    else:
        reach = _QUARTER if other.kind != "notice" else YEAR - MONTH if other.rows == 1 else _NINE_MONTHS
    if days <= (WEEK if other.frequent and not other.breach else reach):
        dated = "the breach date" if other.breach else "the report"
        return Fit(strength, "sequence", f"claimed {days} days {'after' if claim_is_later else 'before'} {dated}")
    if claim_is_later and other.breach and other.reported and (days := gap(claim.date, other.reported)) <= MONTH:
        return Fit(strength, "sequence", f"claimed {days} days from the report")
    return None


def _with_listing(listed: Account, other: Account) -> Fit | None:
    """A directory's own date is when it got hold of the dump, which can be years after the breach."""
    share = (
        min(listed.affected, other.affected) / max(listed.affected, other.affected)
        if listed.affected and other.affected
        else None
    )
    breach = gap(listed.breach, other.breach) if listed.breach and other.breach else None
    if (
        share
        and share >= (0.94 if listed.rows == other.rows == 1 else 0.98)
        and ((breach or 0) <= YEAR or share >= 0.995)
        and is_distinctive(listed.affected)
    ):
        return Fit(CLOSE, "same_listing", f"counts of {listed.affected:,} and {other.affected:,}")
    if breach is not None and not _finely_dated(listed, other):
        return _in_year(listed, other)
    if breach is not None and breach <= 2 * MONTH:
        return Fit(0.7, "close_dates", f"breach dates {breach} days apart")
    if listed.reported and other.reported and (told := gap(listed.reported, other.reported)) <= WEEK:
        return Fit(0.6, "filed_together", f"reported {told} days apart")
    if breach is not None:
        return None
    early, late = (listed, other) if listed.breach else (other, listed)
    sole = listed.rows == other.rows == 1 and (share or 1) >= 0.25
    days = gap(early.date, late.date)
    if other.kind != "directory":
        follows = early.date.first - MONTH <= late.date.last and days <= _NINE_MONTHS
        return Fit(0.4, "sequence", f"dated {days} days apart") if sole and follows else None
    if early.breach and early.date.first > late.date.last:
        return None
    if (share or 0) >= 0.5 or (early.breach and (sole or days <= YEAR)):
        return Fit(0.4, "same_listing", "the counts and dates allow one dump")
    return None
