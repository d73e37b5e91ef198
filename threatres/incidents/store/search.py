"""Pages of the events that a filter selects."""

from datetime import date
from uuid import UUID

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.model.results import SearchHit, SearchResults
from threatres.incidents.store.events import with_fields
from threatres.incidents.store.filters import SEARCH_ORDER, select_events
from threatres.incidents.store.text_search import text_matches
from threatres.store.cursors import decode_cursor, encode_cursor
from threatres.store.database import Database, fetch_all, snapshot, value

_AFTER_CURSOR = """relevance > %(after_relevance)s or relevance = %(after_relevance)s and (
    coalesce(date, '0001-01-01') < %(after_date)s
    or coalesce(date, '0001-01-01') = %(after_date)s and id > %(after_id)s::uuid)"""


def search_events(db: Database, wanted: EventFilter, limit: int, cursor: str | None = None) -> SearchResults:
    """Best match first, then newest. `next_cursor` continues after the last row, even if new events arrive."""
    with snapshot(db):
        selection = select_events(db, wanted)
        parameters = selection.parameters | {"limit": limit + 1}
        if cursor:
            relevance, day, event_id = decode_cursor(cursor, int, date.fromisoformat, UUID)
            parameters |= {"after_relevance": relevance, "after_date": day, "after_id": event_id}
        matching = f"from ({selection.sql}) e"
        page = (
            f"select * {matching} where {_AFTER_CURSOR if cursor else 'true'} order by {SEARCH_ORDER} limit %(limit)s"
        )
        query = f"{with_fields(page, also=['e.relevance'])} order by {SEARCH_ORDER}"
        hits = fetch_all(db, SearchHit, query, parameters)
        total = value(db, f"select count(*) {matching}", parameters) if cursor or len(hits) > limit else len(hits)
        others = [] if cursor else text_matches(db, wanted, selection)
    last = hits[limit - 1] if len(hits) > limit else None
    return SearchResults(
        total=total,
        approximate=selection.approximate and bool(hits),
        next_cursor=encode_cursor(last.relevance, last.date or date.min, last.id) if last else None,
        results=hits[:limit],
        text_matches=others,
    )
