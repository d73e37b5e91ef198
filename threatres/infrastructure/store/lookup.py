"""The queries behind a lookup. Each takes the sources that are `hidden` from the reader, and leaves them out."""

from collections.abc import Collection, Iterable, Sequence

from threatres.infrastructure.model.addresses import Key, first_address, parent_domains, span
from threatres.infrastructure.model.answers import Activity, Claim, Conflict, Related, Statement
from threatres.infrastructure.model.entity_types import ADDRESS, ASN, DOMAIN, NETWORK
from threatres.model.records import Observation
from threatres.store.database import Database, column

# Scalar subqueries, since the planner answers `exists` here by reading the whole table into a hash.
_STATEMENTS = """select o.seq, o.record_id, o.source, o.type, o.fields,
        (select entity_id from members m where (m.record_id, m.entity_type) = (o.record_id, o.type)),
        (select seq from superseded x where x.seq = o.seq) is null
            and (select id from skips k where k.id = o.record_id) is null,
        s.reliability, s.credit, coalesce(sighted, seen.first_seen), coalesce(sighted, seen.last_seen)
    from observations o join sources s on s.name = o.source join sightings seen on seen.seq = o.seq,
        cast(substring(o.fields ->> 'occurred' from '^[0-9].*') as timestamptz) sighted
    where o.source <> all(%(hidden)s) and seen.first_seen is not null and """

# Types are written into the conditions, so that the planner can use the partial indexes.
_NETWORKS = f"""o.type = '{NETWORK}' and enclosing_prefix(o.fields ->> 'key') = any(array(
    select set_masklen(%(first)s::cidr, length) from generate_series(0, masklen(%(first)s::cidr)) length))"""
_ASN_BLOCKS = f"""o.type = '{ASN}' and o.fields ->> 'key' like 'AS%%-AS%%'
    and asn_span(o.fields ->> 'key') @> asn_span(%(key)s)"""
_SIGHTED = f"o.type = '{ADDRESS}' and o.fields ->> 'key' = %(key)s and o.fields ? 'occurred'"


def statements(db: Database, key: Key, hidden: Sequence[str]) -> list[Statement]:
    """Every version of every record about a key, and about the networks, blocks or domains that hold it.

    Of an address's sightings, which can be thousands, only the latest is given.
    """
    exact = f"o.type = '{key.type}' and o.fields ->> 'key' = any(%(keys)s) and not o.fields ? 'occurred'"
    latest = f"""o.seq = (select seq from current_observations o where {_SIGHTED} and o.source <> all(%(hidden)s)
        order by o.fields ->> 'occurred' desc limit 1)"""
    conditions = {ADDRESS: (exact, latest, _NETWORKS), NETWORK: (_NETWORKS,), ASN: (exact, _ASN_BLOCKS)}
    parameters = {
        "key": key.text,
        "keys": parent_domains(key.text) if key.type == DOMAIN else [key.text],
        "first": first_address(key.text),
        "hidden": list(hidden),
    }
    found = {
        one[0]: Statement(Observation(*one[:5]), *one[5:])
        for condition in conditions.get(key.type, (exact,))
        for one in db.execute(_STATEMENTS + condition, parameters)
    }
    return [one for one in found.values() if one.observation.type != NETWORK or span(one.key).covers(span(key.text))]


def activity(db: Database, address: str, hidden: Sequence[str]) -> Activity | None:
    query = f"""select count(*), min(fields ->> 'occurred'), max(fields ->> 'occurred'),
            max((fields -> 'score')::float), array_remove(array_agg(distinct fields ->> 'layer'), null)
        from current_observations o where {_SIGHTED} and source <> all(%(hidden)s) having count(*) > 0"""
    found = db.execute(query, {"key": address, "hidden": list(hidden)}).fetchone()
    return Activity(*found) if found else None


def related(db: Database, ids: Collection[str], link_type: str, hidden: Sequence[str], limit: int) -> list[Related]:
    query = """select e.id, e.title, round(l.confidence::numeric, 3)::float, l.reason from (
            select to_id as other, * from links where from_id = any(%(ids)s::uuid[])
            union all select from_id, * from links where to_id = any(%(ids)s::uuid[])
        ) l join entities e on e.id = l.other
        where l.type = %(type)s and not e.sources && %(hidden)s::text[]
        order by l.confidence desc, e.title limit %(limit)s"""
    parameters = {"ids": list(ids), "type": link_type, "hidden": list(hidden), "limit": limit}
    return list({one[0]: Related(*one) for one in reversed(db.execute(query, parameters).fetchall())}.values())[::-1]


def conflicts(db: Database, ids: Iterable[str], hidden: Sequence[str]) -> list[Conflict]:
    query = """select e.title, c.attribute, c.stated from conflicts c join entities e on e.id = c.entity_id
        where c.entity_id = %s and not e.sources && %s::text[] order by c.attribute"""
    return [
        Conflict(key, attribute, [Claim(one["value"], one["source"]) for one in stated])
        for entity_id in ids
        for key, attribute, stated in db.execute(query, [entity_id, list(hidden)])
    ]


def asns_of_holder(db: Database, holder_id: str, hidden: Sequence[str]) -> list[str]:
    """From the records and not from links, so that it needs no resolve."""
    query = f"""select fields ->> 'key' from current_observations
        where type = '{ASN}' and fields ->> 'holder_id' = %s and source <> all(%s)
        group by 1 order by length(fields ->> 'key'), 1"""
    return column(db, query, [holder_id, list(hidden)])
