"""Reads and writes decisions, for every entity type."""

from collections.abc import Collection, Iterable, Iterator, Sequence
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


def record(db: Database, scope: str, decided: Iterable[Decision], action: str | None = None) -> str:
    """Store decisions as a new action, or add them to `action`, in one transaction. Returns the action's id."""
    action = action or str(uuid4())
    query = f"""insert into decisions (action, scope, {_STATED}) values (%(action)s, %(scope)s, %(entity_type)s,
        %(verdict)s, %(left)s, %(right)s, %(value)s, %(tier)s, %(author)s, %(reason)s)"""
    with _checking_tiers(db):
        db.cursor().executemany(
            query, [storable(decision._asdict() | {"action": action, "scope": scope}) for decision in decided]
        )
    return action


def action_stating(db: Database, decided: Sequence[Decision]) -> str | None:
    """The latest action on their first record, if it made exactly these decisions and is in force."""
    latest = "select action from decisions where %s in (left_record, right_record) order by id desc limit 1"
    action: str | None = value(db, latest, [decided[0].left])
    query = f"select {_AS_DECISION} from decisions_in_force where action = %s"
    return action if set(fetch_all(db, Decision, query, [action])) == set(decided) else None


def undo(db: Database, action: str, decider: Decider) -> list[StoredDecision]:
    """Withdraw an action's decisions, and return all that were withdrawn, the oldest first.

    A later split pinned together the records that stayed, and with them the two sides of a merge. So undoing a merge
    also withdraws the pins of later splits of the merged entity. The splits themselves stay.
    """
    query = f"""with standing as not materialized (
            select * from decisions d where undoes is null and not exists (select from decisions where undoes = d.id)
        ), later_splits as (
            select split.action from standing merged join decisions split on split.id > merged.id
                and array[split.left_record, split.right_record] && array[merged.left_record, merged.right_record]
            where merged.action = %(action)s and merged.verdict = 'same'
        )
        insert into decisions (action, scope, {_STATED}, undoes)
        select action, scope, entity_type, verdict, left_record, right_record, value,
            %(tier)s, %(author)s, %(reason)s, id
        from standing where action = %(action)s or verdict = 'kept' and action in (select action from later_splits)
        order by id returning {columns_of(StoredDecision)}"""
    with _checking_tiers(db):
        return fetch_all(db, StoredDecision, query, storable(decider._asdict() | {"action": action}))


def keep_sides(db: Database, action: str, sides: Iterable[Collection[str]]) -> None:
    db.cursor().executemany("insert into merged_sides values (%s, %s)", [(action, array(side)) for side in sides])


def merged_sides(db: Database, action: str) -> list[list[str]]:
    return column(db, "select distinct records::text[] from merged_sides where action = %s order by 1", [action])


def drop_automatic(db: Database, scope: str) -> None:
    db.execute("delete from decisions where scope = %s and tier = 'automatic' and undoes is null", [scope])


def records_touched(db: Database, scope: str, after: int) -> int:
    """How many records share an entity with one that a later decision names."""
    query = """select count(distinct m.record_id) + count(distinct d.id)
        from decisions d left join members own on own.record_id in (d.left_record, d.right_record)
        left join members m using (entity_id) where d.scope = %s and d.id > %s"""
    return int(value(db, query, [scope, after]))


def decisions_naming(db: Database, records: Collection[str]) -> list[Decision]:
    """The decisions in force that name any of the records."""
    query = f"""select {_AS_DECISION} from decisions_in_force
        where left_record = any(%(records)s::uuid[]) or right_record = any(%(records)s::uuid[])"""
    return fetch_all(db, Decision, query, {"records": array(records)})


def decisions_to_export(db: Database) -> list[StoredDecision]:
    query = f"select {columns_of(StoredDecision)} from decisions_in_force order by decided_at, id"
    return fetch_all(db, StoredDecision, query)


def restore(db: Database, decision: StoredDecision) -> bool:
    """Add one exported decision, unless the store has or once had it. Returns whether it was added."""
    values = storable(asdict(decision))
    query = f"""insert into decisions ({", ".join(values)}) select {", ".join(f"%({name})s" for name in values)}
        where not exists (select from decisions where action = %(action)s and left_record = %(left_record)s
            and right_record is not distinct from %(right_record)s and value is not distinct from %(value)s)"""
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
