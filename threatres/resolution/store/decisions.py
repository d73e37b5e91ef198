"""Reads and writes decisions, for every entity type."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import uuid4

import psycopg

from threatres.collect.store.versions import storable
from threatres.model.decisions import Decider, Decision, Tier, Verdict
from threatres.model.errors import Refusal
from threatres.store.database import Database, array, column, columns_of, fetch_all, fetch_first, value

_STATED = "entity_type, verdict, left_record, right_record, value, tier, author, reason"
_AS_DECISION = 'entity_type, verdict, left_record as "left", right_record as "right", value, tier, author, reason'


class Outranked(Refusal):
    """The database refused a decision over one of a higher tier."""


@dataclass(frozen=True)
class PublishedEntity:
    id: str
    type: str
    title: str
    scope: str
    # The anchor comes first.
    records: list[str]


@dataclass(frozen=True)
class AffectedEntity:
    """An entity that a decision changed, and how many records it now has."""

    id: str
    type: str
    title: str
    records: int


@dataclass(frozen=True)
class Redirect:
    """Where a retired id leads: the record that it followed, and the entity that now holds that record."""

    anchor: str
    into: str


@dataclass(frozen=True)
class StoredDecision:
    """A decision with all that another store needs to repeat it."""

    action: str
    scope: str
    entity_type: str
    verdict: Verdict
    left_record: str
    right_record: str | None
    value: str | None
    tier: Tier
    author: str
    reason: str
    decided_at: datetime


def last_decision(db: Database, scope: str) -> int:
    return int(value(db, "select coalesce(max(id), 0) from decisions where scope = %s", [scope]))


def decisions_in_force(db: Database, scope: str | None = None) -> list[Decision]:
    query = f"select {_AS_DECISION} from decisions_in_force where scope = coalesce(%s, scope) order by subject"
    return fetch_all(db, Decision, query, [scope])


def record(db: Database, scope: str, decided: Iterable[Decision]) -> str:
    """Store decisions as one action, in one transaction, and return the action's id."""
    action = str(uuid4())
    query = f"""insert into decisions (action, scope, {_STATED}) values (%(action)s, %(scope)s, %(entity_type)s,
        %(verdict)s, %(left)s, %(right)s, %(value)s, %(tier)s, %(author)s, %(reason)s)"""
    with _checking_tiers(db):
        db.cursor().executemany(
            query, [storable(decision._asdict() | {"action": action, "scope": scope}) for decision in decided]
        )
    return action


def undo(db: Database, action: str, decider: Decider) -> list[str]:
    """Withdraw an action's decisions. Returns the scopes in which something was withdrawn."""
    query = f"""insert into decisions (action, scope, {_STATED}, undoes)
        select action, scope, entity_type, verdict, left_record, right_record, value, %s, %s, %s, id from decisions d
        where action = %s and undoes is null and not exists (select from decisions where undoes = d.id)
        returning scope"""
    with _checking_tiers(db):
        return sorted(set(column(db, query, storable([decider.tier.value, decider.author, decider.reason, action]))))


def drop_automatic(db: Database, scope: str) -> None:
    db.execute("delete from decisions where scope = %s and tier = 'automatic' and undoes is null", [scope])


def records_touched(db: Database, scope: str, after: int) -> int:
    """How many records share an entity with one that a later decision names."""
    query = """select count(distinct m.record_id) + count(distinct d.id)
        from decisions d left join members own on own.record_id in (d.left_record, d.right_record)
        left join members m using (entity_id) where d.scope = %s and d.id > %s"""
    return int(value(db, query, [scope, after]))


def decisions_between(db: Database, left: Collection[str], right: Collection[str]) -> list[Decision]:
    """The decisions in force that name a record on each side."""
    query = f"""select {_AS_DECISION} from decisions_in_force
        where left_record = any(%(left)s::uuid[]) and right_record = any(%(right)s::uuid[])
            or left_record = any(%(right)s::uuid[]) and right_record = any(%(left)s::uuid[])"""
    return fetch_all(db, Decision, query, {"left": array(left), "right": array(right)})


def decisions_to_export(db: Database) -> list[StoredDecision]:
    query = f"select {columns_of(StoredDecision)} from decisions_in_force order by decided_at, id"
    return fetch_all(db, StoredDecision, query)


def restore(db: Database, decision: StoredDecision) -> bool:
    """Add one exported decision, unless the store has or once had it. Returns whether it was added."""
    values = storable(asdict(decision))
    query = f"""insert into decisions ({", ".join(values)}) select {", ".join(f"%({name})s" for name in values)}
        where not exists (select from decisions where action = %(action)s and left_record = %(left_record)s
            and right_record is not distinct from %(right_record)s)"""
    with _checking_tiers(db):
        return bool(db.execute(query, values).rowcount)


def entities_holding(db: Database, wanted: str) -> list[PublishedEntity]:
    """The entity with this id, or those that hold the record with this id: for a report, its event and its victim."""
    query = """select e.id, e.type, e.title, t.scope, array(
            select record_id::text from members where entity_id = e.id and rule is distinct from 'edit'
            order by record_id <> e.anchor, record_id) as records
        from entities e join entity_types t using (type)
        where e.id = any(%(id)s::uuid || array(select entity_id from members where record_id = %(id)s))
        order by e.type"""
    return fetch_all(db, PublishedEntity, query, {"id": wanted})


def entities_decided(db: Database, action: str) -> list[AffectedEntity]:
    """The entities that now hold the records which an action names."""
    query = """select distinct e.id, e.type, e.title,
            (select count(*) from members where entity_id = e.id and rule is distinct from 'edit') as records
        from decisions d, unnest(array[d.left_record, d.right_record]) named (record_id)
        join members m using (record_id) join entities e on e.id = m.entity_id
        where d.action = %s and m.entity_type = d.entity_type order by records desc, e.id"""
    return fetch_all(db, AffectedEntity, query, [action])


def redirect_of(db: Database, wanted: str) -> Redirect | None:
    query = 'select anchor, redirect as "into" from retired_ids where id = %s and redirect is not null'
    return fetch_first(db, Redirect, query, [wanted])


@contextmanager
def _checking_tiers(db: Database) -> Iterator[None]:
    """A transaction in which the database's refusal to overrule a higher tier is raised as `Outranked`."""
    try:
        with db.transaction():
            yield
    except psycopg.errors.InsufficientPrivilege as error:
        raise Outranked(error.diag.message_primary) from None
