"""Keeps the `normalized` table up to date with the current observations."""

from collections.abc import Mapping

from threatres.collect.service.load import Loader
from threatres.collect.store import fetches
from threatres.incidents.store import normalized
from threatres.model.access import OWNER
from threatres.model.memory import gc_paused
from threatres.model.records import Observation, Report
from threatres.model.sources import StoredSource
from threatres.normalize.reports import normalize
from threatres.progress import say
from threatres.store.database import analyze, exclusive, is_bulk_write, snapshot
from threatres.workspace import Workspace

_DEFAULTS = [Report._field_defaults.get(name) for name in Report._fields]


def as_report(observation: Observation, sources: Mapping[str, StoredSource]) -> Report:
    """The observation's declared fields. Any others that its parser stated are ignored."""
    source = observation.source
    values = {**observation.fields, "id": observation.record_id, "source": source, "kind": sources[source].kind}
    return Report._make(map(values.get, Report._fields, _DEFAULTS))


@gc_paused()
def normalize_observations(workspace: Workspace) -> dict[str, int]:
    with workspace.connect(OWNER) as db:
        for name, payload in fetches.payloads_to_parse(db):
            if source := workspace.registry.sources.get(name):
                Loader(workspace, db, source, say).replay([payload])
                fetches.keep_parse(db, name, payload)
        with exclusive(db, "normalized"), snapshot(db):
            sources = fetches.stored_sources(db)
            normalized.drop_outdated(db)
            new = normalized.awaiting(db)
            normalized.add(db, ((observation, normalize(as_report(observation, sources))) for observation in new))
            total = normalized.count(db)
        if is_bulk_write(len(new), total):
            analyze(db, "normalized")
        return {"observations_total": total, "observations_normalized": len(new)}
