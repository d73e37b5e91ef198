"""Keeps the `normalized` table up to date with the current observations."""

from collections.abc import Collection, Mapping

from threatres.collect.store import fetches
from threatres.features import FEATURES, import_all
from threatres.incidents.model.corpus_state import StoredReport
from threatres.incidents.store import bookmarks, bulk_loads, normalized
from threatres.model.access import OWNER
from threatres.model.markings import Tlp
from threatres.model.memory import gc_paused
from threatres.model.records import RECORD_FIELDS, Fields, Observation, Report
from threatres.model.sources import StoredSource
from threatres.model.wording import plural
from threatres.normalize.reports import normalize
from threatres.progress import say
from threatres.store.database import Database, analyze, estimated_rows, exclusive, is_bulk_write, snapshot
from threatres.store.write_queue import write_queue
from threatres.workspace import Workspace

_DECLARED = frozenset(RECORD_FIELDS)


def as_report(observation: Observation, sources: Mapping[str, StoredSource]) -> Report:
    """The observation's declared fields. Any others that its parser stated are ignored."""
    _, record_id, source, _, fields = observation
    return Report(record_id, source, sources[source].kind, **_declared(fields))


def _declared(fields: Fields) -> Fields:
    if _DECLARED.issuperset(fields):
        return fields
    return {name: value for name, value in fields.items() if name in _DECLARED}


def stored_reports(
    db: Database, sources: Mapping[str, StoredSource], seqs: Collection[int] | None = None
) -> list[StoredReport]:
    """These observations, or all current reports, as `normalized` has them.

    The table lacks old versions, and any record that has arrived since it was filled. Those are normalised here.
    """
    found: list[StoredReport] = []
    for observation, stored in normalized.read(db, seqs) if seqs is None or seqs else ():
        seq, record_id, source, _, fields = observation
        kind, record = sources[source].kind, stored or normalize(as_report(observation, sources))
        marked = "tlp" in fields and fields["tlp"] != Tlp.CLEAR
        found.append(
            StoredReport(record_id, source, kind, **_declared(fields), seq=seq, record=record, is_marked=marked)
        )
    return found


@gc_paused()
def normalize_observations(workspace: Workspace, again: bool = False) -> int:
    """Returns how many were normalised. With `again`, the rows that are there are replaced too."""
    with workspace.connect(OWNER) as db:
        _parse_waiting_payloads(workspace, db)
        with exclusive(db, "normalized"), snapshot(db):
            sources = fetches.stored_sources(db)
            if again:
                normalized.drop_all(db)
            changes = bookmarks.changes_since(db, "normalize") if normalized.has_current_rules(db) else None
            with bulk_loads.updating_bulk_loads(db, changes):
                normalized.drop_outdated(db, changes)
                new = 0
                with write_queue(db) as queue:
                    for batch in normalized.awaiting(queue, changes):
                        normalized.add(queue, ((found, normalize(as_report(found, sources))) for found in batch))
                        new += len(batch)
            if changes is None or any(changes):
                for index in import_all(feature.report_indexes for feature in FEATURES):
                    index.update_index(db, changes)
            bookmarks.set_bookmark(db, "normalize")
        if is_bulk_write(new, estimated_rows(db, "normalized")):
            analyze(db, "normalized")
        return new


def _parse_waiting_payloads(workspace: Workspace, db: Database) -> None:
    sources = workspace.registry.sources
    if waiting := [(name, payload) for name, payload in fetches.payloads_to_parse(db) if name in sources]:
        from threatres.collect.service.load import Loader

        say(f"Reading {plural(len(waiting), 'stored file')} again after an upgrade or an interrupted run.")
        for name, payload in waiting:
            Loader(workspace, db, sources[name], say).replay([payload])
            fetches.keep_parse(db, name, payload)
