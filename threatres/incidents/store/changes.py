"""The feed of entities that changed or were retired."""

from datetime import datetime
from uuid import UUID

from threatres.model.access import User
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader
from threatres.store.cursors import decode_cursor, encode_cursor
from threatres.store.database import Database, Row, rows, snapshot

_LAST_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff"


def changes(db: Database, user: User, entity_type: str, since: datetime | None, limit: int, cursor: str | None) -> Row:
    """Oldest first, and for one type at a time.

    A change is stamped when its resolve starts, and seen when it commits. Resolves of one type run in turn, so the
    last stamp seen is safe to ask from again, where the reader's own clock is not.
    """
    after, after_id = decode_cursor(cursor, datetime.fromisoformat, UUID) if cursor else (since, _LAST_ID)
    position = "(coalesce(%(after)s::timestamptz, '-infinity'), %(after_id)s::uuid)"
    with snapshot(db):
        found = rows(
            db,
            f"""(select id, type, title, changed_at, false as retired, null::uuid as redirect from entities e
                where type = %(type)s and (changed_at, id) > {position} and {VISIBLE_ENTITY}
                order by changed_at, id limit %(limit)s)
            union all
            select id, type, null, retired_at, true,
                (select id from entities e where e.id = r.redirect and {VISIBLE_ENTITY})
            from retired_ids r where type = %(type)s and (retired_at, id) > {position}
                and exists (select from observations o where o.record_id = r.anchor and {VISIBLE_OBSERVATION})
            order by changed_at, id limit %(limit)s""",
            reader(db, user) | {"type": entity_type, "after": after, "after_id": str(after_id), "limit": limit + 1},
        )
    page = found[:limit]
    more = len(found) > limit
    return {
        "results": page,
        "next_cursor": encode_cursor(page[-1]["changed_at"].isoformat(), page[-1]["id"]) if more else None,
        "next_changed_since": None if more else page[-1]["changed_at"] if page else after,
    }
