"""Finds and reads threat entities, for the command line, the API and the pages."""

from collections.abc import Collection

from threatres.model.errors import NotFound, among
from threatres.model.ids import parse_id
from threatres.store.database import Database, fetch_all, fetch_first, snapshot, value
from threatres.threats.model.entity_types import CONTRIBUTING, EDIT, STANDALONE, TYPES, UNIFIED
from threatres.threats.model.names import threat_key
from threatres.threats.model.threats import (
    ActiveThreat,
    ClaimingGroup,
    Contributor,
    Threat,
    ThreatConflict,
    ThreatDetails,
    ThreatLink,
    ThreatSummary,
    ThreatValue,
)

DEFAULT_LIMIT = 50
# PostgreSQL raises an error for a power that is too small to represent.
_MAX_HALVINGS = 1000
# Relevance halves with each half-life since the entity was last observed, or else since it was first published.
_AGE_IN_DAYS = "greatest(0, current_date - coalesce(t.dated, e.issued_at::date))::float"
_THREAT_COLUMNS = f"""e.id, e.type, e.title, t.status, e.tlp, e.sources,
    array(select name from threat_names where entity_id = e.id and name <> e.title order by key, name) as aliases,
    power(0.5, least({_MAX_HALVINGS}, {_AGE_IN_DAYS} / t.half_life)) as relevance"""
_THREATS = "threat_entities t join entities e using (id)"
_HAS_TITLE = """exists (select from threat_names n
    where n.entity_id = e.id and n.key = %(key)s and e.golden -> 'name' ? n.name)"""

_SUMMARY = f"""select {_THREAT_COLUMNS}, t.source_name, t.reliability, t.half_life, e.owning_group, e.golden,
        e.changed_at
    from threat_entities t join entities e using (id)
    where e.id in (
        select %(id)s::uuid
        union all select redirect from retired_ids where id = %(id)s
        union all select entity_id from members where record_id = %(id)s)"""
_CONTRIBUTORS = f"""select m.record_id as id, %(status)s as status, o.source, s.reliability, s.credit, o.fields,
        coalesce(o.fields ->> 'tlp', s.tlp::text) as tlp, m.rule, m.evidence, (
            select o.fields from members edit join observations o on o.seq = edit.observation
            where edit.entity_id = m.entity_id and edit.rule = '{EDIT}' and edit.matched = m.record_id) as edit
    from members m join observations o on o.seq = m.observation join sources s on s.name = o.source
    where m.entity_id = %(id)s and o.type <> '{EDIT}'
    order by s.reliability, o.source, m.record_id"""
_VALUES = """select g.attribute, g.value, o.source, o.record_id
    from golden_values g left join lateral (
        -- `offset 0` forces an index look-up. The planner expects many golden values, and would scan the table.
        select * from observations o where o.seq = g.observation offset 0) o on true
    where g.entity_id = %(id)s order by g.attribute, g.value"""
_CONFLICTS = "select attribute, stated from conflicts where entity_id = %(id)s order by attribute"
_LINKS = """select l.type, l.from_id = %(id)s as outward, e.id, e.type as entity_type, e.title, l.reason
    from links l join entities e on e.id = case when l.from_id = %(id)s then l.to_id else l.from_id end
    where %(id)s in (l.from_id, l.to_id) order by l.type, e.title"""
_CLAIMS = """select actor, count(*) as events from events
    where actor in (select actor from actor_ties where entity_id = %(id)s) group by actor order by actor"""


def find_threats(
    db: Database, text: str = "", entity_type: str | None = None, limit: int = DEFAULT_LIMIT, offset: int = 0
) -> list[Threat]:
    """The entities that have exactly this name, or else those with a name that contains it. Titles rank first."""
    condition, parameters = _matching(db, text, entity_type)
    query = f"""select {_THREAT_COLUMNS} from {_THREATS} where {condition}
        order by {_HAS_TITLE} desc, relevance desc, e.title, e.id limit %(limit)s offset %(offset)s"""
    return fetch_all(db, Threat, query, parameters | {"limit": limit, "offset": offset})


