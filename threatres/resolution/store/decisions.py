"""The one decision table."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

import psycopg

from threatres.collect.store.versions import storable
from threatres.model.decisions import Decision, Judge, Tier, Verdict
from threatres.model.errors import Refusal
from threatres.store.database import Database, Row, array, column, rows, value

_STATED = "entity_type, verdict, left_record, right_record, value, tier, author, reason"
PORTABLE = ("action", "scope", *_STATED.split(", "), "decided_at")


class Outranked(Refusal):
    """The database refused a decision over one of a higher tier."""


class Held(NamedTuple):
    """A published entity. Its records come with the anchor first."""

    id: str
    type: str
    title: str
    scope: str
    records: list[str]


class Absorbed(NamedTuple):
    """A retired id: the record that it followed, and the entity that now holds that record."""

    anchor: str
    into: str


def last_decision(db: Database, scope: str) -> int:
    return int(value(db, "select coalesce(max(id), 0) from decisions where scope = %s", [scope]))


def decisions_in_force(db: Database, scope: str | None = None) -> list[Decision]:
    query = f"select {_STATED} from decisions_in_force where scope = coalesce(%s, scope) order by subject"
    return [
        Decision(entity_type, Verdict(verdict), left, right, text, Tier(tier), author, reason)
        for entity_type, verdict, left, right, text, tier, author, reason in db.execute(query, [scope])
    ]


def record(db: Database, scope: str, decided: Iterable[Decision]) -> str:
    """Store decisions as one action, whole or not at all, and return its id."""
    action = str(uuid4())
    with _by_tier(db):
        db.cursor().executemany(
            f"insert into decisions (action, scope, {_STATED}) values (%s{', %s' * 9})",
            [storable([action, scope, *(part and str(part) for part in one)]) for one in decided],
        )
    return action


def undo(db: Database, action: str, judge: Judge) -> list[str]:
    """Returns the scopes in which something was withdrawn."""
    query = f"""insert into decisions (action, scope, {_STATED}, undoes)
        select action, scope, entity_type, verdict, left_record, right_record, value, %s, %s, %s, id from decisions d
        where action = %s and undoes is null and not exists (select from decisions where undoes = d.id)
        returning scope"""
    with _by_tier(db):
        return sorted(set(column(db, query, storable([judge.tier.value, judge.author, judge.reason, action]))))


def drop_automatic(db: Database, scope: str) -> None:
    db.execute("delete from decisions where scope = %s and tier = 'automatic' and undoes is null", [scope])


def records_touched(db: Database, scope: str, after: int) -> int:
    """How many records share an entity with one that a later decision names."""
    query = """select count(distinct m.record_id) + count(distinct d.id)
        from decisions d left join members own on own.record_id in (d.left_record, d.right_record)
        left join members m using (entity_id) where d.scope = %s and d.id > %s"""
    return int(value(db, query, [scope, after]))


def between(db: Database, one: Collection[str], other: Collection[str]) -> list[Row]:
    """The decisions in force that name a record on each side."""
    query = """select entity_type, verdict, left_record, right_record from decisions_in_force
        where left_record = any(%(one)s::uuid[]) and right_record = any(%(other)s::uuid[])
            or left_record = any(%(other)s::uuid[]) and right_record = any(%(one)s::uuid[])"""
    return rows(db, query, {"one": array(one), "other": array(other)})


def portable(db: Database) -> list[Row]:
    return rows(db, f"select {', '.join(PORTABLE)} from decisions_in_force order by decided_at, id")


def restore(db: Database, decision: Row) -> bool:
    """Add one exported decision, unless the store has or once had it."""
    query = f"""insert into decisions ({", ".join(PORTABLE)}) select {", ".join(f"%({name})s" for name in PORTABLE)}
        where not exists (select from decisions where action = %(action)s and left_record = %(left_record)s
            and right_record is not distinct from %(right_record)s)"""
    with _by_tier(db):
        return bool(db.execute(query, storable(decision)).rowcount)


def entities_holding(db: Database, wanted: str) -> list[Held]:
    """The entity with this id, or those that hold the record with this id: for a report, its event and its victim."""
    query = """select e.id, e.type, e.title, t.scope, array(
            select record_id::text from members where entity_id = e.id and rule is distinct from 'edit'
            order by record_id <> e.anchor, record_id)
        from entities e join entity_types t using (type)
        where e.id = any(%(id)s::uuid || array(select entity_id from members where record_id = %(id)s))
        order by e.type"""
    return [Held(*found) for found in db.execute(query, {"id": wanted})]


def entities_decided(db: Database, action: str) -> list[Row]:
    """The entities that now hold the records which an action names."""
    query = """select distinct e.id, e.type, e.title,
            (select count(*) from members where entity_id = e.id and rule is distinct from 'edit') as records
        from decisions d, unnest(array[d.left_record, d.right_record]) named (record_id)
        join members m using (record_id) join entities e on e.id = m.entity_id
        where d.action = %s and m.entity_type = d.entity_type order by records desc, e.id"""
    return rows(db, query, [action])


def absorbed(db: Database, wanted: str) -> Absorbed | None:
    query = "select anchor, redirect from retired_ids where id = %s and redirect is not null"
    found = db.execute(query, [wanted]).fetchone()
    return Absorbed(*found) if found else None


@contextmanager
def _by_tier(db: Database) -> Iterator[None]:
    try:
        with db.transaction():
            yield
    except psycopg.errors.InsufficientPrivilege as error:
        raise Outranked(error.diag.message_primary) from None
