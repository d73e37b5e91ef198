"""Where the suppliers of a watchlist stand. The pages and the supplier report both come from here."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter

from threatres.alerts.model import ListedSupplier
from threatres.alerts.rules.standings import (
    MatchedVictim,
    SupplierIncident,
    SupplierStanding,
    newest_first,
)
from threatres.alerts.rules.supplier_table import WatchlistStanding
from threatres.alerts.service.incidents import watched_incidents
from threatres.alerts.service.matches import catch_up
from threatres.alerts.store import standings, suppliers, watchlists
from threatres.alerts.store.standings import SightedRecord, VisibleMatch
from threatres.alerts.wording.standings import dismissed_matches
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
        dismissed_by_key = standings.dismissed_victims(db, watchlist.name)
    no_match = covered.no_match(None, None)
    if no_match.status == UNCHECKED:
        no_match = no_match._replace(reason="no source is current")

    def standing(supplier_key: str, entry: ListedSupplier) -> SupplierStanding:
        matches, dismissed = matched.get(supplier_key, []), dismissed_by_key.get(supplier_key, [])
        if matches:
            status, reason = matches[0].status, matches[0].reason
        else:
            why = why_unchecked(entry.supplier)
            status, reason = (UNCHECKED, why) if why else no_match
            reason = f"{dismissed_matches(dismissed)}; otherwise {reason}" if dismissed else reason
        return SupplierStanding(supplier_key, entry.row, status, reason, matches, dismissed, today)

    found = [standing(*item) for item in listed.items()]
    return WatchlistStanding(watchlist, sorted(found, key=attrgetter("urgency"), reverse=True), covered, today)


def _matched_victims(
    db: Database, matches: Sequence[VisibleMatch], listed: Mapping[str, ListedSupplier]
) -> dict[str, list[MatchedVictim]]:
    """By supplier key, closest first."""
    records = standings.sighted_records(db, {record for match in matches for record in match.records})
    incidents = watched_incidents(db, records.values())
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
                match.is_doubtful_tie,
                first.first_seen if first.first_seq > history_ends else None,
            )
            for first in firsts.values()
        )
        victim = MatchedVictim(
            match.id, match.shown_id, match.victim, match.status, match.relation, match.reason, found
        )
        by_supplier.setdefault(match.supplier_key, []).append(victim)
    return by_supplier
