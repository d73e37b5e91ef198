"""The incidents of matched records. A supplier's are shown even if they wait for a resolve, or have a hidden record."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

from threatres.alerts.rules.standings import WatchedIncident
from threatres.alerts.store import latest, standings
from threatres.alerts.store.standings import SightedRecord
from threatres.alerts.wording.standings import group_name
from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.incidents.fields import Event
from threatres.model.markings import strictest
from threatres.model.sources import StoredSource
from threatres.normalize.intervals import at_precision, interval
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.normalize.names import parse_name
from threatres.screening.rules.findings import dating_order
from threatres.screening.rules.ties import Relation
from threatres.store.database import Database, snapshot


class LatestIncident(NamedTuple):
    incident: WatchedIncident
    supplier: str
    relation: Relation


def latest_supplier_incidents(db: Database, limit: int) -> list[LatestIncident]:
    """The newest that concern any watched supplier, each under its surest match."""
    with snapshot(db):
        matches = [*latest.in_newest_events(db, limit), *latest.outside_events(db)]
        records = standings.sighted_records(db, {match.record_id for match in matches})
        incidents = watched_incidents(db, records.values())
    surest: dict[str, LatestIncident] = {}
    for match in sorted(matches, key=attrgetter("status", "supplier")):
        if incident := incidents.get(match.record_id):
            surest.setdefault(incident.id, LatestIncident(incident, match.supplier, match.relation))
    by_id = (surest[incident_id] for incident_id in sorted(surest))
    return sorted(by_id, key=lambda found: found.incident.date or date.min, reverse=True)[:limit]


def watched_incidents(db: Database, records: Iterable[SightedRecord]) -> dict[str, WatchedIncident]:
    """By record id."""
    records = list(records)
    events = standings.events(db, {record.event_id for record in records if record.event_id})
    grouped: dict[str, list[SightedRecord]] = {}
    for record in records:
        grouped.setdefault(record.event_id or record.record_id, []).append(record)
    sources = fetches.stored_sources(db)
    is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(db))
    scrubbed = cache(partial(without_leak_addresses, is_leak_site=is_leak_site))
    by_record: dict[str, WatchedIncident] = {}
    for incident_id, its_records in grouped.items():
        incident = _incident(events.get(incident_id), its_records, sources, scrubbed)
        by_record |= {record.record_id: incident for record in its_records}
    return by_record


def _incident(
    event: Event | None,
    records: Sequence[SightedRecord],
    sources: Mapping[str, StoredSource],
    scrubbed: Callable[[str], str],
) -> WatchedIncident:
    stated = event or _combined(records)
    source_names = event.sources if event else sorted({record.source for record in records})
    its_sources = [sources[name] for name in source_names]
    incident_id, victim = (stated.id, stated.victim) if isinstance(stated, Event) else (stated.record_id, stated.name)
    actor = stated.actor and ((event and event.actor_name) or group_name(stated.actor))
    # A vendor that files for its customers is named in its own incident too.
    vendors = [vendor for vendor in event.vendors if parse_name(vendor).key != parse_name(victim).key] if event else []
    return WatchedIncident(
        id=incident_id,
        victim=scrubbed(victim),
        date=stated.date,
        date_precision=stated.date_precision,
        date_meaning=stated.date_meaning,
        actor=actor and scrubbed(actor),
        incident_type=stated.incident_type,
        data_types=stated.data_types or (),
        affected=stated.affected,
        affected_unit=stated.affected_unit,
        affected_qualifier=event.affected_qualifier if event else None,
        vendors=list(map(scrubbed, vendors)),
        inferred_vendors=list(map(scrubbed, event.inferred_vendors)) if event else (),
        kinds=sorted({source.kind for source in its_sources}),
        sources=[source.title for source in its_sources],
        tlp=strictest([*(source.tlp for source in its_sources), *(record.tlp for record in records if record.tlp)]),
        known_on=_last_day(records),
    )


def _combined(records: Sequence[SightedRecord]) -> SightedRecord:
    """The record that dates an incident, with what only the others state. A claim's type comes before a filing's."""
    in_order = sorted(records, key=dating_order)
    largest = max(in_order, key=lambda record: record.affected or 0)
    typed = sorted((record for record in in_order if record.incident_type), key=lambda record: not record.actor)
    return in_order[0]._replace(
        actor=next((record.actor for record in in_order if record.actor), None),
        incident_type=typed[0].incident_type if typed else None,
        data_types=sorted({name for record in records for name in record.data_types or ()}),
        affected=largest.affected,
        affected_unit=largest.affected_unit,
    )


def _last_day(records: Sequence[SightedRecord]) -> date | None:
    """The last day that any of their dates can mean. A bare year counts only if they have no finer date."""
    texts = (text for record in records for text in (at_precision(record.date, record.date_precision), record.reported))
    dates = [days for text in texts if (days := interval(text or ""))]
    finest = [days for days in dates if days.precision != "year"] or dates
    return date.fromordinal(max(days.last for days in finest)) if finest else None
