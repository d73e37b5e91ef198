"""The health of each source."""

from collections.abc import Sequence
from datetime import UTC, datetime

from threatres.collect.model import Arrival, HealthReport, SourceActivity, SourceHealth, SourceState
from threatres.collect.rules import periods
from threatres.collect.rules.health import content_problems, staleness
from threatres.collect.settings import CollectSettings, HealthSettings
from threatres.collect.store import fetches
from threatres.collect.store.health import quarantined_counts, recent_arrivals, source_activity
from threatres.model.markings import Tlp
from threatres.sources.declaration import Source
from threatres.store.clearance import current_reader, sources_with_hidden_records
from threatres.store.database import Database, snapshot
from threatres.workspace import Workspace


def status(workspace: Workspace, db: Database, only: str | None = None) -> HealthReport:
    """The health of every source that the connection's reader may see in full, or of the one named `only`."""
    with snapshot(db):
        # The declarations come from the settings, so the views do not filter them.
        reader, hidden = current_reader(db), sources_with_hidden_records(db)
        chosen = [
            source
            for source in workspace.registry.sources.values()
            if only in (None, source.name) and reader.cleared_for(source.tlp) and source.name not in hidden
        ]
        sources = source_health(workspace, db, chosen)
    return HealthReport(
        sources=sources,
        stale=[name for name, health in sources.items() if health.state == "stale"],
        # A declaration that cannot be read has no known marking, so only the highest clearance sees its fault.
        faults=workspace.registry.faults if reader.cleared_for(Tlp.RED) and not only else {},
    )


def source_health(workspace: Workspace, db: Database, sources: Sequence[Source]) -> dict[str, SourceHealth]:
    names = [source.name for source in sources]
    activities, arrivals = source_activity(db, names), recent_arrivals(db, names)
    quarantined = quarantined_counts(db, names)
    return {
        name: _health(workspace, db, source, activities[name], arrivals[name], quarantined.get(name, 0))
        for name, source in zip(names, sources, strict=True)
    }


def _health(
    workspace: Workspace,
    db: Database,
    source: Source,
    activity: SourceActivity,
    arrivals: Sequence[Arrival],
    quarantined: int,
) -> SourceHealth:
    limits, collection = workspace.settings.section(HealthSettings), workspace.settings.section(CollectSettings)
    is_live = source.enabled and not collection.offline and _has_addresses(workspace, source)
    expects_new_files = source.enabled and source.fresh_days and not source.endpoint and activity.last_success
    missing = _missing_periods(db, source, collection) if is_live and activity.last_request else []
    problems = content_problems(source, arrivals, limits)
    if (is_live or expects_new_files) and (why_stale := staleness(source, activity, datetime.now(UTC), limits)):
        problems["freshness"] = why_stale
    if missing:
        problems["periods"] = f"{len(missing)} periods are missing, from {missing[0]}"
    return SourceHealth(
        state=_state(source, activity, problems),
        mode="live" if is_live else "files",
        records=activity.records,
        last_attempt=activity.last_attempt,
        last_success=activity.last_success,
        last_new_record=activity.last_new_record,
        newest_record=activity.newest_record,
        polled=bool(activity.last_request),
        quarantined=quarantined,
        missing_periods=missing,
        problems=problems,
        note=source.note,
        title=source.title,
        kind=source.kind,
        group=source.group,
        licence=source.licence,
        credit=source.credit,
        reliability=source.reliability,
        tlp=source.tlp,
        redistributable=source.redistributable,
    )


def _has_addresses(workspace: Workspace, source: Source) -> bool:
    """A source that asks only for what the user lists has nothing to fetch while that list is empty."""
    endpoint = source.endpoint
    return bool(endpoint and (endpoint.latest or (endpoint.more and any(endpoint.more(workspace.settings)))))


def _missing_periods(db: Database, source: Source, collection: CollectSettings) -> list[str]:
    assert source.endpoint
    progress = fetches.progress(db, source)
    if source.endpoint.month or source.endpoint.history:
        return [
            request.period for request in periods.missing_requests(source.endpoint, collection.history_start, progress)
        ]
    # Only a file can fill a gap in a feed that offers no history.
    imported = progress.done.get(fetches.FILE)
    return [
        f"{before:%Y-%m-%d}/{after:%Y-%m-%d}" for before, after in progress.gaps if not imported or imported < after
    ]


def _state(source: Source, activity: SourceActivity, problems: dict[str, str]) -> SourceState:
    if "freshness" in problems:
        return "stale"
    if not source.enabled:
        return "off"
    if problems:
        return "degraded"
    return "ok" if activity.last_success else "empty"
