"""The queries of a lookup."""

from collections.abc import Collection, Iterable, Mapping

from threatres.infrastructure.model.addresses import ResourceKey, first_address, number_range, parent_domains
from threatres.infrastructure.model.entity_types import ADDRESS, ASN, DOMAIN, NETWORK
from threatres.infrastructure.model.lookup import (
    ConflictSide,
    DomainVictim,
    LookupConflict,
    LookupRecord,
    RelatedEntity,
    SightingSummary,
)
from threatres.model.entities import VICTIM
from threatres.model.groups import INFRASTRUCTURE
from threatres.store.database import Database, column, fetch_all, fetch_first, value

_ENTITY_OF = "select entity_id from members m where (m.record_id, m.entity_type) = (o.record_id, o.type)"
# These are scalar subqueries because the planner would answer `exists` by hashing the whole table.
_RECORDS_WHERE = f"""select o.seq, o.record_id, o.source, s.title as source_title, o.type, o.fields,
        s.reliability, s.credit,
        (select id from entities where id = ({_ENTITY_OF})) as entity_id, ({_ENTITY_OF}) is not null as is_resolved,
        (select seq from superseded x where x.seq = o.seq) is null
            and (select id from skips k where k.id = o.record_id) is null as is_current,
        coalesce(sighted, seen.first_seen) as first_seen, coalesce(sighted, seen.last_seen) as last_seen
    from observations o join sources s on s.name = o.source join sightings seen on seen.seq = o.seq,
        cast(substring(o.fields ->> 'occurred' from '^[0-9].*') as timestamptz) sighted
    where seen.first_seen is not null and """

# Types are written into the conditions, so that the planner can use the partial indexes.
_ENCLOSING_NETWORKS = f"""o.type = '{NETWORK}' and enclosing_prefix(o.fields ->> 'key') = any(array(
    select set_masklen(%(first)s::cidr, length) from generate_series(0, masklen(%(first)s::cidr)) length))"""
_ENCLOSING_ASN_BLOCKS = f"""o.type = '{ASN}' and o.fields ->> 'key' like 'AS%%-AS%%'
    and asn_span(o.fields ->> 'key') @> asn_span(%(key)s)"""
_SIGHTINGS = f"o.type = '{ADDRESS}' and o.fields ->> 'key' = %(key)s and o.fields ? 'occurred'"
_LATEST_SIGHTING = f"""o.seq = (
    select seq from current_observations o where {_SIGHTINGS} order by o.fields ->> 'occurred' desc limit 1)"""


def records_about(db: Database, key: ResourceKey) -> list[LookupRecord]:
    """Every version of every record about a key, and about the networks, ASN blocks or domains that contain it.

    An address can have thousands of sightings, so only the latest is included.
    """
    exact = f"o.type = '{key.type}' and o.fields ->> 'key' = any(%(keys)s) and not o.fields ? 'occurred'"
    conditions = {
        ADDRESS: (exact, _LATEST_SIGHTING, _ENCLOSING_NETWORKS),
        NETWORK: (_ENCLOSING_NETWORKS,),
        ASN: (exact, _ENCLOSING_ASN_BLOCKS),
        DOMAIN: (exact,),
    }
    parameters = {
        "key": key.text,
        "keys": parent_domains(key.text) if key.type == DOMAIN else [key.text],
        "first": first_address(key.text),
    }
    by_seq = {
        record.seq: record
        for condition in conditions[key.type]
        for record in fetch_all(db, LookupRecord, _RECORDS_WHERE + condition, parameters)
    }
    # The index has the smallest prefix around each range, which can be larger than the range.
    return [
        record
        for record in by_seq.values()
        if record.type != NETWORK or number_range(record.key).covers(number_range(key.text))
    ]


def sighting_summary(db: Database, address: str) -> SightingSummary | None:
    query = f"""select count(*), min(fields ->> 'occurred') as first_seen, max(fields ->> 'occurred') as last_seen,
            max((fields -> 'score')::float) as highest_score,
            array_remove(array_agg(distinct fields ->> 'layer'), null) as layers
        from current_observations o where {_SIGHTINGS} having count(*) > 0"""
    return fetch_first(db, SightingSummary, query, {"key": address})


def related_entities(db: Database, ids: Collection[str], link_type: str, limit: int) -> list[RelatedEntity]:
    """The entities that are linked to any of these, each with its most confident link."""
    query = """select id, title, round(confidence::numeric, 3)::float as confidence, reason from (
            select distinct on (e.id) e.id, e.title, l.confidence, l.reason from (
                select to_id as other, * from links where from_id = any(%(ids)s::uuid[])
                union all select from_id, * from links where to_id = any(%(ids)s::uuid[])
            ) l join entities e on e.id = l.other
            where l.type = %(type)s order by e.id, l.confidence desc, l.reason
        ) best order by best.confidence desc, title, id limit %(limit)s"""
    return fetch_all(db, RelatedEntity, query, {"ids": list(ids), "type": link_type, "limit": limit})


def victims_among(db: Database, ids: Collection[str], domain: str) -> list[DomainVictim]:
    """These victims, each with the domains that its records give. Those that give `domain` come first."""
    query = f"""select e.id, e.title, array_remove(array_agg(distinct n.domain), null) as domains
        from entities e join members m on m.entity_id = e.id join normalized n using (record_id)
        where e.id = any(%s::uuid[]) and m.entity_type = '{VICTIM}'
        group by e.id, e.title order by bool_or(n.domain = %s) desc nulls last, e.title, e.id"""
    return fetch_all(db, DomainVictim, query, [list(ids), domain])


def conflicts_of(db: Database, ids: Iterable[str]) -> list[LookupConflict]:
    query = """select e.title, c.attribute, c.stated from conflicts c join entities e on e.id = c.entity_id
        where c.entity_id = %s order by c.attribute"""
    return [
        LookupConflict(key, attribute, [ConflictSide(**side) for side in stated])
        for entity_id in ids
        for key, attribute, stated in db.execute(query, [entity_id])
    ]


def asns_of_holder(db: Database, holder_id: str) -> list[str]:
    """This reads the records and not the links, so that it works before a resolve."""
    query = f"""select fields ->> 'key' from current_observations
        where type = '{ASN}' and fields ->> 'holder_id' = %s group by 1 order by length(fields ->> 'key'), 1"""
    return column(db, query, [holder_id])


def catch_all_contacts(db: Database) -> Mapping[str, int]:
    """Each catch-all contact with the number of entities that give it, as of the last published run."""
    # A run's figures are hidden from most readers. A lookup shows only the count of a contact that its reader sees.
    query = """select figures -> 'catch_alls' from threatres.resolves
        where scope = %s and held_because is null order by id desc limit 1"""
    return value(db, query, [INFRASTRUCTURE]) or {}
