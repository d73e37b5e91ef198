"""The review queue, and the history of what was decided."""

from dataclasses import dataclass

from threatres.collect.store.versions import storable
from threatres.model.entities import JUDGED_DIFFERENT
from threatres.resolution.store.records import known_type
from threatres.review.model import PastDecisionDetails, QuestionDetails, QuestionSideDetails
from threatres.store.database import Database, columns_of, fetch_all, fetch_one, value

_WATCHED_ENTITIES = "select victim_id from watchlist_matches union select event_id from watchlist_events"
# The links that still need an answer. A decision on identity answers every link between the two entities. Any other
# decision, such as one on authorship, answers only the link between the two records that it names.
OPEN_LINKS = f"""with decided as materialized (
        select entity_type, least(left_entity, right_entity) as low, greatest(left_entity, right_entity) as high
        from decided_entities where verdict in ('same', 'different')
    ), junk as materialized (
        select left_record from decisions_in_force where verdict = 'junk'
    )
    select l.*, d.note as dispute from links l left join disputes d on d.item = l.id
    where l.type in ('declined', 'disputed') and not starts_with(l.reason, '{JUDGED_DIFFERENT}')
        and not exists (select from decided x
            where (x.low, x.high) = (least(l.from_id, l.to_id), greatest(l.from_id, l.to_id)))
        and not exists (select from decided x where x.entity_type = l.entity_type
            and (x.low, x.high) = (least(l.from_record, l.to_record), greatest(l.from_record, l.to_record)))
        and not exists (select from junk where left_record = l.from_record)
        and not exists (select from junk where left_record = l.to_record)"""

_NAME_OF = "(select fields ->> 'name' from observations where record_id = d.{} order by seq desc limit 1)"
# A reader sees all of an action's decisions or none, so the subqueries can use the whole table, which is faster.
_HISTORY = f"""from (
        select d.id as position, d.action as id, d.entity_type, d.verdict, {_NAME_OF.format("left_record")} as left,
            coalesce({_NAME_OF.format("right_record")}, d.value) as right, d.left_record, d.right_record,
            d.tier, d.author, d.reason, d.decided_at,
            exists (select from threatres.decisions where undoes = d.id) as undone
        from decisions d
        where d.id in (select min(id) from threatres.decisions group by action)
            and d.action = coalesce(%(action)s, d.action)
    ) actions
    where %(text)s = '' or strpos(lower(concat_ws(' ', "left", "right", author, reason)), lower(%(text)s)) > 0"""


@dataclass(frozen=True)
class _OpenLink:
    id: str
    scope: str
    entity_type: str
    reason: str
    evidence: str
    confidence: float
    dispute: str | None
    from_id: str
    to_id: str
    from_record: str | None
    to_record: str | None
    watched: bool


def queue(
    db: Database,
    entity_type: str | None = None,
    limit: int = 20,
    offset: int = 0,
    *,
    item: str | None = None,
    watched_first: bool = True,
) -> list[QuestionDetails]:
    """Open questions: those about watched suppliers first, then disputes, then the likeliest merges."""
    entity_type = entity_type and known_type(db, entity_type)
    watched = "l.from_id in (table watched) or l.to_id in (table watched)" if watched_first else "false"
    query = f"""with watched as materialized ({_WATCHED_ENTITIES})
        select l.id, l.scope, l.entity_type, l.reason, l.evidence, l.confidence, l.dispute,
            l.from_id, l.to_id, l.from_record, l.to_record, ({watched}) is true as watched
        from ({OPEN_LINKS}) l
        where l.entity_type = coalesce(%(type)s, l.entity_type) and (%(item)s::uuid is null or l.id = %(item)s::uuid)
        order by watched desc, l.type = 'disputed' or l.dispute is not null desc, l.confidence desc, l.id
        limit %(limit)s offset %(offset)s"""
    links = fetch_all(db, _OpenLink, query, {"type": entity_type, "item": item, "limit": limit, "offset": offset})
    return [
        QuestionDetails(
            id=link.id,
            scope=link.scope,
            entity_type=link.entity_type,
            reason=link.reason,
            evidence=link.evidence,
            confidence=link.confidence,
            dispute=link.dispute,
            watched=link.watched,
            left=_side(db, link.from_id, link.from_record),
            right=_side(db, link.to_id, link.to_record),
        )
        for link in links
    ]


def open_counts(db: Database) -> dict[str, int]:
    """The number of open questions, by entity type."""
    return dict(db.execute(f"select entity_type, count(*) from ({OPEN_LINKS}) l group by 1 order by 1").fetchall())


def dispute(db: Database, item: str, author: str, note: str) -> None:
    """Move an item up the queue, with a note for whoever decides it."""
    db.execute(
        """insert into disputes (item, author, note) values (%s, %s, %s)
        on conflict (item) do update set author = excluded.author, note = excluded.note""",
        storable([item, author, note]),
    )


def is_visible(db: Database, entity_id: str) -> bool:
    """Whether the reader sees all of its records."""
    return bool(value(db, "select exists (select from whole_entities where id = %s)", [entity_id]))


def is_shown(db: Database, entity_id: str) -> bool:
    """Whether the reader sees it, perhaps without some of its records."""
    return bool(value(db, "select exists (select from entities where id = %s)", [entity_id]))


def entities_named(db: Database, entity_type: str, text: str, limit: int) -> list[tuple[str, str, int]]:
    """The id, title and number of records of each entity with the text in its title or an alias."""
    query = """select id, title, records from entities
        where type = %s and strpos(lower(concat(title, golden -> 'aliases')), lower(%s)) > 0
        order by length(title), id limit %s"""
    return db.execute(query, [entity_type, text, limit]).fetchall()


def history(
    db: Database, limit: int = 50, action: str | None = None, offset: int = 0, text: str = ""
) -> list[PastDecisionDetails]:
    """One row for each action, the latest first. `text` must be in one of its names, its author or its reason."""
    query = f"""select {columns_of(PastDecisionDetails)} {_HISTORY}
        order by position desc limit %(limit)s offset %(offset)s"""
    return fetch_all(db, PastDecisionDetails, query, {"limit": limit, "action": action, "offset": offset, "text": text})


def count_history(db: Database, text: str) -> int:
    return int(value(db, f"select count(*) {_HISTORY}", {"action": None, "text": text}))


def _side(db: Database, entity_id: str, record_id: str | None) -> QuestionSideDetails:
    query = """select e.id, e.type, e.title, e.tlp, e.sources, e.records, e.golden, %(record)s::uuid as record_id,
            o.source, o.fields
        from entities e left join current_observations o on o.record_id = %(record)s where e.id = %(id)s"""
    return fetch_one(db, QuestionSideDetails, query, {"id": entity_id, "record": record_id})
