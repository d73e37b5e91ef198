"""Whether a source is current, has only history, or is stale."""

from datetime import datetime, timedelta

from threatres.collect.model import CoverageState, SourceActivity, SourceCoverage
from threatres.collect.settings import HealthSettings
from threatres.model.groups import INCIDENTS
from threatres.sources.declaration import Source

# How long a file counts as up to date.
FILE_IS_CURRENT = timedelta(days=7)
_DAY = timedelta(days=1)


def coverage_of(
    source: Source, activity: SourceActivity, is_polled: bool, now: datetime, limits: HealthSettings
) -> SourceCoverage:
    """`is_polled` says whether its service is expected to keep it up to date."""
    newest, as_of = activity.newest_record, activity.as_of
    has_deadline = source.enabled and source.fresh_days and (source.fresh_days_is_set or not source.endpoint)
    reason = None
    if is_polled:
        reason = staleness(source, activity, now, limits)
    elif has_deadline and activity.last_success:
        reason = _lack_of_new_records(source, activity, now, limits)
    # A source can keep answering long after it stopped adding records.
    quiet_days = source.fresh_days or limits.max_quiet_days
    has_stopped = bool(newest and source.group == INCIDENTS and (now - newest) / _DAY > quiet_days)
    is_recent = is_polled or has_deadline or (as_of and now - as_of <= FILE_IS_CURRENT)
    state: CoverageState = "current" if is_recent and not has_stopped else "history"
    return SourceCoverage(
        state="stale" if reason else state if activity.has_records or is_polled else "none",
        first_record=activity.first_record,
        newest_record=newest,
        as_of=newest if has_stopped else as_of,
        reason=reason or "",
    )


def staleness(source: Source, activity: SourceActivity, now: datetime, limits: HealthSettings) -> str | None:
    """Why a source that should be up to date is not, or None if it is."""
    if source.endpoint:
        max_silence = timedelta(hours=limits.max_silence_hours + source.endpoint.refresh_hours)
        if not activity.as_of or now - activity.as_of > max_silence:
            since = f"since {activity.last_reply:%Y-%m-%d %H:%M} UTC" if activity.last_reply else "yet"
            return f"no good reply {since}"
    return _lack_of_new_records(source, activity, now, limits)


def _lack_of_new_records(source: Source, activity: SourceActivity, now: datetime, limits: HealthSettings) -> str | None:
    if source.fresh_days:
        # A list that stopped long ago still gives new records when first fetched, so check their own dates too.
        known = [moment for moment in (activity.last_new_record, activity.newest_record) if moment]
        if not known:
            return "no record yet"
        if (now - min(known)) / _DAY > source.fresh_days:
            return f"no new record since {min(known):%Y-%m-%d}; one is expected within {source.fresh_days:g} days"
    elif source.group == INCIDENTS and activity.last_new_record:
        quiet_days = (now - activity.last_new_record) / _DAY
        if quiet_days > limits.max_quiet_days:
            return f"no new record since {activity.last_new_record:%Y-%m-%d}"
    return None
