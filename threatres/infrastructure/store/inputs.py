"""Reads infrastructure for its resolver, and for the steps that link it."""

from collections.abc import Iterable, Sequence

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
from threatres.infrastructure.rules.cooccurrence import Sighting
from threatres.infrastructure.rules.holders import Candidate
from threatres.infrastructure.rules.resolve import Held
from threatres.model.entities import VICTIM
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Observation
from threatres.store.database import Database, Row, array, column, rows, sync_rows, value

_RECORDS = "select seq, record_id, source, type, fields from current_observations o where source = any(%(sources)s)"


def in_use(db: Database) -> bool:
    query = "select exists (select from parses p join sources s on s.name = p.source where s.asset_group = %s)"
    return bool(value(db, query, [INFRASTRUCTURE]))


def every_record(db: Database, sources: Sequence[str]) -> list[Observation]:
    return _records(db, _RECORDS, {"sources": sources})


def unsettled(db: Database, sources: Sequence[str]) -> tuple[list[Observation], list[str]]:
    """The records of every key whose entity may have changed, and the ids of the entities that they replace.

    Those are the keys of records that are in no entity, that have been revised or redacted, or that a decision names.
    """
    parameters = {"sources": sources, "types": list(TYPES), "scope": INFRASTRUCTURE}
    doubtful = """select id from entities where type = any(%(types)s) and fingerprint = 0
        union select m.entity_id from superseded x join observations o using (seq)
            join members m on (m.record_id, m.observation) = (o.record_id, o.seq) where x.source = any(%(sources)s)
        union select m.entity_id from decisions d join members m on m.record_id in (d.left_record, d.right_record)
            where d.scope = %(scope)s"""
    ids = column(db, doubtful, parameters)
    query = f"""{_RECORDS} and (type, fields ->> 'key') in (
        select type, fields ->> 'key' from ({_RECORDS}) o
            where not exists (select from members m where m.observation = o.seq and m.entity_type = any(%(types)s))
        union select type, fields ->> 'key' from members m join observations o on o.seq = m.observation
            where m.entity_id = any(%(ids)s::uuid[]))"""
    db.execute("set local work_mem = '128MB'")
    records = _records(db, query, parameters | {"ids": array(ids)})
    holding = "select entity_id from members where record_id = any(%s::uuid[])"
    return records, list({*ids, *column(db, holding, [array(one.record_id for one in records)])})


def counts(db: Database) -> dict[str, int]:
    query = "select type, count(*) from entities where type = any(%s) group by type order by type"
    return dict(db.execute(query, [list(TYPES)]).fetchall())


def sighted_addresses(db: Database, keys: Iterable[str]) -> dict[str, str]:
    """Address key to entity id, for those that a sensor saw. Being on a list is no sighting."""
    return _entity_ids(db, ADDRESS, keys, "o.fields ? 'occurred'")


def domain_entities(db: Database, keys: Iterable[str]) -> dict[str, str]:
    """Domain key to entity id, for those that the store holds."""
    return _entity_ids(db, DOMAIN, keys)


def sightings(db: Database) -> tuple[list[Sighting], dict[str, str]]:
    """Every resolved sighting, and the entity id of each sighted address."""
    query = f"""select e.title, date_part('epoch', (o.fields ->> 'occurred')::timestamp), o.fields ->> 'layer',
            (o.fields -> 'score')::float, e.id
        from observations o join members m on (m.record_id, m.observation) = (o.record_id, o.seq)
        join entities e on e.id = m.entity_id
        where o.type = '{ADDRESS}' and o.fields ->> 'occurred' ~ '^[0-9]'"""
    found = db.execute(query).fetchall()
    return [Sighting._make(one[:-1]) for one in found], {one[0]: one[-1] for one in found}


def strongest_pairs(db: Database, limit: int) -> list[Row]:
    query = """select array[a.title, b.title] as addresses, round(l.confidence::numeric, 3)::float as confidence,
            l.reason, l.evidence
        from links l join entities a on a.id = l.from_id join entities b on b.id = l.to_id
        where l.scope = %s order by l.confidence desc, 1 limit %s"""
    return rows(db, query, [CO_OCCURS, limit])


def has_benign_lists(db: Database) -> bool:
    return bool(value(db, "select exists (select from parses where filled ? 'known_benign')"))


def held(db: Database) -> list[Held]:
    """Every domain, and every network or ASN that names a holder or a contact, with just those golden values."""
    attributes = ["holder", "holder_id", "holder_handle", "abuse_contact", "abuse_email"]
    picked = ", ".join(f"'{name}', golden -> '{name}'" for name in attributes)
    query = f"""select id, type, title, jsonb_strip_nulls(jsonb_build_object({picked})) from entities
        where type = %s or (type = any(%s) and golden ?| %s)"""
    return list(map(Held._make, db.execute(query, [DOMAIN, [NETWORK, ASN], attributes])))


def parties(db: Database) -> dict[tuple[str, str], Held]:
    """Organisations and contacts, by type and by each key that they hold."""
    query = """select e.id, e.type, o.fields ->> 'key', e.golden from entities e join members m on m.entity_id = e.id
        join observations o on o.seq = m.observation where e.type = any(%s)"""
    return {(one.type, one.key): one for one in map(Held._make, db.execute(query, [[ORGANISATION, CONTACT]]))}


def publish_holders(db: Database, holders: Iterable[tuple[str, str | None, str | None]]) -> None:
    """Entity id, name key and domain."""
    sync_rows(db, "holders", INFRASTRUCTURE, ("id", "name_key", "domain"), holders)


def victim_candidates(db: Database) -> list[Candidate]:
    query = f"""with matched as (
            select h.id, n.record_id, false as same_domain from holders h join normalized n using (name_key)
            where not (n.masked or n.descriptive or n.cut)
            union all select h.id, n.record_id, true from holders h join normalized n using (domain)
        ), paired as (
            select id, m.entity_id as victim_id, bool_or(same_domain) as same_domain
            from matched join members m using (record_id) where m.entity_type = '{VICTIM}' group by 1, 2
        )
        select e.id, e.type, e.title, coalesce(e.golden ->> 'holder', ''), coalesce(e.golden ->> 'country', ''),
            v.id, coalesce(v.golden ->> 'country', ''), same_domain
        from paired join entities e using (id) join entities v on v.id = victim_id"""
    return list(map(Candidate._make, db.execute(query)))


def _records(db: Database, query: str, parameters: Row) -> list[Observation]:
    """In an order that does not depend on arrival."""
    return sorted(map(Observation._make, db.execute(query, parameters).fetchall()), key=lambda one: one.record_id)


def _entity_ids(db: Database, entity_type: str, keys: Iterable[str], where: str = "true") -> dict[str, str]:
    # The type is written into the query, so that the planner can use the partial index.
    query = f"""select wanted.key, found.entity_id from unnest(%s::text[]) wanted(key), lateral (
        select m.entity_id from observations o join members m on (m.record_id, m.observation) = (o.record_id, o.seq)
        where o.type = '{entity_type}' and o.fields ->> 'key' = wanted.key and {where} limit 1) found"""
    return dict(db.execute(query, [list(keys)]).fetchall())
