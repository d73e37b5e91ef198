"""The lineage audit. Each promise about the store has a query that lists the ids which break it."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime

from threatres.resolution.model import LineageViolation
from threatres.store.database import (
    Database,
    array,
    column,
    columns_of,
    fetch_first,
    fetch_one,
    insert_row,
    json_text,
    value,
)

# Whether a published run has seen the observation `o`, and so must have placed or skipped it if its group has entities.
# With a join in place of the JSON object, the planner expects few rows and looks each one up.
_IS_RESOLVED = """o.seq <= ((select jsonb_object_agg(s.name, r.seq) from sources s
    join (select scope, max(last_observation) as seq from resolves where held_because is null group by scope) r
        on r.scope = s.asset_group and r.scope in (select scope from entity_types)) -> o.source)::bigint"""
_SOURCE, _TYPE, _SCOPE = (f"= any(%({name})s)" for name in ("sources", "types", "scopes"))
# A person's correction that gives the golden value `g`. An event can take it from its victim.
_CORRECTION = """select from members own join members victim using (record_id)
    join members beside on beside.entity_id = victim.entity_id join decisions d on d.left_record = beside.record_id
    where own.entity_id = g.entity_id and d.verdict = 'corrected' and strpos(d.value, g.value ->> 0) > 0"""


def _changed(column: str, kind: str = "entities") -> str:
    """The condition that limits an audit to the entities or observations that have changed, if it is so limited."""
    ids = f"%({kind})s::{'uuid' if kind == 'entities' else 'bigint'}[]"
    return f"({ids} is null or {column} = any({ids}))"


_CHANGED_LINK = f"({_changed('l.from_id')} or {_changed('l.to_id')})"
_PROMISES = {
    "every resolved observation is in exactly one entity or has a skip reason": f"""
        select o.record_id from current_observations o
        left join members m on m.record_id = o.record_id and m.entity_type <> 'victim' and m.entity_type {_TYPE}
        left join skips k on k.id = o.record_id
        where o.source {_SOURCE} and {_IS_RESOLVED} and {_changed("o.seq", "observations")}
        group by o.seq, o.record_id, k.id having count(m.record_id) + (k.id is not null)::int <> 1""",
    "every member is a stored observation of a stored entity": f"""
        select m.record_id from members m
        left join observations o on (o.seq, o.record_id) = (m.observation, m.record_id)
        left join entities e on e.id = m.entity_id
        where m.entity_type {_TYPE} and {_changed("m.entity_id")} and (o.seq is null or e.id is null)""",
    "every entity has the observations that it counts": f"""
        select e.id from entities e
        left join (
            select entity_id, count(*) as n from members
            where entity_type {_TYPE} and {_changed("entity_id")} group by entity_id
        ) m on m.entity_id = e.id
        where e.type {_TYPE} and {_changed("e.id")} and m.n is distinct from e.records""",
    "every event's records belong to its victim": f"""
        select m.entity_id from members m
        left join events e on e.id = m.entity_id
        left join members v on v.record_id = m.record_id and v.entity_type = 'victim'
        where 'event' {_TYPE} and m.entity_type = 'event' and {_changed("m.entity_id")}
            and (v.entity_id = e.victim_id) is not true""",
    "every listed event is an entity": f"""
        select id from events v
        where 'event' {_TYPE} and {_changed("id")} and not exists (select from entities where id = v.id)""",
    "every golden value is a fact that a member stated": f"""
        select entity_id from (
            select entity_id, observation, value from golden_values g
            where g.entity_type {_TYPE} and g.changed_at > coalesce(%(since)s::timestamptz, '-infinity')
                and not exists (select from members m join observations o on o.seq = m.observation
                    where (m.entity_id, m.observation) = (g.entity_id, g.observation) and {_changed("m.entity_id")}
                        and m.entity_type {_TYPE} and o.fields -> g.attribute @> g.value)
            offset 0) g
        where not (observation is null and exists ({_CORRECTION}))""",
    # A link into another group can name a retired id until its own resolver runs again.
    "every link joins two entities": f"""
        select l.id from links l, lateral (values (l.from_id), (l.to_id)) ends(id)
        where l.scope {_SCOPE} and {_CHANGED_LINK}
            and not exists (select from entities where id = ends.id) and not exists (
            select from retired_ids r join entity_types t using (type) where r.id = ends.id and t.scope <> l.scope)""",
    "every link rests on stored records": f"""
        select l.id from links l, lateral (values (l.from_record), (l.to_record)) ends(id)
        where l.scope {_SCOPE} and {_CHANGED_LINK} and ends.id is not null
            and not exists (select from observations where record_id = ends.id)""",
    # Events find their actors through these names.
    "every name of a threat entity is a golden value or was judged": f"""
        select n.entity_id from threat_names n left join entities e on e.id = n.entity_id
        where n.scope {_SCOPE} and (e.golden -> 'name' ? n.name or e.golden -> 'aliases' ? n.name) is not true
            and not exists (select from decisions where verdict = 'alias' and value = n.name)""",
    "every observation came from a fetched payload": f"""
        select record_id from observations o
        where source {_SOURCE} and {_changed("seq", "observations")}
            and not exists (select from fetches f where (f.source, f.payload) = (o.source, o.payload))""",
}


MAX_EXAMPLES = 5
# For a larger share of a group's records, reading whole tables is faster than looking each one up.
_LARGEST_PART = 0.05
# Every publication adds rows to this table, even if it changes nothing.
WRITE_LOG = "audited_writes"


@dataclass(frozen=True)
class WriteCounts:
    """How many statements have written to the audited tables. While these stay the same, a clean audit still holds."""

    # By the group's own resolver, and by anything other than a resolver.
    own_writes: int
    other_writes: int
    # When one of the group's entities last changed.
    last_change: datetime | None
    # The last that a published run of the group has seen.
    last_observation: int | None


@dataclass(frozen=True)
class ChangedPart:
    """What a resolver has written since an audit. None stands for everything."""

    since: datetime | None = None
    # Those that were changed or retired.
    entities: list[str] | None = None
    # Their members, and those that are new.
    observations: list[int] | None = None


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


def restart_publication(db: Database) -> None:
    """Give this transaction's further changes a time of their own."""
    db.execute("select set_config('threatres.publication_time', '', true)")


