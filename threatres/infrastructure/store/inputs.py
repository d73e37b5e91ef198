"""The queries of the infrastructure resolver, and of the steps that link its entities."""

from collections.abc import Iterable, Sequence

from threatres.infrastructure.model.cooccurrence import CooccurrenceLink, Sighting
from threatres.infrastructure.model.entity_types import (
    ADDRESS,
    ASN,
    CO_OCCURS,
    CONTACT,
    DOMAIN,
    NETWORK,
    ORGANISATION,
    TYPES,
)
from threatres.infrastructure.rules.holders import HeldResource, HolderKeys, HolderMatch, RegistryParty
from threatres.model.entities import VICTIM
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Observation
from threatres.store.database import Database, Parameters, array, column, columns_of, fetch_all, value
from threatres.store.syncing import sync_rows

_RECORDS = f"select {columns_of(Observation)} from current_observations o where source = any(%(sources)s)"
_HOLDER_ATTRIBUTES = ["holder", "holder_id", "holder_handle", "abuse_contact", "abuse_email"]


def all_records(db: Database, sources: Sequence[str]) -> list[Observation]:
    return _sorted_records(db, _RECORDS, {"sources": sources})


def changed_records(db: Database, sources: Sequence[str]) -> tuple[list[Observation], list[str]]:
    """All records of the keys whose entities may have changed, and the ids of those entities.

    A key may have changed if one of its records is new, revised or redacted, or is named by a decision.
    """
    parameters = {"sources": sources, "types": list(TYPES), "scope": INFRASTRUCTURE}
    outdated = """select id from entities where type = any(%(types)s) and fingerprint = 0
        union select m.entity_id from superseded x join observations o using (seq)
            join members m on (m.record_id, m.observation) = (o.record_id, o.seq) where x.source = any(%(sources)s)
        union select m.entity_id from decisions d join members m on m.record_id in (d.left_record, d.right_record)
            where d.scope = %(scope)s"""
    outdated_ids = column(db, outdated, parameters)
    query = f"""{_RECORDS} and (type, fields ->> 'key') in (
        select type, fields ->> 'key' from ({_RECORDS}) o
            where not exists (select from members m where m.observation = o.seq and m.entity_type = any(%(types)s))
        union select type, fields ->> 'key' from members m join observations o on o.seq = m.observation
            where m.entity_id = any(%(ids)s::uuid[]))"""
    db.execute("set local work_mem = '128MB'")
    records = _sorted_records(db, query, parameters | {"ids": array(outdated_ids)})
    entities_of_records = "select entity_id from members where record_id = any(%s::uuid[])"
    affected_ids = column(db, entities_of_records, [array(record.record_id for record in records)])
    return records, list({*outdated_ids, *affected_ids})


def entity_counts(db: Database) -> dict[str, int]:
    query = "select type, count(*) from entities where type = any(%s) group by type order by type"
    return dict(db.execute(query, [list(TYPES)]).fetchall())


def sighted_addresses(db: Database, keys: Iterable[str]) -> dict[str, str]:
    """The entity id of each of these addresses that a sensor saw. An address that is only on a list is left out."""
    return _entity_ids(db, ADDRESS, keys, "o.fields ? 'occurred'")


def domain_entities(db: Database, keys: Iterable[str]) -> dict[str, str]:
    """The entity id of each of these domains that the store has."""
    return _entity_ids(db, DOMAIN, keys)


def resolved_sightings(db: Database) -> list[Sighting]:
    query = f"""select e.title as address, date_part('epoch', (o.fields ->> 'occurred')::timestamp) as seconds,
            o.fields ->> 'layer' as layer, (o.fields -> 'score')::float as score, e.id as entity_id
        from observations o join members m on (m.record_id, m.observation) = (o.record_id, o.seq)
        join entities e on e.id = m.entity_id
        where o.type = '{ADDRESS}' and o.fields ->> 'occurred' ~ '^[0-9]'"""
    return fetch_all(db, Sighting, query)


def strongest_pairs(db: Database, limit: int) -> list[CooccurrenceLink]:
    query = """select array[a.title, b.title] as addresses, round(l.confidence::numeric, 3)::float as confidence,
            l.reason, l.evidence
        from links l join entities a on a.id = l.from_id join entities b on b.id = l.to_id
        where l.scope = %s order by l.confidence desc, 1 limit %s"""
    return fetch_all(db, CooccurrenceLink, query, [CO_OCCURS, limit])


def has_benign_lists(db: Database) -> bool:
    return bool(value(db, "select exists (select from parses where filled ? 'known_benign')"))


def held_resources(db: Database) -> list[HeldResource]:
    """Every domain, and every network or ASN that names a holder or a contact."""
    query = """select id, type, title as key, golden ->> 'holder' as holder, golden ->> 'holder_id' as holder_id,
            golden ->> 'holder_handle' as holder_handle, golden -> 'abuse_contact' as abuse_contact,
            golden -> 'abuse_email' as abuse_email
        from entities where type = %s or (type = any(%s) and golden ?| %s)"""
    return fetch_all(db, HeldResource, query, [DOMAIN, [NETWORK, ASN], _HOLDER_ATTRIBUTES])


def registry_parties(db: Database) -> list[RegistryParty]:
    query = """select e.id, e.type, o.fields ->> 'key' as key, e.golden -> 'email' ->> 0 as first_email
        from entities e join members m on m.entity_id = e.id join observations o on o.seq = m.observation
        where e.type = any(%s)"""
    return fetch_all(db, RegistryParty, query, [[ORGANISATION, CONTACT]])


def publish_holders(db: Database, holders: Iterable[HolderKeys]) -> None:
    sync_rows(db, "holders", INFRASTRUCTURE, HolderKeys._fields, holders)


def holder_matches(db: Database) -> list[HolderMatch]:
    query = f"""with matched as (
            select h.id, n.record_id, false as same_domain from holders h join normalized n using (name_key)
            where not (n.masked or n.descriptive or n.cut)
            union all select h.id, n.record_id, true from holders h join normalized n using (domain)
        ), paired as (
            select id, m.entity_id as victim_id, bool_or(same_domain) as same_domain
            from matched join members m using (record_id) where m.entity_type = '{VICTIM}' group by 1, 2
        )
        select e.id, e.type, e.title as key, coalesce(e.golden ->> 'holder', '') as holder,
            coalesce(e.golden ->> 'country', '') as country,
            victim_id, coalesce(v.golden ->> 'country', '') as victim_country, same_domain
        from paired join entities e using (id) join entities v on v.id = victim_id"""
    return fetch_all(db, HolderMatch, query)


def _sorted_records(db: Database, query: str, parameters: Parameters) -> list[Observation]:
    """Sorted by id, so that the result does not depend on the order of arrival."""
    return sorted(fetch_all(db, Observation, query, parameters), key=lambda record: record.record_id)


def _entity_ids(db: Database, entity_type: str, keys: Iterable[str], where: str = "true") -> dict[str, str]:
    # The type is written into the query, so that the planner can use the partial index.
    query = f"""select wanted.key, found.entity_id from unnest(%s::text[]) wanted(key), lateral (
        select m.entity_id from observations o join members m on (m.record_id, m.observation) = (o.record_id, o.seq)
        where o.type = '{entity_type}' and o.fields ->> 'key' = wanted.key and {where} limit 1) found"""
    return dict(db.execute(query, [list(keys)]).fetchall())
