"""Which sources a screening can search, and which of them are current."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.rules.coverage import staleness
from threatres.collect.settings import HealthSettings
from threatres.collect.store.health import source_activity
from threatres.model.markings import Tlp, strictest
from threatres.screening.store import sources_with_data
from threatres.store.database import Database
from threatres.workspace import Workspace

# How old data may be when screening as of a past day, and for a source with no update schedule of its own.
_CURRENT_DAYS = 7


class Coverage(NamedTuple):
    # Source to the date of its data.
    current: dict[str, date]
    stale: dict[str, date]
    # The highest marking among those sources.
    marking: Tlp
    credits: list[str]


def coverage(workspace: Workspace, db: Database, as_of: date | None) -> Coverage:
    with_data, now = sources_with_data(db), datetime.now(UTC)
    declared, limits = workspace.registry.sources, workspace.settings.section(HealthSettings)
    activities = source_activity(db, [source.name for source in with_data])
    current, stale = dict[str, date](), dict[str, date]()
    for source in with_data:
        day, activity, declaration = source.day, activities[source.name], declared.get(source.name)
        # A live source that was only ever loaded from files has no health checks.
        is_monitored = declaration and (activity.last_reply if declaration.endpoint else declaration.fresh_days)
        why_stale = staleness(declaration, activity, now, limits) if declaration and is_monitored else None
        if why_stale:
            # A source can keep answering long after it stopped adding records, so use the date of its newest.
            day = min(day, (activity.newest_record or now).date())
        is_recent = ((as_of or now.date()) - day).days <= _CURRENT_DAYS
        is_current = not why_stale if is_monitored and not as_of else is_recent
        (current if is_current else stale)[source.name] = day
    return Coverage(
        current=current,
        stale=stale,
        marking=strictest([Tlp.CLEAR, *(source.tlp for source in with_data)]),
        credits=[f"{source.name}: {source.credit} ({source.licence})" for source in with_data],
    )
