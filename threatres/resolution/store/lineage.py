"""The lineage audit. Each promise about the store has a query that lists the ids which break it."""

from dataclasses import asdict, dataclass
from datetime import datetime

from threatres.resolution.model import LineageViolation
from threatres.store.database import Database, column, columns_of, fetch_first, fetch_one, json_text, value

# Observations that a published run has seen, and so must have placed or skipped if its group has entities.
_RESOLVED = """from current_observations o join sources s on s.name = o.source
    join (select scope, max(last_observation) as seq from resolves where held_because is null group by scope) r
        on r.scope = s.asset_group and o.seq <= r.seq and r.scope in (select scope from entity_types)"""
_SOURCE, _TYPE, _SCOPE = (f"= any(%({name})s)" for name in ("sources", "types", "scopes"))
# A person's correction that gives the golden value `g`. An event can take it from its victim.
_CORRECTION = """select from members own join members victim using (record_id)
    join members beside on beside.entity_id = victim.entity_id join decisions d on d.left_record = beside.record_id
    where own.entity_id = g.entity_id and d.verdict = 'corrected' and strpos(d.value, g.value ->> 0) > 0"""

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
            and (o.fields -> g.attribute @> g.value) is not true
            and not (g.observation is null and exists ({_CORRECTION}))""",
    # A link into another group can name a retired id until its own resolver runs again.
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


MAX_EXAMPLES = 5


@dataclass(frozen=True)
class WriteCounts:
    """How many statements have written to the audited tables. While these stay the same, a clean audit still holds."""

    # By the group's own resolver, and by anything other than a resolver.
    own_writes: int
    other_writes: int
    # When one of the group's entities last changed.
    last_change: datetime | None


@dataclass(frozen=True)
class _AuditedPart:
    sources: list[str]
    types: list[str]
    scopes: list[str]


def writing_as(db: Database, scope: str) -> None:
    """Attribute this transaction's writes to one resolver."""
    query = """select set_config('threatres.scope', %s, true)
        where coalesce(current_setting('threatres.scope', true), '') = '' """
    db.execute(query, [scope])


def write_counts(db: Database, scope: str) -> WriteCounts:
    query = """select count(*) filter (where scope = %(scope)s) as own_writes,
        count(*) filter (where scope is null) as other_writes, (
            select max((select max(changed_at) from entities where type = t.type)) from entity_types t
            where scope = %(scope)s) as last_change
        from audited_writes"""
    return fetch_one(db, WriteCounts, query, {"scope": scope})


def writes_at_clean_audit(db: Database, scope: str) -> WriteCounts | None:
    """The counts at the group's last audit, if that found nothing."""
    return fetch_first(db, WriteCounts, f"select {columns_of(WriteCounts)} from clean_audits where scope = %s", [scope])


def checked_at_clean_audit(db: Database, scope: str) -> dict[str, int]:
    return dict(value(db, "select checked from clean_audits where scope = %s", [scope]))


def log_clean_audit(db: Database, scope: str, writes: WriteCounts, checked: dict[str, int]) -> None:
    db.execute(
        """insert into clean_audits (scope, own_writes, other_writes, last_change, checked)
        values (%(scope)s, %(own_writes)s, %(other_writes)s, %(last_change)s, %(checked)s) on conflict (scope) do update
        set (own_writes, other_writes, last_change, checked)
            = (excluded.own_writes, excluded.other_writes, excluded.last_change, excluded.checked)""",
        asdict(writes) | {"scope": scope, "checked": json_text(checked)},
    )


def forget_clean_audits(db: Database) -> None:
    db.execute("delete from clean_audits")


def count_checked(db: Database, scope: str | None) -> dict[str, int]:
    """How many things of each kind an audit covers."""
    queries = {
        "observations": f"select count(*) from observations where source {_SOURCE}",
        "entities": f"select count(*) from entities where type {_TYPE}",
        "links": f"select count(*) from links where scope {_SCOPE}",
        "payloads": f"select count(distinct payload) from fetches where source {_SOURCE}",
    }
    part = asdict(_audited_part(db, scope))
    return {kind: value(db, query, part) for kind, query in queries.items()}


def payloads(db: Database, scope: str | None) -> list[str]:
    query = f"select distinct payload from fetches where source {_SOURCE} and payload is not null"
    return column(db, query, asdict(_audited_part(db, scope)))


def violations(db: Database, scope: str | None, since: datetime | None = None) -> list[LineageViolation]:
    """Call it inside a snapshot. `since` limits the slowest check, of golden values, to entities that changed later."""
    db.execute("set local work_mem = '128MB'")
    parameters = asdict(_audited_part(db, scope)) | {"since": since}
    found = []
    for promise, query in _PROMISES.items():
        summary = f"select count(*), (array_agg(id::text))[:{MAX_EXAMPLES}] from ({query}) q(id)"
        count, examples = db.execute(summary, parameters).fetchall()[0]
        if count:
            found.append(LineageViolation(promise, count, examples))
    return found


def _audited_part(db: Database, scope: str | None) -> _AuditedPart:
    """The sources, entity types and link scopes of one group. With no group, all that occur in the store."""
    own = """select array(select name from sources where asset_group = %(scope)s) as sources,
        array(select type from entity_types where scope = %(scope)s) as types, array[%(scope)s::text] as scopes"""
    every = """select array(select source from observations union select name from sources) as sources,
        array(select type from entities union select entity_type from members) as types,
        array(select scope from links union select scope from resolves) as scopes"""
    return fetch_one(db, _AuditedPart, own if scope else every, {"scope": scope})
