"""Where the suppliers of a watchlist stand. The pages and the supplier report both come from here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cache, partial
from operator import attrgetter

from threatres.alerts.model import ListedSupplier
from threatres.alerts.rules.standings import (
    MatchedVictim,
    SupplierIncident,
    SupplierStanding,
    WatchedIncident,
    newest_first,
)
from threatres.alerts.rules.supplier_table import WatchlistStanding
from threatres.alerts.service.matches import catch_up
from threatres.alerts.store import standings, suppliers, watchlists
from threatres.alerts.store.standings import SightedRecord, VisibleMatch
from threatres.alerts.wording.standings import group_name
from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.incidents.fields import Event
from threatres.model.markings import strictest
from threatres.model.sources import StoredSource
from threatres.normalize.intervals import at_precision, interval
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.normalize.names import parse_name
from threatres.screening.rules.coverage import UNCHECKED
from threatres.screening.rules.matching import why_unchecked
from threatres.screening.service.coverage import coverage
from threatres.store.database import Database, snapshot
from threatres.workspace import Workspace


def watchlist_standing(workspace: Workspace, db: Database, name: str, key: str | None = None) -> WatchlistStanding:
    """As the connection's reader sees it. With `key`, it has only that supplier, if it is listed."""
    # Read the coverage first, so that all the data that it reports is matched by the next step.
    covered, today = coverage(workspace, db, None), datetime.now(UTC).date()
    catch_up(workspace)
    with snapshot(db):
        watchlist = watchlists.find(db, name)
        listed = suppliers.listed(db, watchlist.name, None if key is None else [key])
        matched = _matched_victims(db, standings.visible_matches(db, watchlist.name, key), listed)
    no_match = covered.no_match(None, None)
    if no_match.status == UNCHECKED:
        no_match = no_match._replace(reason="no source is current")

    def standing(supplier_key: str, entry: ListedSupplier) -> SupplierStanding:
        if matches := matched.get(supplier_key):
            return SupplierStanding(supplier_key, entry.row, matches[0].status, matches[0].reason, matches, today)
        why = why_unchecked(entry.supplier)
        status, reason = (UNCHECKED, why) if why else no_match
        return SupplierStanding(supplier_key, entry.row, status, reason, [], today)

    found = [standing(*item) for item in listed.items()]
    return WatchlistStanding(watchlist, sorted(found, key=attrgetter("urgency"), reverse=True), covered, today)


def _matched_victims(
    db: Database, matches: Sequence[VisibleMatch], listed: Mapping[str, ListedSupplier]
) -> dict[str, list[MatchedVictim]]:
    """By supplier key, closest first."""
    records = standings.sighted_records(db, {record for match in matches for record in match.records})
    incidents = _incidents(db, records.values())
    by_supplier: dict[str, list[MatchedVictim]] = {}
    for match in sorted(matches, key=lambda match: match.relation.closeness):
        firsts: dict[str, SightedRecord] = {}
        its_records = filter(None, map(records.get, match.records))
        for record in sorted(its_records, key=lambda record: record.first_seq):
            firsts.setdefault(incidents[record.record_id].id, record)
        history_ends = listed[match.supplier_key].listed_after
        found = newest_first(
            SupplierIncident(
                incidents[first.record_id],
                match.relation,
                match.reason,
                first.first_seen if first.first_seq > history_ends else None,
            )
            for first in firsts.values()
        )
        victim = MatchedVictim(match.id, match.victim, match.status, match.relation, match.reason, found)
        by_supplier.setdefault(match.supplier_key, []).append(victim)
    return by_supplier


def _incidents(db: Database, records: Iterable[SightedRecord]) -> dict[str, WatchedIncident]:
    """By record id. A record that waits for a resolve stands for itself, so that a held result hides nothing."""
    records = list(records)
    events = standings.events(db, {record.event_id for record in records if record.event_id})
    grouped: dict[str, list[SightedRecord]] = {}
    for record in records:
        grouped.setdefault(record.event_id if record.event_id in events else record.record_id, []).append(record)
    sources = fetches.stored_sources(db)
    is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(db))
    scrubbed = cache(partial(without_leak_addresses, is_leak_site=is_leak_site))
    by_record: dict[str, WatchedIncident] = {}
    for incident_id, its_records in grouped.items():
        incident = _incident(incident_id, events.get(incident_id), its_records, sources, scrubbed)
        by_record |= {record.record_id: incident for record in its_records}
    return by_record


def _incident(
    incident_id: str,
    event: Event | None,
    records: Sequence[SightedRecord],
    sources: Mapping[str, StoredSource],
    scrubbed: Callable[[str], str],
) -> WatchedIncident:
    stated = event or records[0]
    its_sources = [sources[name] for name in (event.sources if event else [records[0].source])]
    victim = event.victim if event else records[0].name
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


def _last_day(records: Sequence[SightedRecord]) -> date | None:
    """The last day that any of their dates can mean. A bare year counts only if they have no finer date."""
    texts = (text for record in records for text in (at_precision(record.date, record.date_precision), record.reported))
    dates = [days for text in texts if (days := interval(text or ""))]
    finest = [days for days in dates if days.precision != "year"] or dates
    return date.fromordinal(max(days.last for days in finest)) if finest else None
