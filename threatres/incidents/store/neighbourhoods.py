"""Stores neighbourhoods, and finds them by their keys and spellings."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import orjson

from threatres.incidents.model.corpus_state import Neighbourhood
from threatres.normalize.key_index import Half
from threatres.store.database import Database, analyze, array, column, copy_rows, digest, is_bulk_write
from threatres.store.text_indexes import Block, begins_with, texts_in_blocks

_START, _END = "s.text", "reverse(s.text)"
_HAVING = "select id from neighbourhoods where keys @> array[wanted] and id <> all(%s::bigint[])"


class _NeighbourhoodRow(NamedTuple):
    id: int
    fingerprint: int
    observations: str
    keys: str


@contextmanager
def searching(db: Database) -> Iterator[None]:
    """Wrap the searches below in this, inside a transaction.

    The planner cannot tell how rare a key is, and would often read a whole table for each one.
    """
    _index_pending_keys(db)
    db.execute("set local enable_seqscan = off")
    try:
        yield
    finally:
        db.execute("set local enable_seqscan to default")


def having(db: Database, keys: Collection[int], most: int | None = None, stale: Collection[int] = ()) -> set[int]:
    """The neighbourhoods with any of these keys. With `most`, no more than that for each key, apart from `stale`."""
    query = f"select distinct n.id from unnest(%s::bigint[]) wanted, lateral ({_HAVING} limit %s) n"
    return {id for (id,) in db.execute(query, [array(keys), array(stale), most], prepare=False)} if keys else set()


def shared_by_more(db: Database, keys: Collection[int], most: int, stale: Collection[int]) -> list[int]:
    """Those of the keys that more than `most` neighbourhoods have, apart from `stale`."""
    query = f"select wanted from unnest(%s::bigint[]) wanted where exists ({_HAVING} offset %s)"
    return [key for (key,) in db.execute(query, [array(keys), array(stale), most], prepare=False)] if keys else []


def observations_in(db: Database, ids: Collection[int]) -> dict[int, list[int]]:
    query = "select id, observations from neighbourhoods where id = any(%s::bigint[])"
    return dict(db.execute(query, [array(ids)]).fetchall())


def spelled_from(db: Database, starts: Collection[str]) -> set[int]:
    """The neighbourhoods with a spelling that starts with one of these texts."""
    return _spelled(db, starts, begins_with(_START, "wanted"))


def spelled_to(db: Database, ends: Collection[str]) -> set[int]:
    """The neighbourhoods with a compared spelling that is longer than one of these texts, and ends with it."""
    condition = f"s.is_compared and {begins_with(_END, 'wanted')} and length(s.text) > length(wanted)"
    return _spelled(db, [end[::-1] for end in ends], condition)


def keys_with_halves(db: Database, halves: Collection[Half]) -> dict[Half, list[str]]:
    """The compared spellings that are filed under each half."""
    blocks: dict[Half, list[str]] = {}
    for is_start, indexed in ((True, _START), (False, _END)):
        chosen = [half for half in halves if half.is_start is is_start]
        wanted = [Block(half.text if is_start else half.text[::-1], half.key_lengths()) for half in chosen]
        found = texts_in_blocks(db, wanted, "(select text from spellings where is_compared) s", _START, indexed, _START)
        blocks |= zip(chosen, found, strict=True)
    return blocks


def write(db: Database, wanted: Iterable[Neighbourhood], within: Collection[int] | None) -> None:
    """Make these take the place of the neighbourhoods `within`, or of all, writing only the difference."""
    condition = "true" if within is None else "id = any(%(within)s::bigint[])"
    query = f"select id, fingerprint from neighbourhoods where {condition}"
    stored: dict[int, int] = dict(db.execute(query, {"within": array(within or ())}).fetchall())
    revised: list[_NeighbourhoodRow] = []
    spelling_rows: list[tuple[int, bool, str]] = []

    def new_rows() -> Iterator[_NeighbourhoodRow]:
        for observations, keys, spellings in wanted:
            own_id, members, key_text = observations[0], orjson.dumps(observations), orjson.dumps(keys)
            fingerprint, before = digest(members + key_text + orjson.dumps(spellings)), stored.get(own_id)
            if before == fingerprint:
                del stored[own_id]
                continue
            spelling_rows.extend((own_id, is_compared, text) for text, is_compared in spellings)
            row = _NeighbourhoodRow(own_id, fingerprint, _as_array(members), _as_array(key_text))
            if before is None:
                yield row
            else:
                revised.append(row)

    db.execute("set local gin_pending_list_limit = '64MB'; set local maintenance_work_mem = '256MB'")
    copy_rows(db, "neighbourhoods", _NeighbourhoodRow._fields, new_rows())
    # What is left in `stored` has changed or gone.
    db.execute("delete from neighbourhoods where id = any(%s::bigint[])", [array(stored)])
    db.execute("delete from spellings where neighbourhood = any(%s::bigint[])", [array(stored)])
    copy_rows(db, "neighbourhoods", _NeighbourhoodRow._fields, revised)
    _index_pending_keys(db)
    copy_rows(db, "spellings", ("neighbourhood", "is_compared", "text"), spelling_rows)
    if within is None and is_bulk_write(len(spelling_rows), len(stored)):
        analyze(db, "neighbourhoods", "spellings")


def _as_array(json_list: bytes) -> str:
    return "{" + json_list[1:-1].decode() + "}"


def _index_pending_keys(db: Database) -> None:
    """New keys wait in a list, which every search would read in full."""
    db.execute("select gin_clean_pending_list('neighbourhood_keys')")


def _spelled(db: Database, texts: Collection[str], condition: str) -> set[int]:
    query = f"select array(select neighbourhood from spellings s where {condition}) from unnest(%s::text[]) wanted"
    return set(chain.from_iterable(column(db, query, [list(texts)]))) if texts else set()
