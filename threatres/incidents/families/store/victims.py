"""Finds victims by name key, domain or record, with what their records say of who they are."""

from collections.abc import Collection
from itertools import groupby
from operator import attrgetter

from threatres.incidents.families.model import KnownVictim
from threatres.incidents.families.rules.recognition import VictimRecord, known_victim
from threatres.organisations.rules.keys import ENDINGS
from threatres.store.database import Database, array, column, fetch_all

_ONLY_ENDINGS = f"^({'|'.join(sorted(ENDINGS))})*$"


def _victim_of(record: str) -> str:
    """SQL for a record's victim, or for the record itself while it waits to be resolved."""
    member = f"select entity_id from members where record_id = {record} and entity_type = 'victim'"
    return f"coalesce(({member}), (select {record} where not exists (select from skips where id = {record})))"


# In these queries `offset 0` keeps one index look-up for each key, however many keys there are.
_FOUND = f"""select distinct {_victim_of("found.record_id")} from (
    select n.record_id from unnest(%(keys)s::text[]) wanted, lateral (
        select record_id from normalized
        where name_key collate "C" >= wanted and name_key collate "C" < wanted || '{{'
            and substr(name_key, length(wanted) + 1) ~ %(endings)s offset 0) n
    union all select n.record_id from unnest(%(domains)s::text[]) wanted,
        lateral (select record_id from normalized where domain = wanted offset 0) n) found"""
_RECORDS = f"""with records as materialized (
        select victim_id, n.record_id, n.name, n.domain, o.address, o.country, o.region,
            extract(year from n.date)::int as year, n.seq is distinct from m.observation as is_waiting
        from unnest(%s::uuid[]) victim_id, lateral (
            select record_id, observation from members where entity_id = victim_id union all select victim_id, null) m,
        lateral (
            select seq, fields ->> 'domain' as address, fields ->> 'country' as country, fields ->> 'region' as region
            from observations where record_id = m.record_id offset 0) o,
        lateral (select * from normalized where seq = o.seq offset 0) n
    ), domains as materialized (
        select domain, (select count(distinct {_victim_of("n.record_id")}) from normalized n where n.domain = d.domain)
        from (select distinct domain from records where domain is not null) d
    ) select records.*, coalesce(domains.count, 0) as victims_on_domain from records left join domains using (domain)
    order by victim_id, record_id"""


def victims_named(db: Database, keys: Collection[str], domains: Collection[str]) -> list[str]:
    """The ids of the victims that may have one of these name keys, or that have one of these domains."""
    parameters = {"keys": list(keys), "domains": list(domains), "endings": _ONLY_ENDINGS}
    return list(filter(None, column(db, _FOUND, parameters)))


def victims_of_records(db: Database, records: Collection[str]) -> dict[str, str]:
    """Record id to victim id. A record that resolution set aside has none."""
    query = f"select wanted, {_victim_of('wanted')} from unnest(%s::uuid[]) wanted"
    return {record: victim for record, victim in db.execute(query, [array(records)]) if victim}


def known_victims(db: Database, ids: Collection[str]) -> list[KnownVictim]:
    records = fetch_all(db, VictimRecord, _RECORDS, [array(ids)])
    return [known_victim(list(own)) for _, own in groupby(records, attrgetter("victim_id"))]
