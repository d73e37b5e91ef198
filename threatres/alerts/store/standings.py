"""Reads a watchlist's stored matches, with their records and incidents, as the connection's reader sees them."""

import datetime
from collections.abc import Iterable
from typing import NamedTuple

from threatres.alerts.rules.standings import DismissedVictim
from threatres.incidents.fields import Event
from threatres.incidents.store.events import with_fields
from threatres.model.markings import Tlp
from threatres.screening.rules.ties import Relation
from threatres.store.database import Database, array, fetch_all
from threatres.store.visibility import own_marking


class VisibleMatch(NamedTuple):
    supplier_key: str
    # Of the victim, or of a record that has none yet.
    id: str
    # The same, or that of the matched record if the reader may not see its victim.
    shown_id: str
    victim: str
    status: str
    relation: Relation
    reason: str
    is_doubtful_tie: bool
    records: list[str]


class SightedRecord(NamedTuple):
    record_id: str
    source: str
    # None unless it has a marking of its own.
    tlp: Tlp | None
    name: str
    actor: str | None
    date: datetime.date | None
    date_precision: str | None
    date_meaning: str | None
    reported: str | None
    incident_type: str | None
    data_types: list[str] | None
    affected: int | None
    affected_unit: str | None
    # None until its current version is resolved. The reader may not be allowed to see that event.
    event_id: str | None
    # Its first observation, and the day on which that was collected.
    first_seq: int
    first_seen: datetime.date


def visible_matches(db: Database, name: str, key: str | None = None) -> list[VisibleMatch]:
    """With `key`, only those of that supplier."""
    query = """select supplier_key, coalesce(victim_id, record_id) as id,
            coalesce((select id from entities where id = victim_id), record_id) as shown_id,
            victim, status, relation, reason, is_doubtful_tie, records::text[]
        from watchlist_matches where watchlist = %s and supplier_key = coalesce(%s, supplier_key) order by record_id"""
    return fetch_all(db, VisibleMatch, query, [name, key])


def dismissed_victims(db: Database, name: str) -> dict[str, list[DismissedVictim]]:
    """By supplier key."""
    query = """select supplier_key, victim, tlp from supplier_matches
        where watchlist = %s and records = '{}' and is_for_reader(readers) order by record_id"""
    found: dict[str, list[DismissedVictim]] = {}
    for key, victim, tlp in db.execute(query, [name]):
        found.setdefault(key, []).append(DismissedVictim(victim, Tlp(tlp)))
    return found


def sighted_records(db: Database, records: Iterable[str]) -> dict[str, SightedRecord]:
    """By id, those of these records that are current."""
    # `offset 0` forces one index look-up for each record.
    query = f"""select n.record_id, o.source, {own_marking("o")} as tlp, n.name, n.actor, n.date, n.date_precision,
            n.date_meaning, o.fields ->> 'reported' as reported, n.incident_type, n.data_types,
            (o.fields ->> 'affected')::bigint as affected, n.affected_unit,
            (select entity_id from members m
                where (m.record_id, m.entity_type, m.observation) = (wanted.id, 'event', n.seq)) as event_id, first.*
        from unnest(%s::uuid[]) wanted (id),
            lateral (select * from observations where record_id = wanted.id offset 0) o,
            lateral (select * from normalized where seq = o.seq offset 0) n,
            lateral (select min(seq) as first_seq, min(collected_at)::date as first_seen
                from (select * from observations where record_id = wanted.id offset 0) versions) first"""
    return {record.record_id: record for record in fetch_all(db, SightedRecord, query, [array(records)])}


def events(db: Database, ids: Iterable[str]) -> dict[str, Event]:
    query = with_fields("select * from events where id = any(%s::uuid[])")
    return {event.id: event for event in fetch_all(db, Event, query, [array(ids)])}
