"""Looks up an id: the entity that took its place, its records, or the versions of a record."""

from collections.abc import Collection

from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import among
from threatres.model.ids import parse_id
from threatres.model.records import Observation
from threatres.store.database import Database, column, columns_of, fetch_all, value

# Sorts `observations o` with the version that counts first, and then the newest.
CURRENT_FIRST = "order by exists (select from superseded x where x.seq = o.seq), o.seq desc"


def current_id(db: Database, text: str) -> str:
    """The id itself, or the one that it redirects to."""
    wanted = parse_id(text)
    return str(value(db, "select redirect from retired_ids where id = %s", [wanted]) or wanted)


def known_type(db: Database, text: str) -> str:
    """The type of entity that a user named. Raises a Refusal if no resolver has declared it."""
    return among("type", text, sorted({EVENT, VICTIM, *column(db, "select type from entity_types")}))


def versions_of(db: Database, record_id: str) -> list[Observation]:
    query = f"select {columns_of(Observation)} from observations o where record_id = %s {CURRENT_FIRST}"
    return fetch_all(db, Observation, query, [record_id])


def records_of(db: Database, ids: Collection[str]) -> dict[str, set[str]]:
    """For each id of an entity, its records, and for each id of a record, itself. An unknown id is left out."""
    query = """select id, array_agg(record_id::text) from entities join members on entity_id = id
            where id = any(%(ids)s::uuid[]) group by id
        union all select record_id, array[record_id::text] from current_observations
            where record_id = any(%(ids)s::uuid[])"""
    return {id: set(records) for id, records in db.execute(query, {"ids": list(ids)})}
