"""The records behind the spellings that match, and the sources that were searched."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from threatres.model.groups import INCIDENTS, ORGANISATIONS
from threatres.model.markings import Tlp
from threatres.screening.rules.findings import ScreenedRecord
from threatres.store.database import Database, array, column, fetch_all
from threatres.store.visibility import has_record_marked, own_marking

_MOST_RECORDS_COUNTED = 5000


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


def with_rest_of_victims(db: Database, observations: Collection[int]) -> set[int]:
    """These observations, and all others of their victims."""
    query = """select others.observation from (
            select distinct m.entity_id from unnest(%s::bigint[]) wanted,
                lateral (select record_id from normalized where seq = wanted offset 0) n,
                lateral (select entity_id, observation from members
                    where record_id = n.record_id and entity_type = 'victim' offset 0) m
            where m.observation = wanted
        ) victims, lateral (select observation from members where entity_id = victims.entity_id offset 0) others"""
    return {*observations, *column(db, query, [array(sorted(observations))])}


def screened_records(db: Database, observations: Iterable[int]) -> list[ScreenedRecord]:
    """Those of these observations that are current and not judged junk.

    Records that share an event which the reader may not see are still grouped by it, and have no `event_id`.
    A record has a victim and an event only if its current version has been resolved.
    """
    # `offset 0` forces one index look-up per row at each step. Without it, the planner joins on record and version
    # together, expects one row, and picks a quadratic plan.
    query = f"""select wanted.seq, n.record_id, o.source, s.kind, greatest(s.tlp, o.tlp) as tlp,
            n.name, n.name_key, n.domain, n.masked, n.actor, n.date, n.date_precision, n.date_meaning, o.reported,
            e.victim_id, (select id from events where id = e.id) as event_id,
            coalesce(e.id, n.record_id) as incident, e.id is not null as resolved, k.reason as skipped,
            array(select vendor from vendor_members where record_id = n.record_id and role = 'customer'
                order by rank) as vendors,
            array(select vendor from vendor_members where event_id = e.id and role = 'inferred') as inferred_vendors
        from unnest(%s::bigint[]) wanted (seq)
        cross join lateral (select * from normalized where seq = wanted.seq offset 0) n
        cross join lateral (select source, fields ->> 'reported' as reported, {own_marking("observations")} as tlp
            from observations where seq = wanted.seq offset 0) o
        join sources s on s.name = o.source
        left join lateral (select id, victim_id from threatres.events where id = (
            select entity_id from members
            where record_id = n.record_id and entity_type = 'event' and observation = wanted.seq) offset 0) e on true
        left join lateral (
            select reason from skips where id = n.record_id and observation = wanted.seq offset 0) k on true
        where k.reason is distinct from 'judged junk' order by wanted.seq"""
    return fetch_all(db, ScreenedRecord, query, [array(sorted(observations))])


def markings_with_data(db: Database) -> list[Tlp]:
    """The markings of the catalogues and reference lists that hold records, and of those records, lowest first."""
    query = f"""select distinct marking from sources s, unnest(enum_range(s.tlp, null)) marking
        where asset_group = any(%s) and name in (select source from parses where records > 0)
            and (marking = s.tlp or {has_record_marked("s.name", "marking")}) order by 1"""
    return list(map(Tlp, column(db, query, [[INCIDENTS, ORGANISATIONS]])))


def sources_with_data(db: Database) -> list[SourceWithData]:
    """The incident sources that hold records which the reader may see."""
    # One hidden record hides all its source's arrivals, but the other records are searched and need their date.
    # A file is dated by its newest record, so such a source's date is that of the newest one that is visible.
    query = """select * from (
            select s.name, s.kind, s.tlp, s.credit, s.licence, least(
                    max(a.seen_at)::date, case when s.name = any(partly_hidden_sources()) then greatest(
                        max(f.as_of)::date, (select max(coalesce(n.reported_date, n.date))
                            from observations o join normalized n using (seq) where o.source = s.name)) end) as day,
                (select count(*) from (
                    select from observations where source = s.name order by type limit %s) some_records) as records
            from sources s join threatres.arrivals a on a.source = s.name join threatres.fetches f using (id)
            where s.asset_group = %s and a.error is null and a.records > 0
            group by 1, 2, 3, 4, 5 offset 0) counted
        where records > 0 order by name"""
    return fetch_all(db, SourceWithData, query, [_MOST_RECORDS_COUNTED, INCIDENTS])
