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
    newest = """select * from (
            select distinct on (e.id) e.*, w.watchlist, w.supplier, w.relation
            from watchlist_events w join events e on e.id = w.event_id order by e.id, w.status, w.supplier
        ) e order by date desc nulls last, id limit %s"""
    query = with_fields(newest, also=["e.watchlist", "e.supplier", "e.relation"])
    return fetch_all(db, SupplierEvent, f"{query} order by e.date desc nulls last, e.id", [limit])
