"""The newest incidents that concern any watched supplier."""

from dataclasses import dataclass

from threatres.incidents.fields import Event
from threatres.incidents.store.events import NEWEST_FIRST, with_fields
from threatres.store.database import Database, fetch_all

_NEWEST_SEARCHED = 2000
_COLUMNS = "e.*, w.watchlist, w.supplier, w.status, w.relation"
# Both give incidents with their matches. `offset 0` has each row looked up, where the planner would read them all.
_AMONG_NEWEST = f"""select {_COLUMNS}
    from (select * from events e order by {NEWEST_FIRST} limit {_NEWEST_SEARCHED}) e
    cross join lateral (select record_id from members where entity_id = e.id offset 0) m
    join (select unnest(records) as record_id, watchlist, supplier, status, relation
        from supplier_matches where is_for_reader(readers)) w using (record_id)"""
_AMONG_ALL = f"""select {_COLUMNS}
    from watchlist_events w, lateral (select * from events where id = w.event_id offset 0) e"""


@dataclass(kw_only=True)
class SupplierEvent(Event):
    watchlist: str
    supplier: str
    # `own`, or how else the incident concerns the supplier.
    relation: str


def latest_supplier_incidents(db: Database, limit: int) -> list[SupplierEvent]:
    """A long watchlist has too many incidents to look them all up, but then it has enough among the newest."""
    found = _latest(db, _AMONG_NEWEST, limit)
    return found if len(found) == limit else _latest(db, _AMONG_ALL, limit)


def _latest(db: Database, matched: str, limit: int) -> list[SupplierEvent]:
    # With the order and the limit in view, the planner would read all matches again for each incident.
    newest = f"""with e as materialized ({matched})
        select distinct on (e.date, e.id) * from e order by {NEWEST_FIRST}, e.status, e.supplier limit %s"""
    query = with_fields(newest, also=["e.watchlist", "e.supplier", "e.relation"])
    return fetch_all(db, SupplierEvent, f"{query} order by {NEWEST_FIRST}", [limit])
