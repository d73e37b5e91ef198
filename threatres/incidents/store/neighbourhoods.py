"""Stores neighbourhoods, and finds them by their keys and spellings."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import orjson

from threatres.incidents.model.corpus_state import Neighbourhood
from threatres.model.batches import batches
from threatres.normalize.key_index import Half
from threatres.store.database import Database, analyze, array, column, digest, is_bulk_write
from threatres.store.syncing import StoredFingerprints
from threatres.store.text_indexes import Block, begins_with, texts_in_blocks
from threatres.store.write_queue import BATCH_ROWS, WriteQueue

# Larger than a batch of victims, so that the keys are being indexed while the later victims are still summarised.
_BATCH_SIZE = 2 * BATCH_ROWS
_START, _END = "s.text", "reverse(s.text)"
_HAVING = "select id from neighbourhoods where keys @> array[wanted] and id <> all(%s::bigint[])"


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


def write_in_steps(
    queue: WriteQueue, wanted: Iterable[Neighbourhood], within: Collection[int] | None
) -> Iterator[None]:
    """Make these take the place of the neighbourhoods `within`, or of all. It yields after each batch."""
    condition = "true" if within is None else "id = any(%(within)s::bigint[])"
    query = f"select id, fingerprint from neighbourhoods where {condition}"
    before: dict[int, int] = dict(queue.when_sent().execute(query, {"within": array(within or ())}).fetchall())
    rows_before, written = len(before), 0
    stored = StoredFingerprints(queue, before, {"neighbourhoods": "id", "spellings": "neighbourhood"}, "bigint")
    for batch in batches(wanted, _BATCH_SIZE):
        rows, spelling_rows = [], []
        for observations, keys, spellings in batch:
            own_id, members, key_text = observations[0], orjson.dumps(observations), orjson.dumps(keys)
            if stored.differs(own_id, fingerprint := digest(members + key_text + orjson.dumps(spellings))):
                rows.append((own_id, fingerprint, _as_array(members), _as_array(key_text)))
                spelling_rows += [(own_id, *spelling) for spelling in spellings]
        stored.delete_revised()
        queue.copy("neighbourhoods", ("id", "fingerprint", "observations", "keys"), rows)
        queue.copy("spellings", ("neighbourhood", "text", "is_compared"), spelling_rows)
        written += len(rows)
        yield
    stored.delete_rest()
    queue.call(_index_pending_keys)
    if within is None and is_bulk_write(written, rows_before):
        queue.call(lambda db: analyze(db, "neighbourhoods", "spellings"))


def _as_array(json_list: bytes) -> str:
    return "{" + json_list[1:-1].decode() + "}"


def _index_pending_keys(db: Database) -> None:
    """New keys wait in a list, which every search would read in full."""
    db.execute("select gin_clean_pending_list('neighbourhood_keys')")


def _spelled(db: Database, texts: Collection[str], condition: str) -> set[int]:
    query = f"select array(select neighbourhood from spellings s where {condition}) from unnest(%s::text[]) wanted"
    return set(chain.from_iterable(column(db, query, [list(texts)]))) if texts else set()
