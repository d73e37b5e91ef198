"""Finds events whose records contain the search text, although it names neither their victim nor their actor."""

import re
from typing import NamedTuple

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.model.results import SearchHit
from threatres.incidents.store.events import SEARCH_ORDER, Selection, with_fields
from threatres.incidents.store.filters import select_events
from threatres.store.database import Database, exclusive, fetch_all, value

MOST_TEXT_MATCHES = 50
# Several matching records can belong to one event, so more are read than are listed.
_MOST_RECORDS = 6 * MOST_TEXT_MATCHES
_SHORTEST_WORD = 3


class _SearchedText(NamedTuple):
    table: str
    expression: str
    # Which rows are searched.
    condition: str
    index_name: str


_SEARCHED = (
    # A title can name a vendor in an aside: "Halden School (Norvale Software)".
    _SearchedText("normalized", "name", "(remark_keys is not null or party_keys is not null)", "normalized_mentions"),
    _SearchedText(
        "observations", "(fields ->> 'description')", "fields ->> 'description' is not null", "observations_mentions"
    ),
)


def text_matches(db: Database, wanted: EventFilter, named: Selection) -> list[SearchHit]:
    """Events that pass the same filters, are not among the `named` ones, and have the text as whole words."""
    words = re.findall(r"[^\W_]+", wanted.text)
    if max(map(len, words), default=0) < _SHORTEST_WORD:
        return []
    filtered = select_events(db, EventFilter("", wanted.sort, **wanted.values))
    records = " union all ".join(
        f"""select record_id, seq from {text.table}
        where {text.expression} ilike %(fragments)s and {text.expression} ~* %(phrase)s and {text.condition}"""
        for text in _SEARCHED
    )
    # `offset 0` stops the planner from starting at the events, which it does when it misjudges how rare the text is.
    events = f"""select distinct * from (
        select e.* from ({records} offset 0) o, lateral (
            select e.* from members m join ({filtered.sql}) e on e.id = m.entity_id
            where m.record_id = o.record_id and m.entity_type = 'event' and (m.observation = o.seq) is true offset 0
        ) e
        where e.victim_id <> all(%(victims)s::uuid[]) and (e.actor is null or e.actor <> all(%(named_actors)s::text[]))
        limit {_MOST_RECORDS}
    ) e"""
    patterns = {"fragments": f"%{'%'.join(words)}%", "phrase": r"\m" + r"\W+".join(words) + r"\M"}
    query = f"{with_fields(events, also=['e.relevance'])} order by {SEARCH_ORDER} limit {MOST_TEXT_MATCHES}"
    return fetch_all(db, SearchHit, query, named.parameters | filtered.parameters | patterns)


def create_text_indexes(db: Database) -> None:
    """The web server builds these when it first starts, so that a store with no dashboard never pays for them."""
    with exclusive(db, "text indexes"):
        for text in _SEARCHED:
            # `concurrently` could deadlock with a load's ANALYZE. Without it a load waits briefly, and readers do not.
            if not value(db, "select to_regclass(%s)", [text.index_name]):
                db.execute(
                    f"""create index {text.index_name} on {text.table}
                    using gin ({text.expression} gin_trgm_ops) where {text.condition}"""
                )
