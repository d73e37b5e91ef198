"""The health of each source."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from threatres.collect.model import (
    HealthReport,
    PeriodOutcome,
    SourceActivity,
    SourceCoverage,
    SourceHealth,
    SourceState,
)
from threatres.collect.rules import back_off
from threatres.collect.rules.completeness import incompleteness, missing_periods
from threatres.collect.rules.coverage import FILE_IS_CURRENT, coverage_of
from threatres.collect.rules.health import content_problems, refused_files
from threatres.collect.rules.periods import FILE
from threatres.collect.settings import CollectSettings, HealthSettings
from threatres.collect.store import fetches
from threatres.collect.store.health import (
    blocked_sources,
    quarantined_counts,
    recent_arrivals,
    recent_imports,
    record_counts,
    source_activity,
)
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.sources.declaration import Source
from threatres.store.clearance import current_reader, sources_with_hidden_records
from threatres.store.database import Database, snapshot
from threatres.workspace import Workspace

# A refused file stays a problem for this long, or until the next import.
_REFUSAL_SHOWN_FOR = timedelta(days=7)


class _Collection(NamedTuple):
    """What the requests to a live source have brought."""

    missing: list[str]
    problems: dict[str, str]
    retry_at: datetime | None = None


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
        stale=[name for name, health in sources.items() if health.coverage.state == "stale"],
        # A declaration that cannot be read has no known marking, so only the highest clearance sees its fault.
        faults=workspace.registry.faults if reader.cleared_for(Tlp.RED) and not only else {},
    )


def source_health(workspace: Workspace, db: Database, sources: Sequence[Source]) -> dict[str, SourceHealth]:
    names, limits = [source.name for source in sources], workspace.settings.section(HealthSettings)
    activities, arrivals = source_activity(db, names), recent_arrivals(db, names)
    imports = recent_imports(db, names, datetime.now(UTC) - _REFUSAL_SHOWN_FOR)
    coverages, quarantined = _coverages(workspace, db, sources, activities), quarantined_counts(db, names)
    records, found = record_counts(db, names), {}
    for name, source in zip(names, sources, strict=True):
        activity, coverage, is_live = activities[name], coverages[name], is_collected(workspace, source)
        is_polled = is_live and activity.last_request
        collection = _collection(workspace, db, source, records[name]) if is_polled else _Collection([], {})
        problems = content_problems(source, arrivals[name], limits) | collection.problems
        others = {"freshness": coverage.reason, "import": refused_files(imports[name])}
        problems |= {aspect: problem for aspect, problem in others.items() if problem}
        found[name] = SourceHealth(
            state=_state(source, activity, coverage, problems),
            mode="live" if is_live else "files",
            records=records[name],
            last_attempt=activity.last_attempt,
            last_success=activity.last_success,
            last_new_record=activity.last_new_record,
            newest_record=activity.newest_record,
            coverage=coverage,
            retry_at=collection.retry_at,
            polled=bool(activity.last_request),
            quarantined=quarantined.get(name, 0),
            missing_periods=collection.missing,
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
    return found


def source_coverage(workspace: Workspace, db: Database, sources: Sequence[Source]) -> dict[str, SourceCoverage]:
    """The first and newest record of each source, and whether it is current. It is cheaper than the whole health."""
    return _coverages(workspace, db, sources, source_activity(db, [source.name for source in sources]))


def period_outcomes(db: Database, source: str) -> dict[str, PeriodOutcome]:
    """How the last request for each period ended, from the fetch log. One that arrived is `ok`, with its counts."""
    return {
        period: back_off.failure_outcome(log)
        if log.failures
        else PeriodOutcome(period, "ok", records=log.records, quarantined=log.quarantined)
        for period, log in fetches.period_logs(db, source).items()
        if period != FILE
    }


def is_collected(workspace: Workspace, source: Source) -> bool:
    """Whether a run requests anything of it. One that asks only for what the user lists can have an empty list."""
    endpoint = source.endpoint
    if not endpoint or not source.enabled or workspace.settings.section(CollectSettings).offline:
        return False
    has_listed = endpoint.more and any(endpoint.more(workspace.settings))
    return bool(endpoint.latest or endpoint.month or endpoint.year or endpoint.index or has_listed)


def _coverages(
    workspace: Workspace, db: Database, sources: Sequence[Source], activities: Mapping[str, SourceActivity]
) -> dict[str, SourceCoverage]:
    now, limits = datetime.now(UTC), workspace.settings.section(HealthSettings)
    blocked = blocked_sources(db, list(activities))

    def is_polled(source: Source) -> bool:
        activity = activities[source.name]
        # A blocked source is judged like one that takes files if it never answered, or a file has stood in since.
        if source.name in blocked:
            last_reply, as_of = activity.last_reply, activity.as_of
            if not last_reply or (as_of and last_reply < as_of and now - as_of <= FILE_IS_CURRENT):
                return False
        return bool(activity.last_request) and is_collected(workspace, source)

    return {
        source.name: coverage_of(source, activities[source.name], is_polled(source), now, limits) for source in sources
    }


def _collection(workspace: Workspace, db: Database, source: Source, records: int) -> _Collection:
    progress = fetches.progress(db, source)
    missing = missing_periods(source, workspace.settings.section(CollectSettings).history_start, progress)
    if block := back_off.standing_block(progress.periods):
        return _Collection(missing, {"blocked": back_off.warning_text(source, block)}, block.retry_at)
    problem = incompleteness(source, missing, records, progress)
    return _Collection(missing, {"periods": problem} if problem else {})


def _state(
    source: Source, activity: SourceActivity, coverage: SourceCoverage, problems: Mapping[str, str]
) -> SourceState:
    if "blocked" in problems:
        return "blocked"
    if coverage.state == "stale":
        return "stale"
    if not source.enabled:
        return "off"
    if problems:
        return "degraded"
    if not activity.last_success:
        return "empty"
    return "history" if coverage.state == "history" and source.group == INCIDENTS else "ok"
