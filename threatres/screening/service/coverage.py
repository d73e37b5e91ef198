"""Which sources a screening can search, and which of them are current."""

from datetime import UTC, date, datetime

from threatres.collect.rules.coverage import FILE_IS_CURRENT
from threatres.collect.service.health import source_coverage
from threatres.model.markings import Tlp, strictest
from threatres.screening.rules.coverage import Coverage, SearchedSource
from threatres.screening.store.records import sources_with_data
from threatres.store.clearance import sources_with_hidden_records, unrestricted
from threatres.store.database import Database
from threatres.workspace import Workspace


def coverage(workspace: Workspace, db: Database, as_of: date | None) -> Coverage:
    """A source is current if `threatres status` says so or, as of a given day, if its data reaches that week."""
    with_data, declared = sources_with_data(db), workspace.registry.sources
    searchable = [declared[source.name] for source in with_data if source.name in declared]
    # The health of a source with a hidden record is hidden, but a `clear` depends on whether that source is current.
    with unrestricted(db):
        states = source_coverage(workspace, db, searchable)
    searched, partly_hidden = [], sources_with_hidden_records(db)
    for source in with_data:
        state = states.get(source.name)
        day = min(source.day, state.as_of.date()) if state and state.as_of else source.day
        is_recent = (as_of or datetime.now(UTC).date()) - day <= FILE_IS_CURRENT
        is_current = state.state == "current" if state and not as_of else is_recent
        if source.name in partly_hidden:
            # Its hidden records may be all that keeps it current.
            is_current = is_current and is_recent
        searched.append(SearchedSource(source.name, source.kind, source.records, day, is_current))
    return Coverage(
        sources=searched,
        marking=strictest([Tlp.CLEAR, *(source.tlp for source in with_data)]),
        credits=[f"{source.name}: {source.credit} ({source.licence})" for source in with_data],
    )
