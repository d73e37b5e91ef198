"""Pages of the events that a filter selects."""

from datetime import date
from uuid import UUID

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.filters import ORDER, described, select_events
from threatres.incidents.store.text_search import mentioning
from threatres.store.cursors import decode_cursor, encode_cursor
from threatres.store.database import Database, Row, rows, snapshot, value

_AFTER = """relevance > %(after_relevance)s or relevance = %(after_relevance)s and (
    coalesce(date, '0001-01-01') < %(after_date)s
    or coalesce(date, '0001-01-01') = %(after_date)s and id > %(after_id)s::uuid)"""


def search_events(db: Database, wanted: EventFilter, limit: int, cursor: str | None = None) -> Row:
    """Best match first, then newest. `next_cursor` continues after the last row, whatever arrives meanwhile."""
    with snapshot(db):
        selection = select_events(db, wanted)
        parameters = selection.parameters | {"limit": limit + 1}
        if cursor:
            position = decode_cursor(cursor, int, date.fromisoformat, UUID)
            parameters |= zip(("after_relevance", "after_date", "after_id"), position, strict=True)
        matching = f"from ({selection.sql}) e"
        page = f"select * {matching} where {_AFTER if cursor else 'true'} order by {ORDER} limit %(limit)s"
        found = rows(db, f"{described(page)} order by {ORDER}", parameters)
        total = value(db, f"select count(*) {matching}", parameters) if cursor or len(found) > limit else len(found)
        mentions = mentioning(db, wanted, selection) if not cursor else []
    last = found[limit - 1] if len(found) > limit else None
    return {
        "total": total,
        "approximate": selection.approximate and bool(found),
        "next_cursor": last and encode_cursor(last["relevance"], last["date"] or date.min, last["id"]),
        "results": found[:limit],
        "mentions": mentions,
    }
