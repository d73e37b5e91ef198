"""What a screening rests on: which sources hold data, and which of them are current."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.rules.health import staleness
from threatres.collect.service.health import seen_of
from threatres.collect.settings import HealthSettings
from threatres.model.markings import Tlp, strictest
from threatres.screening import store as screening
from threatres.store.database import Database
from threatres.workspace import Workspace

# For a day in the past, and for sources that have no rhythm of their own.
_CURRENT_DAYS = 7


class Coverage(NamedTuple):
    # Source to the date of its data.
    current: dict[str, date]
    stale: dict[str, date]
    # The highest among those sources.
    marking: Tlp
    credits: list[str]


def coverage(workspace: Workspace, db: Database, as_of: date | None, clearance: Tlp) -> Coverage:
    held, now = screening.data_dates(db, clearance), datetime.now(UTC)
    declared, limits = workspace.registry.sources, workspace.settings.section(HealthSettings)
    sources = [declared[one["name"]] for one in held if one["name"] in declared]
    # A source that could be polled, and has only had files, is judged as any other that takes files.
    followed = {
        source.name: (seen, staleness(source, seen, now, limits))
        for source, seen in zip(sources, seen_of(db, sources), strict=True)
        if (seen["last_reply"] if source.endpoint else source.fresh_days)
    }
    found = Coverage({}, {}, strictest([Tlp.CLEAR, *(Tlp(one["tlp"]) for one in held)]), [])
    for one in held:
        name, day = one["name"], one["day"]
        seen, why_stale = followed.get(name, (None, ""))
        if seen and why_stale:
            # A list that still answers may have frozen long ago.
            day = min(day, (seen["newest_record"] or now).date())
        is_current = not why_stale if seen and not as_of else ((as_of or now.date()) - day).days <= _CURRENT_DAYS
        (found.current if is_current else found.stale)[name] = day
        found.credits.append(f"{name}: {one['credit']} ({one['licence']})")
    return found
