"""The newest incidents that concern any watched supplier."""

from dataclasses import dataclass

from threatres.incidents.fields import Event
from threatres.incidents.store.events import with_fields
from threatres.store.database import Database, fetch_all


@dataclass(kw_only=True)
class SupplierEvent(Event):
    watchlist: str
    supplier: str
    # `own`, or how else the incident concerns the supplier.
    relation: str


def latest_supplier_incidents(db: Database, limit: int) -> list[SupplierEvent]:
    # `offset 0` has each incident looked up by its id. The planner would read them all.
    newest = """select distinct on (e.date, e.id) e.*, w.watchlist, w.supplier, w.relation
        from watchlist_events w, lateral (select * from events where id = w.event_id offset 0) e
        order by e.date desc nulls last, e.id, w.status, w.supplier limit %s"""
    query = with_fields(newest, also=["e.watchlist", "e.supplier", "e.relation"])
    return fetch_all(db, SupplierEvent, f"{query} order by e.date desc nulls last, e.id", [limit])
