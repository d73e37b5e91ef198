"""What screening reads: every spelling in the catalogues, and the records behind those that match."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from threatres.collect.store.fetches import stored_sources
from threatres.incidents.vendors.store.customers import customers_filed_for
from threatres.model.decisions import Verdict
from threatres.model.groups import INCIDENTS, ORGANISATIONS
from threatres.model.markings import Tlp
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import Name, parse_name
from threatres.resolution.store.decisions import decisions_in_force, last_decision
from threatres.resolution.store.resolves import last_run
from threatres.screening.rules.findings import ScreenedRecord
from threatres.screening.rules.probes import Probes
from threatres.screening.rules.spellings import Spelling
from threatres.store.database import Database, Parameters, array, column, columns_of, fetch_all

_TRIGRAM_LENGTH, _MOST_RECORDS_COUNTED = 3, 5000
# `offset 0` makes each pattern one look-up in an index. The condition on other keys is that of their index.
_PROBED = """(
    select n.* from unnest(%(keys)s::text[]) pattern,
        lateral (select * from normalized where name_key like pattern offset 0) n
    union select n.* from unnest(%(keys)s::text[]) pattern, lateral (
        select * from normalized
        where other_keys(domain, alias_keys, remark_keys, party_keys)
                like replace('%% ' || pattern || ' %%', '%% %%', '%%')
            and (name_key <> split_part(domain, '.', 1) or coalesce(alias_keys, remark_keys, party_keys) is not null)
        offset 0) n
    union select n.* from unnest(%(words)s::text[]) word, lateral (
        select * from normalized
        where name_key like '%%' || word || '%%' and ' ' || tokens || ' ' like '%% ' || word || ' %%' offset 0) n
    union select n.* from unnest(%(short_words)s::text[]) word, lateral (
        select * from normalized where name_key like word || '%%' and tokens like word || ' %%' offset 0) n
    union select * from normalized where domain = any(%(domains)s::text[])
    union select * from normalized where masked and length(name) = any(%(lengths)s::integer[]))"""


@dataclass(frozen=True)
class SourceWithData:
    name: str
    kind: str
    # Counted only up to a few thousand.
    records: int
    tlp: Tlp
    credit: str
    licence: str
    # The day on which its newest data was true.
    day: date


def matching_state(db: Database) -> object:
    """A value that changes whenever matches could change for any reason other than a resolve."""
    names = db.execute("select count(*), sum(seq), max(rules_version) from normalized").fetchone()
    ties = (run := last_run(db, ORGANISATIONS)) and run.inputs, last_decision(db, ORGANISATIONS)
    return names, last_decision(db, INCIDENTS), stored_sources(db), ties


def spellings(db: Database, probes: Probes | None = None) -> list[Spelling]:
    """Every spelling, or at least those that the probes ask for."""
    if not probes:
        return _spellings(db, "normalized")
    short_words = {word for word in probes.words if len(word) < _TRIGRAM_LENGTH}
    parameters = {
        "words": list(probes.words - short_words),
        "short_words": list(short_words),
        "keys": list(probes.keys),
        "domains": list(probes.domains),
        "lengths": list(probes.mask_lengths),
    }
    return _spellings(db, _PROBED, parameters)


def spellings_of(db: Database, observations: Iterable[int]) -> list[Spelling]:
    return _spellings(db, "(select * from normalized where seq = any(%s::bigint[]))", [array(observations)])


def _spellings(db: Database, rows: str, parameters: Parameters = None) -> list[Spelling]:
    db.execute("set local work_mem = '128MB'")
    query = f"""select {columns_of(Spelling)} from (
        select name_key as key, tokens, domain, alias_keys as aliases, remark_keys as remarks, party_keys as parties,
            is_address, cut, descriptive, case when masked then name end as mask,
            octet_length(name) > length(name) and name ~ '[äöüøÄÖÜØ]' as has_umlaut,
            string_agg(seq::text, ' ') as observations
        from {rows} n group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) spellings"""
    # There can be very many spellings, and `_make` is several times faster than a row factory.
    return [*map(Spelling._make, db.execute(query, parameters).fetchall()), *_decided_aliases(db), *_filed_for(db)]


def _decided_aliases(db: Database) -> Iterator[Spelling]:
    """The aliases that people have pinned to records, as further spellings of those records."""
    aliases = [decision for decision in decisions_in_force(db, INCIDENTS) if decision.verdict is Verdict.ALIAS]
    if not aliases:
        return
    query = "select record_id, seq::text from normalized where record_id = any(%s::uuid[])"
    observation_of: dict[str, str] = dict(db.execute(query, [array(alias.left for alias in aliases)]).fetchall())
    for alias in aliases:
        if alias.value and alias.left in observation_of and (name := parse_name(alias.value)).key:
            yield _spelling(name, observation_of[alias.left])


def _filed_for(db: Database) -> Iterator[Spelling]:
    """The customers that records in a vendor's name are about. Having a party makes each match only possible."""
    for customer, vendor, observation in customers_filed_for(db):
        yield _spelling(parse_name(customer), str(observation))._replace(parties=(parse_name(vendor).key,))


