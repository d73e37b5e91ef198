"""Where the last resolve put a record, and by which rule."""

from threatres.model.access import User
from threatres.model.entities import EVENT
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader
from threatres.store.database import Database, Row, row, rows

_MEMBERS = "members m join observations o on o.seq = m.observation"


def stand_in(db: Database, any_id: str, user: User) -> Row | None:
    """The record with this id, or the oldest one of the entity with this id, with the entities that hold it."""
    parameters = reader(db, user) | {"id": any_id}
    found = row(
        db,
        f"""select o.seq, o.record_id, o.source, o.type, o.fields, e.type as asked_as,
            (select reason from skips where id = o.record_id) as skipped
        from (select %(id)s::uuid as record_id, null::uuid as entity_id
            union all select record_id, entity_id from members where entity_id = %(id)s) m
        join current_observations o using (record_id) left join entities e on e.id = m.entity_id
        where {VISIBLE_OBSERVATION} and (e.type is distinct from '{EVENT}' or {VISIBLE_ENTITY})
        order by o.record_id <> e.anchor, o.seq limit 1""",
        parameters,
    )
    if found:
        query = f"""select m.entity_type, m.entity_id from members m join entities e on e.id = m.entity_id
            where m.record_id = %(record)s and (e.type = 'victim' or {VISIBLE_ENTITY})"""
        found["entities"] = dict(db.execute(query, parameters | {"record": found["record_id"]}).fetchall())
    return found


def ties(db: Database, entity_id: str, user: User) -> list[Row]:
    """For each member, the rule that first tied it to another."""
    query = f"""with seen as (select m.* from {_MEMBERS} where m.entity_id = %(id)s and {VISIBLE_OBSERVATION})
        select record_id as left, matched as right, rule, evidence from seen
        where matched in (select record_id from seen) order by record_id"""
    return rows(db, query, reader(db, user) | {"id": entity_id})


def links_between(db: Database, one: str, other: str, user: User) -> list[Row]:
    query = f"""select l.type, l.reason, l.evidence, l.from_record as left, l.to_record as right from links l
        where (l.from_id, l.to_id) in ((%(one)s, %(other)s), (%(other)s, %(one)s)) and not exists (
            select from {_MEMBERS} where m.record_id in (l.from_record, l.to_record) and not {VISIBLE_OBSERVATION})
        order by l.confidence desc, l.id"""
    return rows(db, query, reader(db, user) | {"one": one, "other": other})
