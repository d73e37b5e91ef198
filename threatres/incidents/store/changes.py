"""The feed of entities that changed or were retired."""

from datetime import datetime
from uuid import UUID

from threatres.incidents.model.results import Changes, EntityChange
from threatres.resolution.store.records import known_type
from threatres.store.cursors import decode_cursor, encode_cursor
from threatres.store.database import Database, fetch_all, snapshot

_LAST_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff"


def changes(db: Database, entity_type: str, since: datetime | None, limit: int, cursor: str | None) -> Changes:
    """Oldest first, and for one type at a time.

    A change gets its time before its resolve commits, so a reader who resumed from its own clock could miss it.
    Resolves of one type run one after another, so resuming from the last time that was returned is safe.
    """
    after, after_id = decode_cursor(cursor, datetime.fromisoformat, UUID) if cursor else (since, _LAST_ID)
    position = "(coalesce(%(after)s::timestamptz, '-infinity'), %(after_id)s::uuid)"
    with snapshot(db):
        found = fetch_all(
            db,
            EntityChange,
            f"""(select id, type, title, changed_at, false as retired, null::uuid as redirect from entities e
                where type = %(type)s and (changed_at, id) > {position}
                order by changed_at, id limit %(limit)s)
            union all
            select id, type, null, retired_at, true,
                (select id from entities e where e.id = r.redirect)
            from retired_ids r where type = %(type)s and (retired_at, id) > {position}
                and exists (select from observations o where o.record_id = r.anchor)
            order by changed_at, id limit %(limit)s""",
            {"type": known_type(db, entity_type), "after": after, "after_id": str(after_id), "limit": limit + 1},
        )
    page = found[:limit]
    if len(found) > limit:
        return Changes(page, encode_cursor(page[-1].changed_at.isoformat(), page[-1].id), next_changed_since=None)
    return Changes(page, next_cursor=None, next_changed_since=page[-1].changed_at if page else after)
