"""Pages of the events that a filter selects."""

from datetime import date
from uuid import UUID

from threatres.incidents.model.filters import EventFilter, Sort
from threatres.incidents.model.results import SearchHit, SearchResults
from threatres.incidents.store.caveats import count_selection
from threatres.incidents.store.events import SEARCH_ORDER, Selection, with_fields
from threatres.incidents.store.filters import select_events
from threatres.incidents.store.stats import unresolved_caveats, unresolved_records
from threatres.incidents.store.text_search import events_mentioning
from threatres.store.cursors import cursor_after, decode_cursor, encode_cursor, offset_of
from threatres.store.database import Database, fetch_all, snapshot

MOST_TEXT_MATCHES = 50
# Several matching records can belong to one event, so more are read than are listed.
_MOST_RECORDS = 6 * MOST_TEXT_MATCHES
_AFTER_CURSOR = """relevance > %(after_relevance)s or relevance = %(after_relevance)s and (
    coalesce(date, '0001-01-01') < %(after_date)s
    or coalesce(date, '0001-01-01') = %(after_date)s and id > %(after_id)s::uuid)"""


def search_events(
    db: Database, wanted: EventFilter, limit: int, cursor: str | None = None, skip: int = 0
) -> SearchResults:
    """In the default order, `next_cursor` continues after the last row even if new events arrive.

    Numbered pages give the number of rows to `skip` in place of a cursor.
    """
    by_last_row = wanted.sort is Sort.RELEVANCE
    offset = offset_of(cursor) if cursor and not by_last_row else skip
    with snapshot(db):
        selection = select_events(db, wanted)
        hits = _page(db, _after(cursor, selection) if cursor and by_last_row else selection, limit + 1, offset)
        is_first = not (cursor or skip)
        others = _text_matches(db, wanted, selection) if is_first and not selection.approximate else []
        counts, waiting = count_selection(db, selection), unresolved_caveats(unresolved_records(db))
    for hit in hits:
        hit.family_tie = selection.family_ties.get(hit.victim_id)
    next_cursor = cursor_after(offset, limit, hits)
    if next_cursor and by_last_row:
        last = hits[limit - 1]
        next_cursor = encode_cursor(last.relevance, last.date or date.min, last.id)
    return SearchResults(
        total=counts.total,
        approximate=selection.approximate and bool(hits),
        next_cursor=next_cursor,
        results=hits[:limit],
        text_matches=others,
        caveats=[*waiting, *counts.caveats],
        unjudged=[*waiting, *counts.unjudged_caveats],
    )


def first_events(db: Database, wanted: EventFilter, limit: int) -> list[SearchHit]:
    """The first results of a search, without the work of its total and caveats."""
    return _page(db, select_events(db, wanted), limit, offset=0)


def _after(cursor: str, selection: Selection) -> Selection:
    relevance, day, event_id = decode_cursor(cursor, int, date.fromisoformat, UUID)
    return selection._replace(
        sql=f"select * from ({selection.sql}) e where {_AFTER_CURSOR}",
        parameters=selection.parameters | {"after_relevance": relevance, "after_date": day, "after_id": event_id},
    )


def _page(db: Database, selection: Selection, limit: int, offset: int) -> list[SearchHit]:
    page = f"select * from ({selection.sql}) e order by {selection.order} limit %(limit)s offset %(offset)s"
    query = f"{with_fields(page, also=['e.relevance'])} order by {selection.order}"
    return fetch_all(db, SearchHit, query, selection.parameters | {"limit": limit, "offset": offset})


def _text_matches(db: Database, wanted: EventFilter, named: Selection) -> list[SearchHit]:
    """Events that pass the same filters, are not among the `named` ones, and have the text as whole words."""
    if not (
        mentioning := events_mentioning(wanted.text, select_events(db, EventFilter("", wanted.sort, **wanted.values)))
    ):
        return []
    events = f"""select distinct * from (select * from ({mentioning.sql}) e
        where victim_id <> all(%(victims)s::uuid[]) and id <> all(%(other_events)s::uuid[])
            and (actor is null or actor <> all(%(named_actors)s::text[]))
        limit {_MOST_RECORDS}) e"""
    query = f"{with_fields(events, also=['e.relevance'])} order by {SEARCH_ORDER} limit {MOST_TEXT_MATCHES}"
    return fetch_all(db, SearchHit, query, named.parameters | mentioning.parameters)
