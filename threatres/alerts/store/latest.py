"""The matched records from which the newest incidents of all watched suppliers are chosen."""

from typing import NamedTuple

from threatres.incidents.store.events import NEWEST_FIRST
from threatres.model.groups import INCIDENTS
from threatres.screening.rules.ties import Relation
from threatres.store.database import Database, fetch_all

_NEWEST_SEARCHED = 2000
_MATCHED = """select unnest(records) as record_id, supplier, status, relation
    from supplier_matches where is_for_reader(readers)"""
# Both give incidents with their matches. `offset 0` has each row looked up, where the planner would read them all.
_AMONG_NEWEST = f"""select e.id, e.date, w.*
    from (select * from events e order by {NEWEST_FIRST} limit {_NEWEST_SEARCHED}) e
    cross join lateral (select record_id from members where entity_id = e.id offset 0) m
    join ({_MATCHED}) w using (record_id)"""
_EVENT_OF = "select entity_id from members where record_id = w.record_id and entity_type = 'event'"
_AMONG_ALL = f"""select e.id, e.date, w.*
    from ({_MATCHED}) w, lateral (select * from events where id = ({_EVENT_OF}) offset 0) e"""


class RecordMatch(NamedTuple):
    record_id: str
    supplier: str
    status: str
    relation: Relation


def in_newest_events(db: Database, limit: int) -> list[RecordMatch]:
    """One for each event. A long watchlist has too many to look them all up, but it has enough among the newest."""
    found = _latest(db, _AMONG_NEWEST, limit)
    return found if len(found) == limit else _latest(db, _AMONG_ALL, limit)


def outside_events(db: Database) -> list[RecordMatch]:
    """Those that wait for a resolve, and those whose event is hidden because of another record."""
    unresolved = f"""select record_id from normalized where seq > (
        select coalesce(max(last_observation), 0) from resolves where scope = '{INCIDENTS}' and held_because is null)"""
    query = f"""select * from (
            select * from ({_MATCHED}) w where some_record_is_hidden() or record_id in ({unresolved}) offset 0) w
        where not exists (select from events where id = ({_EVENT_OF}))
            and not exists (select from skips where id = w.record_id)"""
    return fetch_all(db, RecordMatch, query)


def _latest(db: Database, matched: str, limit: int) -> list[RecordMatch]:
    # With the order and the limit in view, the planner would read all matches again for each incident.
    query = f"""with e as materialized ({matched})
        select distinct on (e.date, e.id) record_id, supplier, status, relation from e
        order by {NEWEST_FIRST}, e.status, e.supplier limit %s"""
    return fetch_all(db, RecordMatch, query, [limit])
