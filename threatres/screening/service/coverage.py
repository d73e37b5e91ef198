"""Which sources a screening can search, and which of them are current."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.rules.health import staleness
from threatres.collect.service.health import seen_of
from threatres.collect.settings import HealthSettings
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


def coverage(workspace: Workspace, db: Database, as_of: date | None, clearance: Tlp) -> Coverage:
    with_data, now = sources_with_data(db, clearance), datetime.now(UTC)
    declared, limits = workspace.registry.sources, workspace.settings.section(HealthSettings)
    sources = [declared[source.name] for source in with_data if source.name in declared]
    # Sources that have health checks. A live source that was only ever loaded from files is not among them.
    monitored = {
        source.name: (seen, staleness(source, seen, now, limits))
        for source, seen in zip(sources, seen_of(db, sources), strict=True)
        if (seen["last_reply"] if source.endpoint else source.fresh_days)
    }
    current, stale = dict[str, date](), dict[str, date]()
    for source in with_data:
        day = source.day
        seen, why_stale = monitored.get(source.name, (None, None))
        if seen and why_stale:
            # A source can keep answering long after it stopped adding records, so use the date of its newest.
            day = min(day, (seen["newest_record"] or now).date())
        is_current = not why_stale if seen and not as_of else ((as_of or now.date()) - day).days <= _CURRENT_DAYS
        (current if is_current else stale)[source.name] = day
    return Coverage(
        current=current,
        stale=stale,
        marking=strictest([Tlp.CLEAR, *(source.tlp for source in with_data)]),
        credits=[f"{source.name}: {source.credit} ({source.licence})" for source in with_data],
    )
