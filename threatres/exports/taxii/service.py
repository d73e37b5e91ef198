"""Brings the served objects up to date. They are those of a default STIX export by a reader of the same clearance."""

import orjson

from threatres.exports.service import stix_objects
from threatres.exports.taxii import store
from threatres.exports.taxii.model import ObjectFilter, ServedObject
from threatres.incidents.model.filters import EventFilter
from threatres.model.markings import Tlp
from threatres.store.clearance import current_reader
from threatres.store.database import Database, exclusive
from threatres.workspace import Workspace


def served_objects(workspace: Workspace, db: Database, wanted: ObjectFilter) -> list[ServedObject]:
    clearance = current_reader(db).clearance
    if store.last_refresh(db, clearance) != store.current_state(db):
        # An export keeps cursors open until its connection closes, so it gets one of its own.
        with workspace.connect() as own, exclusive(own, f"taxii {clearance}"):
            _refresh(own, clearance)
    return store.served_objects(db, clearance, wanted)


def _refresh(db: Database, clearance: Tlp) -> None:
    last, state = store.last_refresh(db, clearance), store.current_state(db)
    if last == state:
        return
    since = last.last_change if last and last.terms == state.terms else None
    objects = (
        (stix_object["id"], stix_object.get("modified") or stix_object["created"], orjson.dumps(stix_object).decode())
        for stix_object in stix_objects(db, EventFilter(changed_since=since))
        # The note of credits and caveats describes a whole export.
        if not (since and stix_object["type"] == "note")
    )
    store.refresh(db, clearance, objects, state, is_whole=not since)