def rows_written(db: Database) -> Counter[str]:
    """By table, a count that grows with each row that this transaction adds, changes or deletes."""
    query = """select relname::text, n_tup_ins + n_tup_upd + n_tup_del from pg_stat_xact_user_tables
        where schemaname = current_schema()"""
    return Counter(dict(db.execute(query).fetchall()))


def write_counts(db: Database, scope: str) -> WriteCounts:
    query = """select count(*) filter (where scope = %(scope)s) as own_writes,
        count(*) filter (where scope is null) as other_writes, (
            select max((select max(changed_at) from entities where type = t.type)) from entity_types t
            where scope = %(scope)s) as last_change,
        (select max(last_observation) from resolves where scope = %(scope)s and held_because is null)
            as last_observation
        from audited_writes"""
    return fetch_one(db, WriteCounts, query, {"scope": scope})


def writes_at_clean_audit(db: Database, scope: str) -> WriteCounts | None:
    """The counts at the group's last audit, if that found nothing."""
    return fetch_first(db, WriteCounts, f"select {columns_of(WriteCounts)} from clean_audits where scope = %s", [scope])


def checked_at_clean_audit(db: Database, scope: str) -> dict[str, int]:
    return dict(value(db, "select checked from clean_audits where scope = %s", [scope]))


def log_clean_audit(db: Database, scope: str, writes: WriteCounts, checked: dict[str, int]) -> None:
    with db.transaction():
        db.execute("lock table clean_audits in exclusive mode")
        db.execute("delete from clean_audits where scope = %s", [scope])
        insert_row(db, "clean_audits", scope=scope, checked=json_text(checked), **asdict(writes))


def forget_clean_audits(db: Database) -> None:
    db.execute("delete from clean_audits")


