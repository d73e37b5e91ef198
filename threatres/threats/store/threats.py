"""Finds and opens up threat entities, for the command line, the API and the pages alike."""

from threatres.model.access import User
from threatres.model.errors import NotFound
from threatres.model.ids import parse_id
from threatres.model.markings import Tlp
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader
from threatres.store.database import Database, Row, column, rows, snapshot, value
from threatres.threats.model.entity_types import CONTRIBUTING, EDIT, STANDALONE, UNIFIED
from threatres.threats.model.names import threat_key

# It halves with each half-life since the entity was last observed or, if no source dates it, first published.
_RELEVANCE = (
    "power(0.5, least(1000, greatest(0, current_date - coalesce(t.dated, e.issued_at::date))::float / t.half_life))"
)
_LISTED = f"""e.id, e.type, e.title,
    array(select name from threat_names where entity_id = e.id and name <> e.title order by key, name) as aliases,
    t.status, e.tlp, e.sources, {_RELEVANCE} as relevance"""


def find(
    db: Database, user: User, text: str = "", entity_type: str | None = None, limit: int = 50, offset: int = 0
) -> list[Row]:
    """The entities that have this very name, or else those with a name that holds it. Titles rank before aliases."""
    key = threat_key(text.replace("\0", ""))
    parameters = reader(db, user) | {"key": key, "type": entity_type, "limit": limit, "offset": offset}
    entities = f"""from threat_entities t join entities e using (id)
        where {VISIBLE_ENTITY} and e.type = coalesce(%(type)s, e.type)"""
    exact, partial = (
        f"and e.id in (select entity_id from threat_names where {test})"
        for test in ("key = %(key)s", "strpos(key, %(key)s) > 0")
    )
    named = (
        ""
        if not text.strip()
        else exact
        if value(db, f"select true {entities} {exact} limit 1", parameters)
        else partial
    )
    return rows(
        db,
        f"""select {_LISTED} {entities} {named}
        order by exists (select from threat_names n
                where n.entity_id = e.id and n.key = %(key)s and e.golden -> 'name' ? n.name) desc,
            relevance desc, e.title, e.id
        limit %(limit)s offset %(offset)s""",
        parameters,
    )


def details(db: Database, user: User, id: str) -> Row:
    """The entity with this id, or the one that a contributor or a retired id now belongs to."""
    with snapshot(db):
        seen = reader(db, user) | {"id": parse_id(id), "edit": EDIT}
        found = rows(
            db,
            f"""select {_LISTED}, t.source_name, t.reliability, t.half_life, e.owning_group, e.golden, e.changed_at
            from threat_entities t join entities e using (id)
            where {VISIBLE_ENTITY} and e.id in (
                select %(id)s::uuid union all select redirect from retired_ids where id = %(id)s
                union all select entity_id from members m join observations o on o.seq = m.observation
                where m.record_id = %(id)s and {VISIBLE_OBSERVATION})""",
            seen,
        )
        if not found:
            raise NotFound(f"no threat entity has or holds the id {seen['id']}")
        entity = found[0]
        seen |= {"id": entity["id"], "status": CONTRIBUTING if entity["status"] == UNIFIED else STANDALONE}
        return entity | {name: rows(db, query, seen) for name, query in _PARTS.items()}


def actors_named(db: Database, text: str, clearance: Tlp, groups: tuple[str, ...] | None = ()) -> list[str]:
    """The claiming groups, as `events.actor` spells them, of the entities that have this name."""
    query = f"""select distinct own.actor from threat_names n join entities e on e.id = n.entity_id
        join threat_names own on own.entity_id = e.id
        where n.key = %(key)s and own.actor is not null and {VISIBLE_ENTITY} order by 1"""
    user = User("", clearance=clearance, groups=groups)
    return column(db, query, reader(db, user) | {"key": threat_key(text.replace("\0", ""))})


_PARTS = {
    "contributors": f"""select m.record_id as id, %(status)s as status, o.source, s.reliability, s.credit, o.fields,
            coalesce(o.fields ->> 'tlp', s.tlp::text) as tlp, m.rule, m.evidence, (
                select o.fields from members own join observations o on o.seq = own.observation
                where own.entity_id = m.entity_id and own.rule = %(edit)s and own.matched = m.record_id
                    and {VISIBLE_OBSERVATION}) as edit
        from members m join observations o on o.seq = m.observation join sources s on s.name = o.source
        where m.entity_id = %(id)s and o.type <> %(edit)s and {VISIBLE_OBSERVATION}
        order by s.reliability, o.source, m.record_id""",
    "values": f"""select g.attribute, g.value, o.source, o.record_id
        from golden_values g left join lateral (
            -- The offset keeps this a look-up: the planner expects many golden values, and would scan the table.
            select * from observations o where o.seq = g.observation and {VISIBLE_OBSERVATION} offset 0) o on true
        where g.entity_id = %(id)s order by g.attribute, g.value""",
    "conflicts": """select attribute, stated from conflicts
        where entity_id = %(id)s and tlp <= %(clearance)s::tlp order by attribute""",
    "links": f"""select l.type, l.from_id = %(id)s as outward, e.id, e.type as entity_type, e.title, l.reason
        from links l join entities e on e.id = case when l.from_id = %(id)s then l.to_id else l.from_id end
        where %(id)s in (l.from_id, l.to_id) and {VISIBLE_ENTITY} order by l.type, e.title""",
    "claims": """select actor, count(*) as events from events
        where actor in (select actor from threat_names where entity_id = %(id)s) and not sources && %(hidden)s::text[]
        group by actor order by actor""",
}
