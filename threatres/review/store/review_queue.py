"""The one review queue, and the history of what was decided."""

from collections.abc import Collection

from threatres.collect.store.versions import storable
from threatres.model.access import User
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader
from threatres.store.database import Database, Row, rows, value

_SEEN = f"select e.id from entities e where {VISIBLE_ENTITY}"
_WATCHED = """select victim_id from watchlist_matches where tlp <= %(clearance)s::tlp
    union select event_id from watchlist_events where tlp <= %(clearance)s::tlp"""
# An answer about identity settles a pair of entities; any other answer, the very records that it names.
_OPEN = """with decided as materialized (
        select entity_type, least(left_entity, right_entity) as low, greatest(left_entity, right_entity) as high
        from decided_entities where verdict in ('same', 'different')
    ), junk as materialized (
        select left_record from decisions_in_force where verdict = 'junk'
    )
    select l.*, d.note as dispute from links l left join disputes d on d.item = l.id
    where l.type in ('declined', 'disputed') and l.entity_type = coalesce(%(type)s, l.entity_type)
        and (%(item)s::uuid is null or l.id = %(item)s::uuid) and l.reason not like 'judged different%%'
        and not exists (select from decided x
            where (x.low, x.high) = (least(l.from_id, l.to_id), greatest(l.from_id, l.to_id)))
        and not exists (select from decided x where x.entity_type = l.entity_type
            and (x.low, x.high) = (least(l.from_record, l.to_record), greatest(l.from_record, l.to_record)))
        and not exists (select from junk where left_record = l.from_record)
        and not exists (select from junk where left_record = l.to_record)"""


def queue(
    db: Database,
    user: User,
    entity_type: str | None = None,
    limit: int = 20,
    offset: int = 0,
    *,
    item: str | None = None,
    watched_first: bool = True,
) -> list[Row]:
    """Open questions, each with a `left` and a `right` candidate: watched ones, then disputes, then the likeliest."""
    watched = f"l.from_id in ({_WATCHED}) or l.to_id in ({_WATCHED})" if watched_first else "false"
    items = rows(
        db,
        f"""select l.id, l.scope, l.entity_type, l.reason, l.evidence, l.confidence, l.dispute,
            l.from_id, l.to_id, l.from_record, l.to_record, ({watched}) is true as watched
        from ({open_items(user)}) l
        order by watched desc, l.type = 'disputed' or l.dispute is not null desc, l.confidence desc, l.id
        limit %(limit)s offset %(offset)s""",
        reader(db, user) | {"type": entity_type, "item": item, "limit": limit, "offset": offset},
    )
    for one in items:
        for side, end in (("left", "from"), ("right", "to")):
            one[side] = _candidate(db, one.pop(f"{end}_id"), one.pop(f"{end}_record"))
    return items


def open_counts(db: Database, user: User) -> dict[str, int]:
    query = f"select entity_type, count(*) from ({open_items(user)}) l group by 1 order by 1"
    return dict(db.execute(query, reader(db, user) | {"type": None, "item": None}).fetchall())


def dispute(db: Database, item: str, author: str, note: str) -> None:
    """Move an item up the queue, with a note for whoever decides it."""
    db.execute(
        """insert into disputes (item, author, note) values (%s, %s, %s)
        on conflict (item) do update set author = excluded.author, note = excluded.note""",
        storable([item, author, note]),
    )


def can_see(db: Database, user: User, entity_ids: Collection[str]) -> bool:
    query = f"select count(*) from ({_SEEN}) seen where id = any(%(ids)s::uuid[])"
    return bool(value(db, query, reader(db, user) | {"ids": list(entity_ids)}) == len(set(entity_ids)))


def history(db: Database, user: User, limit: int = 50, action: str | None = None) -> list[Row]:
    """One row for each action, the latest first. Those that name anything above the clearance are left out."""

    def name(record: str) -> str:
        return f"(select fields ->> 'name' from observations where record_id = d.{record} order by seq desc limit 1)"

    return rows(
        db,
        f"""select d.action as id, d.entity_type, d.verdict, {name("left_record")} as left,
            coalesce({name("right_record")}, d.value) as right, d.left_record, d.right_record,
            d.tier, d.author, d.reason, d.decided_at, exists (select from decisions where undoes = d.id) as undone
        from decisions d
        where d.id in (select min(id) from decisions group by action) and d.action = coalesce(%(action)s, d.action)
            and not exists (
                select from decisions part join observations o on o.record_id in (part.left_record, part.right_record)
                left join members m on (m.record_id, m.entity_type) = (o.record_id, part.entity_type)
                where part.action = d.action and (not {VISIBLE_OBSERVATION}
                    or m.entity_id is not null and not exists ({_SEEN} and e.id = m.entity_id)))
        order by d.id desc limit %(limit)s""",
        reader(db, user) | {"limit": limit, "action": action},
    )


def open_items(user: User) -> str:
    """SQL for the open links. Its parameters are those of `reader`, with `type` and `item`, which may be None."""
    if user.cleared_for("red") and user.groups is None:
        return _OPEN
    return f"{_OPEN} and exists ({_SEEN} and e.id = l.from_id) and exists ({_SEEN} and e.id = l.to_id)"


def _candidate(db: Database, entity_id: str, record_id: str | None) -> Row:
    query = """select e.id, e.type, e.title, e.tlp, e.sources, e.records, e.golden, %(record)s::uuid as record_id,
            o.source, o.fields
        from entities e left join current_observations o on o.record_id = %(record)s where e.id = %(id)s"""
    return rows(db, query, {"id": entity_id, "record": record_id})[0]
