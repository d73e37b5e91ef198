"""Keeps the normalised reports in step with the current observations."""

from collections.abc import Mapping

from threatres.collect.service.load import Loader
from threatres.collect.store import fetches
from threatres.incidents.store import normalized
from threatres.model.memory import gc_paused
from threatres.model.records import Observation, Report
from threatres.normalize.reports import normalize
from threatres.progress import say
from threatres.store.database import Row, analyze, exclusive, snapshot
from threatres.workspace import Workspace

_DEFAULTS = [(field, Report._field_defaults.get(field, "")) for field in Report._fields[3:]]


def as_report(observation: Observation, sources: Mapping[str, Row]) -> Report:
    stated, source = observation.fields.get, observation.source
    fields = [stated(field, default) for field, default in _DEFAULTS]
    return Report._make([observation.record_id, source, sources[source]["kind"], *fields])


@gc_paused()
def normalize_observations(workspace: Workspace) -> dict[str, int]:
    with workspace.connect() as db:
        for name, payload in fetches.unparsed_payloads(db):
            if source := workspace.registry.sources.get(name):
                Loader(workspace, db, source, say).replay([payload])
        with exclusive(db, "normalized"), snapshot(db):
            sources = fetches.stored_sources(db)
            normalized.drop_outdated(db)
            new = normalized.awaiting(db)
            normalized.add(db, ((one, normalize(as_report(one, sources))) for one in new))
            total = normalized.count(db)
        if len(new) > total / 5:
            analyze(db, "normalized")
        return {"observations_total": total, "observations_normalized": len(new)}
