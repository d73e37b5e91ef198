"""Keeps the stored matches of watchlists current."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import compress

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.matches import stored_matches
from threatres.alerts.store import dismissals, lookups, matches, records, suppliers, watchlists
from threatres.alerts.store.matches import SupplierMatches
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import OWNER
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.memory import gc_paused
from threatres.screening.model import Supplier
from threatres.screening.service.changes import take_change
from threatres.screening.service.matching import SupplierMatcher
from threatres.store.clearance import reading_as
from threatres.store.database import Database, digest, exclusive, snapshot
from threatres.workspace import Workspace


@contextmanager
def watchlist_transaction(workspace: Workspace) -> Iterator[Database]:
    """One transaction as the store's owner, during which nobody else changes a watchlist or raises alerts."""
    with workspace.connect(OWNER) as db, exclusive(db, "watchlists"), snapshot(db), gc_paused():
        yield db


@contextmanager
def editing(workspace: Workspace, name: str, revision: int | None = None) -> Iterator[tuple[Database, StoredWatchlist]]:
    """A transaction for changing a watchlist that the workspace's reader may see. Another group's is not found.

    `revision` is that of the suppliers which the user was shown.
    """
    with watchlist_transaction(workspace) as db:
        with reading_as(db, workspace.reader):
            watchlist = watchlists.find(db, name)
        if revision not in (None, watchlist.revision):
            raise Refusal("the list has changed since that page was loaded, so nothing was done; look at it again")
        yield db, watchlist


def after_resolve(workspace: Workspace, group: str, rebuild: bool) -> None:
    if group == INCIDENTS:
        with watchlist_transaction(workspace) as db:
            if rebuild:
                lookups.forget(db)
            refresh_matches(db)


def audit_recomputation(workspace: Workspace, group: str) -> dict[str, int]:
    """Match every supplier afresh, and count those whose matches that would change. Nothing is changed."""
    if group != INCIDENTS:
        return {}
    with watchlist_transaction(workspace) as db, db.transaction(force_rollback=True):
        refresh_matches(db)
        lookups.forget(db)
        changed = refresh_matches(db)
    return {"suppliers": changed} if changed else {}


def catch_up(workspace: Workspace) -> None:
    """Match the records that have arrived since the last resolve, so that none of their suppliers is shown as clear."""
    with workspace.connect(OWNER) as db:
        is_behind = records.has_unnormalized(db)
    if is_behind:
        normalize_observations(workspace)
    with watchlist_transaction(workspace) as db:
        refresh_matches(db)


def refresh_matches(db: Database) -> int:
    """Match the suppliers that are new, or that a change in the store can reach. Returns for how many that differs."""
    if not (names := watchlists.names(db)):
        return 0
    _forget_outdated(db)
    unmatched = {name: keys for name in names if (keys := lookups.unmatched_suppliers(db, name))}
    lists = {
        name: {key: listed.supplier for key, listed in suppliers.listed(db, name, keys).items()}
        for name, keys in unmatched.items()
    }
    matcher = SupplierMatcher(db, [supplier for by_key in lists.values() for supplier in by_key.values()])
    return sum(save_matches(db, name, by_key, matcher) for name, by_key in lists.items())


def _forget_outdated(db: Database) -> None:
    change = take_change(db)
    if change.is_everything:
        lookups.forget(db)
    elif change.key_hashes and (stored := lookups.read(db)):
        lookups.forget(db, list(compress(stored, change.reaches(list(stored.values())))))


def save_matches(db: Database, name: str, listed: Mapping[str, Supplier], matcher: SupplierMatcher) -> int:
    """Store the matches of these suppliers, given by key, for every clearance. Returns for how many they changed."""
    by_key = dismissals.by_supplier_key(db, name)
    dismissed = {
        key: found
        for key, supplier in (listed.items() if by_key else ())
        if (found := {dismissal for known in (key, *supplier.keys) for dismissal in by_key.get(known, ())})
    }
    standing = matches.standing_records(db, name, dismissed)
    by_supplier = {}
    for key, supplier in listed.items():
        findings = {marking: matcher.findings(supplier, marking) for marking in matcher.clearances}
        rows = stored_matches(key, supplier, findings, dismissed.get(key, ()), standing.get(key, ()))
        its_records = [finding.records for found in findings.values() for finding in found]
        by_supplier[key] = SupplierMatches(rows, digest(repr((rows, its_records)).encode()))
    lookups.save(db, name, {key: matcher.lookups(supplier).stored() for key, supplier in listed.items()})
    return matches.save(db, name, by_supplier)
