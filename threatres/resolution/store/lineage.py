"""The one lineage audit. Each query lists the ids that break one promise."""

from datetime import datetime
from typing import NamedTuple

from threatres.store.database import Database, Row, column, json_text, rows

# Observations that a published run has seen, and so must have placed or skipped.
_RESOLVED = """from current_observations o join sources s on s.name = o.source
    join (select scope, max(last_observation) as seq from resolves where held_because is null group by scope) r
        on r.scope = s.asset_group and o.seq <= r.seq"""
_SOURCE, _TYPE, _SCOPE = (f"= any(%({name})s)" for name in ("sources", "types", "scopes"))

_PROMISES = {
    "every resolved observation is in exactly one entity or has a skip reason": f"""
        select o.record_id {_RESOLVED}
        left join (
            select record_id, count(*) as n from members
            where entity_type <> 'victim' and entity_type {_TYPE} group by record_id
        ) m on m.record_id = o.record_id
        left join skips k on k.id = o.record_id
        where o.source {_SOURCE} and coalesce(m.n, 0) + (k.id is not null)::int <> 1""",
    "every member is a stored observation of a stored entity": f"""
        select m.record_id from members m
        left join observations o on (o.seq, o.record_id) = (m.observation, m.record_id)
        left join entities e on e.id = m.entity_id
        where m.entity_type {_TYPE} and (o.seq is null or e.id is null)""",
    "every entity has the observations that it counts": f"""
        select e.id from entities e
        left join (select entity_id, count(*) as n from members where entity_type {_TYPE} group by entity_id) m
            on m.entity_id = e.id
        where e.type {_TYPE} and m.n is distinct from e.records""",
    "every event's records belong to its victim": f"""
        select m.entity_id from members m
        left join events e on e.id = m.entity_id
        left join members v on v.record_id = m.record_id and v.entity_type = 'victim'
        where 'event' {_TYPE} and m.entity_type = 'event' and (v.entity_id = e.victim_id) is not true""",
    "every listed event is an entity": f"""
        select id from events v where scope {_SCOPE} and not exists (select from entities where id = v.id)""",
    "every golden value is a fact that a member stated": f"""
        select g.entity_id from golden_values g
        left join (members m join observations o on o.seq = m.observation and m.entity_type {_TYPE})
            on (m.entity_id, m.observation) = (g.entity_id, g.observation)
        where g.entity_type {_TYPE} and g.changed_at > coalesce(%(since)s::timestamptz, '-infinity')
            and (o.fields -> g.attribute @> g.value) is not true""",
    # A link into another group outlives the id that it names, until its own resolver runs again.
    "every link joins two entities": f"""
        select l.id from links l, lateral (values (l.from_id), (l.to_id)) ends(id)
        where l.scope {_SCOPE} and not exists (select from entities where id = ends.id) and not exists (
            select from retired_ids r join entity_types t using (type) where r.id = ends.id and t.scope <> l.scope)""",
    "every link rests on stored records": f"""
        select l.id from links l, lateral (values (l.from_record), (l.to_record)) ends(id)
        where l.scope {_SCOPE} and ends.id is not null
            and not exists (select from observations where record_id = ends.id)""",
    # Events find their actors through these names.
    "every name of a threat entity is a golden value or was judged": f"""
        select n.entity_id from threat_names n left join entities e on e.id = n.entity_id
        where n.scope {_SCOPE} and (e.golden -> 'name' ? n.name or e.golden -> 'aliases' ? n.name) is not true
            and not exists (select from decisions where verdict = 'alias' and value = n.name)""",
    "every observation came from a fetched payload": f"""
        select record_id from observations o
        where source {_SOURCE}
            and not exists (select from fetches f where (f.source, f.payload) = (o.source, o.payload))""",
}


class Breach(NamedTuple):
    promise: str
    violations: int
    examples: list[str]


class Mark(NamedTuple):
    """How far a group's tables have been written: by its resolver, and by anything that is no resolver."""

    own_writes: int
    other_writes: int
    last_change: datetime | None


def writing_as(db: Database, scope: str) -> None:
    """Put this transaction's writes down to one resolver."""
    query = """select set_config('threatres.scope', %s, true)
        where coalesce(current_setting('threatres.scope', true), '') = '' """
    db.execute(query, [scope])


def mark(db: Database, scope: str) -> Mark:
    query = """select count(*) filter (where scope = %(scope)s), count(*) filter (where scope is null), (
            select max((select max(changed_at) from entities where type = t.type)) from entity_types t
            where scope = %(scope)s)
        from audited_writes"""
    return Mark(*db.execute(query, {"scope": scope}).fetchall()[0])


def last_clean_audit(db: Database, scope: str) -> tuple[Mark, dict[str, int]] | None:
    found = db.execute(
        f"select {', '.join(Mark._fields)}, checked from clean_audits where scope = %s", [scope]
    ).fetchone()
    return (Mark(*found[:-1]), found[-1]) if found else None


def log_clean_audit(db: Database, scope: str, audited: Mark, counts: dict[str, int]) -> None:
    db.execute(
        """insert into clean_audits values (%s, %s, %s, %s, %s) on conflict (scope) do update
        set (own_writes, other_writes, last_change, checked)
            = (excluded.own_writes, excluded.other_writes, excluded.last_change, excluded.checked)""",
        [scope, *audited, json_text(counts)],
    )


def forget_clean_audits(db: Database) -> None:
    db.execute("delete from clean_audits")


def checked(db: Database, scope: str | None) -> dict[str, int]:
    query = f"""select (select count(*) from observations where source {_SOURCE}) as observations,
        (select count(*) from entities where type {_TYPE}) as entities,
        (select count(*) from links where scope {_SCOPE}) as links,
        (select count(distinct payload) from fetches where source {_SOURCE}) as payloads"""
    return rows(db, query, _extent(db, scope))[0]


def payloads(db: Database, scope: str | None) -> list[str]:
    query = f"select distinct payload from fetches where source {_SOURCE} and payload is not null"
    return column(db, query, _extent(db, scope))


def breaches(db: Database, scope: str | None, since: datetime | None = None) -> list[Breach]:
    """Call it inside a snapshot. `since` limits the costliest promise, on golden values, to entities changed later."""
    db.execute("set local work_mem = '128MB'")
    extent, summary = (
        _extent(db, scope) | {"since": since},
        "select count(*), (array_agg(id::text))[:5] from ({}) q(id)",
    )
    found = (
        Breach(promise, *db.execute(summary.format(query), extent).fetchall()[0])
        for promise, query in _PROMISES.items()
    )
    return [breach for breach in found if breach.violations]


def _extent(db: Database, scope: str | None) -> Row:
    """The sources, entity types and link scopes of one group; or all that occur, whether or not they are declared."""
    own = """select array(select name from sources where asset_group = %(scope)s) as sources,
        array(select type from entity_types where scope = %(scope)s) as types, array[%(scope)s::text] as scopes"""
    every = """select array(select source from observations union select name from sources) as sources,
        array(select type from entities union select entity_type from members) as types,
        array(select scope from links union select scope from resolves) as scopes"""
    return rows(db, own if scope else every, {"scope": scope})[0]