def _spelling(name: Name, observation: str) -> Spelling:
    return Spelling(
        key=name.key,
        tokens=" ".join(name.tokens),
        domain=registrable_domain(name.host) or None,
        aliases=(),
        remarks=(),
        parties=(),
        is_address=name.is_address,
        cut=False,
        descriptive=False,
        has_umlaut=False,
        mask=None,
        observations=observation,
    )


def observations_of(db: Database, records: Iterable[str]) -> list[int]:
    """The observations that these records were last resolved with."""
    query = "select observation from members where record_id = any(%s::uuid[]) and entity_type = 'victim'"
    return column(db, query, [array(records)])


def records_with_victims(db: Database, observations: Iterable[int]) -> list[ScreenedRecord]:
    """The given observations, and all others of their victims, except those judged junk.

    Records that share an event which the reader may not see are still grouped by it, and have no `event_id`.
    A record has a victim and an event only if its current version has been resolved.
    """
    # `offset 0` forces one index look-up per row at each step. Without it, the planner joins on record and version
    # together, expects one row, and picks a quadratic plan.
    query = """with matched as materialized (select unnest(%(matched)s::bigint[]) as seq),
        victims as materialized (
            select distinct m.entity_id from matched,
                lateral (select record_id from normalized where seq = matched.seq offset 0) n,
                lateral (select entity_id, observation from members
                    where record_id = n.record_id and entity_type = 'victim' offset 0) m
            where m.observation = matched.seq
        ), wanted as materialized (
            select seq from matched union select m.observation from victims,
                lateral (select observation from members where entity_id = victims.entity_id offset 0) m
        )
        select wanted.seq, n.record_id, o.source, s.kind, s.tlp, n.name, n.name_key, n.domain, n.masked, n.actor,
            n.date, n.date_precision, n.date_meaning, o.reported,
            e.victim_id, (select id from events where id = e.id) as event_id,
            coalesce(e.id, n.record_id) as incident, e.id is not null as resolved, k.reason as skipped,
            array(select vendor from vendor_members where record_id = n.record_id and role = 'customer'
                order by rank) as vendors,
            array(select vendor from vendor_members where event_id = e.id and role = 'inferred') as inferred_vendors
        from wanted
        cross join lateral (select * from normalized where seq = wanted.seq offset 0) n
        cross join lateral (
            select source, fields ->> 'reported' as reported from observations where seq = wanted.seq offset 0) o
        join sources s on s.name = o.source
        left join lateral (select id, victim_id from threatres.events where id = (
            select entity_id from members
            where record_id = n.record_id and entity_type = 'event' and observation = wanted.seq) offset 0) e on true
        left join lateral (
            select reason from skips where id = n.record_id and observation = wanted.seq offset 0) k on true
        where k.reason is distinct from 'judged junk' order by wanted.seq"""
    return fetch_all(db, ScreenedRecord, query, {"matched": array(observations)})


def sources_with_data(db: Database) -> list[SourceWithData]:
    """The incident sources that hold records."""
    query = """select s.name, s.kind, s.tlp, s.credit, s.licence, max(a.seen_at)::date as day,
            (select count(*) from (select from observations where source = s.name limit %s) some_records) as records
        from sources s join arrivals a on a.source = s.name
        where s.asset_group = %s and a.error is null and a.records > 0
        group by 1, 2, 3, 4, 5 order by s.name"""
    return fetch_all(db, SourceWithData, query, [_MOST_RECORDS_COUNTED, INCIDENTS])