def changed_since(db: Database, scope: str, clean: WriteCounts) -> ChangedPart:
    """What the group's own resolver has written since a clean audit.

    A record that lost its entity would be in no changed one. So everything is audited unless the totals agree.
    """
    totals = f"""select (select count(*) from members where entity_type <> 'victim' and entity_type {_TYPE})
            + (select count(*) from skips where scope {_SCOPE}),
        (select sum(value::int) from jsonb_each_text((
            select population from resolves where scope {_SCOPE} and held_because is null order by id desc limit 1)))"""
    parameters = asdict(_audited_part(db, scope)) | {"since": clean.last_change, "last": clean.last_observation}
    accounted_for, resolved = db.execute(totals, parameters).fetchall()[0]
    if accounted_for != resolved or not clean.last_change or not clean.last_observation:
        return ChangedPart(clean.last_change)
    query = f"""select id from entities where type {_TYPE} and changed_at > %(since)s
        union all select id from retired_ids where type {_TYPE} and retired_at > %(since)s"""
    entities = column(db, query, parameters)
    if len(entities) > _LARGEST_PART * resolved:
        return ChangedPart(clean.last_change)
    query = f"""select observation from members where entity_id = any(%(entities)s::uuid[])
        union select seq from observations where seq > %(last)s and source {_SOURCE}"""
    return ChangedPart(clean.last_change, entities, column(db, query, parameters | {"entities": array(entities)}))


def count_checked(db: Database, scope: str | None, changed: ChangedPart) -> dict[str, int]:
    """How many things of each kind an audit covers."""
    queries = {
        "observations": f"observations where source {_SOURCE} and {_changed('seq', 'observations')}",
        "entities": f"entities where type {_TYPE} and {_changed('id')}",
        "links": f"links l where scope {_SCOPE} and {_CHANGED_LINK}",
        "payloads": f"(select distinct payload from fetches where source {_SOURCE} and payload is not null) fetched",
    }
    parameters = _parameters(db, scope, changed)
    return {kind: value(db, f"select count(*) from {rows}", parameters) for kind, rows in queries.items()}


def payloads(db: Database, scope: str | None) -> list[str]:
    query = f"select distinct payload from fetches where source {_SOURCE} and payload is not null"
    return column(db, query, asdict(_audited_part(db, scope)))


def violations(db: Database, scope: str | None, changed: ChangedPart) -> list[LineageViolation]:
    """Call it inside a snapshot."""
    db.execute("set local work_mem = '128MB'")
    if changed.entities is not None:
        # The planner would read whole tables to join a few thousand rows to them.
        db.execute("set local enable_seqscan = off")
    else:
        # The planner expects billions of golden values. It would keep them on one core, or read tables by index.
        db.execute("set local parallel_tuple_cost = 0; set local enable_mergejoin = off")
    parameters = _parameters(db, scope, changed)
    found = []
    for promise, query in _PROMISES.items():
        summary = f"select count(*), (array_agg(id::text))[:{MAX_EXAMPLES}] from ({query}) q(id)"
        count, examples = db.execute(summary, parameters).fetchall()[0]
        if count:
            found.append(LineageViolation(promise, count, examples))
    return found


def _parameters(db: Database, scope: str | None, changed: ChangedPart) -> dict[str, object]:
    lists = {"entities": changed.entities, "observations": changed.observations}
    arrays = {name: None if ids is None else array(ids) for name, ids in lists.items()}
    return {**asdict(_audited_part(db, scope)), **arrays, "since": changed.since}


def _audited_part(db: Database, scope: str | None) -> _AuditedPart:
    """The sources, entity types and link scopes of one group. With no group, all that occur in the store."""
    own = """select array(select name from sources where asset_group = %(scope)s) as sources,
        array(select type from entity_types where scope = %(scope)s) as types, array[%(scope)s::text] as scopes"""
    every = """select array(select source from observations union select name from sources) as sources,
        array(select type from entities union select entity_type from members) as types,
        array(select scope from links union select scope from resolves) as scopes"""
    return fetch_one(db, _AuditedPart, own if scope else every, {"scope": scope})
