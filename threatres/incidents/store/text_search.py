"""Finds events whose records contain the search text, although it names neither their victim nor their actor."""

import re
from typing import NamedTuple

from threatres.incidents.store.events import Selection
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import name_key
from threatres.store.database import Database, exclusive, value

_SHORTEST_WORD = 3
_ALL_EVENTS = Selection("select e.*, 0 as relevance from events e", {})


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


def events_mentioning(text: str, among: Selection = _ALL_EVENTS) -> Selection | None:
    """An event for each record that has the text as whole words. None when the text is too short to look for."""
    words = re.findall(r"[^\W_]+", text)
    if max(map(len, words), default=0) < _SHORTEST_WORD:
        return None
    records = " union all ".join(
        f"""select record_id, seq from {searched.table} where {searched.condition}
            and {searched.expression} ilike %(fragments)s and {searched.expression} ~* %(phrase)s"""
        for searched in _SEARCHED
    )
    records += " union all select record_id, seq from normalized where listed_keys @> array[%(listed_key)s]"
    # `offset 0` stops the planner from starting at the events, which it does when it misjudges how rare the text is.
    events = f"""select e.* from ({records} offset 0) o, lateral (
        select e.* from members m join ({among.sql}) e on e.id = m.entity_id
        where m.record_id = o.record_id and m.entity_type = 'event' and (m.observation = o.seq) is true offset 0) e"""
    patterns = {"fragments": f"%{'%'.join(words)}%", "phrase": r"\m" + r"\W+".join(words) + r"\M"}
    listed_key = registrable_domain(text) or name_key(text)
    return Selection(events, among.parameters | patterns | {"listed_key": listed_key})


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
