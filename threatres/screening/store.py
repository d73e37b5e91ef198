"""What screening reads: every spelling in the catalogues, and the records behind those that match."""

from collections.abc import Iterable, Iterator

from threatres.collect.store.fetches import stored_sources
from threatres.model.decisions import Verdict
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import parse_name
from threatres.resolution.store.decisions import decisions_in_force, last_decision
from threatres.screening.rules.findings import ScreenedRecord
from threatres.screening.rules.spellings import Spelling
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, Row, array, column, rows


def state(db: Database) -> object:
    """Changes whenever `spellings` or `evidence` can, other than by a resolve."""
    names = db.execute("select count(*), sum(seq), max(rules_version) from normalized").fetchone()
    return names, last_decision(db, INCIDENTS), stored_sources(db)


def spellings(db: Database) -> list[Spelling]:
    db.execute("set local work_mem = '128MB'")
    query = """select name_key, tokens, domain, alias_keys, remark_keys, party_keys, is_address, cut, descriptive,
            case when masked then name end, string_agg(seq::text, ' ')
        from normalized group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10"""
    return [*map(Spelling._make, db.execute(query).fetchall()), *_decided_aliases(db)]


def _decided_aliases(db: Database) -> Iterator[Spelling]:
    aliases = [one for one in decisions_in_force(db, INCIDENTS) if one.verdict is Verdict.ALIAS and one.value]
    query = "select record_id, seq::text from normalized where record_id = any(%s::uuid[])"
    current: dict[str, str] = (
        dict(db.execute(query, [array(one.left for one in aliases)]).fetchall()) if aliases else {}
    )
    for alias in aliases:
        if alias.left in current and (name := parse_name(alias.value or "")).key:
            domain = registrable_domain(name.host) or None
            yield Spelling(
                name.key,
                " ".join(name.tokens),
                domain,
                (),
                (),
                (),
                name.is_address,
                False,
                False,
                None,
                current[alias.left],
            )


def evidence(db: Database, observations: Iterable[int], clearance: Tlp) -> list[ScreenedRecord]:
    """The given observations, and all others of their victims, less those above clearance or judged junk.

    A record's place counts only if it was resolved in its present version.
    """
    # Each step is one index look-up per row, which `offset 0` holds the planner to. Left to join on record and
    # version together, it expects one row and picks a quadratic plan.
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
        select wanted.seq, n.record_id, o.source, s.kind, s.tlp::text, n.name, n.name_key, n.domain, n.masked, n.actor,
            n.date, n.date_precision, n.date_meaning, o.reported,
            e.victim_id, case when not e.sources && %(hidden)s then e.id end, coalesce(e.id, n.record_id),
            e.id is not null, k.reason
        from wanted
        cross join lateral (select * from normalized where seq = wanted.seq offset 0) n
        cross join lateral (
            select source, fields ->> 'reported' as reported from observations where seq = wanted.seq offset 0) o
        join sources s on s.name = o.source
        left join lateral (select id, victim_id, sources from events where id = (
            select entity_id from members
            where record_id = n.record_id and entity_type = 'event' and observation = wanted.seq) offset 0) e on true
        left join lateral (
            select reason from skips where id = n.record_id and observation = wanted.seq offset 0) k on true
        where s.tlp <= %(clearance)s and k.reason is distinct from 'judged junk' order by wanted.seq"""
    parameters = {"matched": array(observations), "clearance": clearance.value, "hidden": hidden_sources(db, clearance)}
    return list(map(ScreenedRecord._make, db.execute(query, parameters).fetchall()))


def unsettled(db: Database, records: Iterable[str]) -> set[str]:
    """Those of these records that were placed in a version which is no longer the current one."""
    query = """select record_id from members m where record_id = any(%s::uuid[]) and entity_type = 'event'
        and not exists (select from normalized n where n.seq = m.observation offset 0)"""
    return set(column(db, query, [array(records)]))


def backfilled(db: Database, observations: Iterable[int], after: int) -> set[int]:
    """Those that came with a source's first load since observation `after`, its history, or a month long past."""
    query = r"""select o.seq from observations o where o.seq = any(%s::bigint[]) and (
            o.source in (select source from parses group by source having min(lower(holds)) > %s)
            or (select f.period = 'history'
                    or f.period ~ '^\d{4}-\d\d$' and f.period < to_char(f.fetched_at - interval '7 days', 'YYYY-MM')
                from fetches f where (f.source, f.payload) = (o.source, o.payload) order by f.id limit 1))"""
    return set(column(db, query, [array(observations), after]))


def data_dates(db: Database, clearance: Tlp) -> list[Row]:
    """Each incident source that holds records, with its terms and the day that its newest data was true."""
    query = """select s.name, s.tlp, s.credit, s.licence, max(a.seen_at)::date as day
        from sources s join arrivals a on a.source = s.name
        where s.asset_group = %s and s.tlp <= %s and a.error is null and a.records > 0
        group by s.name order by s.name"""
    return rows(db, query, [INCIDENTS, clearance.value])