def threats_by_activity(
    db: Database, text: str, entity_type: str | None, limit: int, offset: int
) -> tuple[int, list[ActiveThreat]]:
    """How many entities `find_threats` would find, and a page of them by incidents, then by number of records."""
    with snapshot(db):
        condition, parameters = _matching(db, text, entity_type)
        query = f"""with by_actor as materialized (
                select actor, count(*) as incidents, max(date) as latest from events group by actor
            ), activity as materialized (
                select entity_id, sum(incidents)::int as incidents, max(latest) as latest
                from actor_ties join by_actor using (actor) group by entity_id)
            select {_THREAT_COLUMNS}, e.golden ->> 'country' as country, coalesce(incidents, 0) as incidents, latest
            from {_THREATS} left join activity on activity.entity_id = e.id where {condition}
            order by {_HAS_TITLE} desc, incidents desc, e.records desc, e.title, e.id
            limit %(limit)s offset %(offset)s"""
        total = value(db, f"select count(*) from {_THREATS} where {condition}", parameters)
        return total, fetch_all(db, ActiveThreat, query, parameters | {"limit": limit, "offset": offset})


def threat_counts(db: Database) -> dict[str, int]:
    """By type, for the types that have any entity."""
    return dict(db.execute(f"select e.type, count(*) from {_THREATS} group by 1 order by 1").fetchall())


def _matching(db: Database, text: str, entity_type: str | None) -> tuple[str, dict[str, object]]:
    """A condition on `_THREATS`, with its parameters."""
    parameters: dict[str, object] = {"key": search_key(text), "type": entity_type and among("type", entity_type, TYPES)}
    condition = "e.type = coalesce(%(type)s, e.type)"
    if text.strip():
        exact = f"{condition} and e.id in (select entity_id from threat_names where key = %(key)s)"
        partial = f"{condition} and e.id in (select entity_id from threat_names where strpos(key, %(key)s) > 0)"
        condition = exact if value(db, f"select true from {_THREATS} where {exact} limit 1", parameters) else partial
    return condition, parameters


def threat_details(db: Database, id: str) -> ThreatDetails:
    """The entity with this id, or the one that a contributor or a retired id now belongs to."""
    wanted = parse_id(id)
    with snapshot(db):
        if not (summary := fetch_first(db, ThreatSummary, _SUMMARY, {"id": wanted})):
            raise NotFound(f"no threat entity has or holds the id {wanted}")
        parameters = {"id": summary.id, "status": CONTRIBUTING if summary.status == UNIFIED else STANDALONE}
        return ThreatDetails(
            **vars(summary),
            contributors=fetch_all(db, Contributor, _CONTRIBUTORS, parameters),
            values=fetch_all(db, ThreatValue, _VALUES, parameters),
            conflicts=fetch_all(db, ThreatConflict, _CONFLICTS, parameters),
            links=fetch_all(db, ThreatLink, _LINKS, parameters),
            claims=fetch_all(db, ClaimingGroup, _CLAIMS, parameters),
        )


def actors_named(db: Database, text: str) -> list[str]:
    """The groups, as `events.actor` spells them, of the entities that have this name."""
    return actors_by_name(db, [text])[text]


def actors_by_name(db: Database, texts: Collection[str]) -> dict[str, list[str]]:
    """`actors_named` for many names at once."""
    query = """select named.key, array_agg(distinct other.actor order by other.actor)
        from threat_names named join actor_ties other using (entity_id) where named.key = any(%s) group by 1"""
    by_key: dict[str, list[str]] = dict(db.execute(query, [list(map(search_key, texts))]).fetchall())
    return {text: by_key.get(search_key(text), []) for text in texts}


def is_threat_name(db: Database, text: str) -> bool:
    return bool(value(db, "select true from threat_names where key = %s limit 1", [search_key(text)]))


def search_key(text: str) -> str:
    # PostgreSQL refuses text with a NUL in it.
    return threat_key(text.replace("\0", ""))
