"""The bookmark of matching, and the entities that have changed since it was set."""

from datetime import datetime
from typing import NamedTuple

from threatres.model.entities import EVENT, VICTIM
from threatres.model.groups import INCIDENTS
from threatres.store.database import Database, array, column, columns_of, fetch_first, insert_row, value

_SINCE = "coalesce(%(since)s::timestamptz, '-infinity')"


class MatchingBookmark(NamedTuple):
    # A digest of what any match can depend on, such as the rules and the reference lists.
    basis: int
    # A digest that changes whenever anything else has.
    state: int
    # When an entity or a skip last changed.
    last_change: datetime | None
    # The small tables have no times of change, so they are kept as hashes and compared: one hash for each added
    # spelling, and for the other rows a hash of each key beside a hash of its row.
    added_spellings: bytes
    linking_rows: bytes


def read_bookmark(db: Database) -> MatchingBookmark | None:
    return fetch_first(db, MatchingBookmark, f"select {columns_of(MatchingBookmark)} from matching_bookmark")


def write_bookmark(db: Database, bookmark: MatchingBookmark) -> None:
    db.execute("delete from matching_bookmark")
    insert_row(db, "matching_bookmark", **bookmark._asdict())


def last_change(db: Database) -> datetime | None:
    """When a victim, an incident or a skip last changed. Other groups are resolved meanwhile, and do not count."""
    query = """select greatest((select max(changed_at) from entities where type = %(victim)s),
        (select max(changed_at) from entities where type = %(event)s),
        (select max(changed_at) from skips where scope = %(scope)s),
        (select max(retired_at) from retired_ids where type in (%(victim)s, %(event)s)))"""
    last: datetime | None = value(db, query, {"victim": VICTIM, "event": EVENT, "scope": INCIDENTS})
    return last


def changed_entities(db: Database, entity_type: str, since: datetime | None, most: int) -> list[str]:
    """The ids of those that were added, changed or retired."""
    query = f"""select id from entities where type = %(type)s and changed_at > {_SINCE}
        union all select id from retired_ids where type = %(type)s and retired_at > {_SINCE} limit %(most)s"""
    return column(db, query, {"type": entity_type, "since": since, "most": most})


def observations_in(db: Database, victims: list[str]) -> list[int]:
    return column(db, "select observation from members where entity_id = any(%s::uuid[])", [array(victims)])


def keys_of_skipped(db: Database, since: datetime | None, most: int) -> list[str]:
    """The id, observation and domain of the records that were set aside, or are now for another reason."""
    query = f"""select unnest(array_remove(
            array[id::text, observation::text, (select domain from normalized where seq = observation)], null))
        from (select * from skips where scope = %(scope)s and changed_at > {_SINCE} limit %(most)s) skipped"""
    return column(db, query, {"scope": INCIDENTS, "since": since, "most": most})
