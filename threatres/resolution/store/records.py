"""Looks up an id: the entity that took its place, its records, or the versions of a record."""

import re
from collections.abc import Collection

from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound, Refusal, among
from threatres.model.ids import parse_id
from threatres.model.records import Observation
from threatres.store.database import Database, column, columns_of, fetch_all, value

# Sorts `observations o` with the version that counts first, and then the newest.
_ID_DIGITS, _START_OF_ID = 32, re.compile(r"[0-9a-f]{8,31}")
CURRENT_FIRST = "order by exists (select from superseded x where x.seq = o.seq), o.seq desc"


def whole_id(db: Database, text: str) -> str:
    """The id that the text is, or is the first eight or more characters of."""
    start = text.strip().lower().replace("-", "")
    if not _START_OF_ID.fullmatch(start):
        return parse_id(text)
    query = """select id from entities where id between %(low)s and %(high)s
        union select id from retired_ids where id between %(low)s and %(high)s
        union select record_id from observations where record_id between %(low)s and %(high)s order by 1"""
    found = column(db, query, {"low": start.ljust(_ID_DIGITS, "0"), "high": start.ljust(_ID_DIGITS, "f")})
    if len(found) > 1:
        raise Refusal(f"{len(found)} ids begin with {text.strip()}; give more of it")
    if not found:
        raise NotFound(f"no id begins with {text.strip()}")
    return str(found[0])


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
