"""What a live source has that the store lacks."""

from collections.abc import Sequence
from datetime import date

from threatres.collect.rules import periods
from threatres.collect.rules.back_off import failure_outcome, import_advice, warning_text
from threatres.collect.rules.periods import FILE, Progress
from threatres.sources.declaration import Source

# A service's own total also counts repeated rows and rows that are quarantined here.
_MIN_SHARE_HELD = 0.99
_MAX_PERIODS_NAMED = 5


def missing_periods(source: Source, start: date, progress: Progress) -> list[str]:
    endpoint = source.endpoint
    assert endpoint
    if endpoint.month or endpoint.year or endpoint.history or endpoint.index:
        return [request.period for request in periods.missing_requests(endpoint, start, progress)]
    # Only a file can fill a gap in a feed that offers no history.
    imported = progress.arrived_at(FILE)
    return [
        f"{before:%Y-%m-%d}/{after:%Y-%m-%d}" for before, after in progress.gaps if not imported or imported < after
    ]


def incompleteness(source: Source, missing: Sequence[str], records: int, progress: Progress) -> str | None:
    """What is missing and why, as sentences for the user, or None if nothing is."""
    problems = []
    if missing:
        named = ", ".join(missing) if len(missing) <= _MAX_PERIODS_NAMED else f"from {missing[0]}"
        problems.append(f"{len(missing)} {'period is' if len(missing) == 1 else 'periods are'} missing: {named}")
    failing = [log for log in progress.periods.values() if log.failures and log.severity == "warning"]
    problems += [
        f"{log.period} failed: {warning_text(source, failure_outcome(log))}" for log in failing[:_MAX_PERIODS_NAMED]
    ]
    if (total := progress.listing.total) and records < _MIN_SHARE_HELD * total:
        problems.append(
            f"{total - records:,} of the {total:,} records that the service states are missing; to get them, "
            f"{import_advice(source)}"
        )
    return ". ".join(problems) or None
