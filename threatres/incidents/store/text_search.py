"""Events whose records mention a term, though it names neither their victim nor their actor."""

import re
from dataclasses import replace

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.filters import ORDER, Selection, described, select_events
from threatres.store.database import Database, Row, exclusive, rows, value

MOST_MENTIONS = 50
_SHORTEST_TERM = 3
# Table, text, and the rows worth reading. A title can name a vendor: "Halden School (Norvale Software)".
_TEXTS = (
    ("normalized", "name", "(remark_keys is not null or party_keys is not null)"),
    ("observations", "(fields ->> 'description')", "fields ->> 'description' is not null"),
)


def mentioning(db: Database, wanted: EventFilter, named: Selection) -> list[Row]:
    """Up to MOST_MENTIONS, by whole words, under the same filters. The texts themselves are not returned."""
    words = re.findall(r"[^\W_]+", wanted.text)
    if max(map(len, words), default=0) < _SHORTEST_TERM:
        return []
    others = select_events(db, replace(wanted, text=""))
    records = " union all ".join(
        f"select record_id, seq from {table} where {text} ilike %(fragments)s and {text} ~* %(phrase)s and {worth}"
        for table, text, worth in _TEXTS
    )
    # `offset 0` keeps the planner from starting at the events, which it does when it misjudges how rare the term is.
    found = f"""select distinct * from (
        select e.* from ({records} offset 0) o, lateral (
            select e.* from members m join ({others.sql}) e on e.id = m.entity_id
            where m.record_id = o.record_id and m.entity_type = 'event' and (m.observation = o.seq) is true offset 0
        ) e
        where e.victim_id <> all(%(victims)s::uuid[]) and (e.actor is null or e.actor <> all(%(named_actors)s::text[]))
        limit {MOST_MENTIONS * 6}
    ) e"""
    patterns = {"fragments": f"%{'%'.join(words)}%", "phrase": r"\m" + r"\W+".join(words) + r"\M"}
    query = f"{described(found)} order by {ORDER} limit {MOST_MENTIONS}"
    return rows(db, query, named.parameters | others.parameters | patterns)


def index_mentions(db: Database) -> None:
    """Built by the first server and not by a migration, so that a store that is only loaded never pays for them."""
    with exclusive(db, "mention indexes"):
        for table, text, worth in _TEXTS:
            # Not `concurrently`, which can deadlock with a load's ANALYZE. A load waits a moment, and readers do not.
            if not value(db, "select to_regclass(%s)", [f"{table}_mentions"]):
                db.execute(f"create index {table}_mentions on {table} using gin ({text} gin_trgm_ops) where {worth}")
