"""How long to wait after a failure, and what to tell the user meanwhile."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from threatres.collect.model import PeriodLog, PeriodOutcome, Severity
from threatres.collect.rules.periods import FILE
from threatres.sources.declaration import Source

# The wait after each failure in a row. The last repeats. Other failures are tried again in the next run.
_WAIT_HOURS: dict[Severity, tuple[int, ...]] = {"warning": (1, 4, 24, 3 * 24, 7 * 24), "blocked": (24, 3 * 24, 7 * 24)}


def failure_outcome(log: PeriodLog) -> PeriodOutcome:
    """The outcome of a period whose last try failed."""
    assert log.failed_at
    waits = _WAIT_HOURS.get(log.severity)
    retry_at = log.failed_at + timedelta(hours=waits[min(log.failures, len(waits)) - 1]) if waits else None
    return PeriodOutcome(log.period, log.severity, log.cause, retry_at)


def standing_block(logs: Mapping[str, PeriodLog]) -> PeriodOutcome | None:
    """The refusal, if the source's last request was refused."""
    last = max((log for log in logs.values() if log.period != FILE), key=_last_try, default=None)
    return failure_outcome(last) if last and last.failures and last.severity == "blocked" else None


def _last_try(log: PeriodLog) -> datetime:
    return log.failed_at or log.arrived_at or datetime.min


def warning_text(source: Source, failure: PeriodOutcome) -> str:
    """The cause of a warning or a block, when it is tried again, and what the user can do."""
    text = f"{failure.cause}; it is asked again after {failure.retry_at:%Y-%m-%d %H:%M} UTC"
    return f"blocked: {text}. Meanwhile, {import_advice(source)}" if failure.outcome == "blocked" else text


def import_advice(source: Source) -> str:
    assert source.endpoint
    # The address of a user's own source can hold a key, so it is not shown.
    what = source.endpoint.save_by_hand or "its list"
    return f"save {what} by hand, and run `threatres import {source.name} FILE`"
