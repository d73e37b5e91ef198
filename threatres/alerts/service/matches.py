"""Keeps the stored matches of watchlists current."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import version

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.matches import stored_matches
from threatres.alerts.store import dismissals, matches, records, suppliers, watchlists
from threatres.alerts.store.matches import SupplierMatches
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import OWNER
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.memory import gc_paused
from threatres.model.rules import RULES_VERSION
from threatres.resolution.store.resolves import last_run
from threatres.screening.model import Supplier
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.store import matching_state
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


def after_resolve(workspace: Workspace, group: str) -> None:
    if group == INCIDENTS:
        with watchlist_transaction(workspace) as db:
            refresh_matches(db)


def catch_up(workspace: Workspace) -> None:
    """Match the records that have arrived since the last resolve, so that none of their suppliers is shown as clear."""
    with workspace.connect(OWNER) as db:
        is_behind = records.has_unnormalized(db)
    if is_behind:
        normalize_observations(workspace)
    with watchlist_transaction(workspace) as db:
        refresh_matches(db)


def refresh_matches(db: Database) -> None:
    """Match again the watchlists for which the store has changed."""
    if not (matched_with := matches.matched_with(db)):
        return
    state = _store_state(db)
    if outdated := [name for name, before in matched_with.items() if before != state]:
        match_watchlists(db, outdated)


def match_watchlists(db: Database, names: Collection[str]) -> None:
    """Match these watchlists in one pass, and store their matches."""
    lists = {name: {key: listed.supplier for key, listed in suppliers.listed(db, name).items()} for name in names}
    matcher = SupplierMatcher(db, [supplier for by_key in lists.values() for supplier in by_key.values()])
    state = _store_state(db)
    for name, by_key in lists.items():
        save_matches(db, name, by_key, matcher)
        matches.set_matched_with(db, name, state)


def match_changed(db: Database, name: str, changed: Mapping[str, Supplier]) -> None:
    """Match these suppliers, given by key. The others are matched too only if the store has changed."""
    if matches.matched_with(db)[name] != _store_state(db):
        match_watchlists(db, [name])
    elif changed:
        save_matches(db, name, changed, SupplierMatcher(db, changed.values()))


def save_matches(db: Database, name: str, listed: Mapping[str, Supplier], matcher: SupplierMatcher) -> None:
    """Store the matches of these suppliers, given by key, for every clearance."""
    by_key = dismissals.by_supplier_key(db, name)
    dismissed = {
        key: found
        for key, supplier in (listed.items() if by_key else ())
        if (found := {dismissal for known in (key, *supplier.keys) for dismissal in by_key.get(known, ())})
    }
    standing = matches.standing_records(db, name, dismissed)
    by_supplier = {}
    for key, supplier in listed.items():
        findings = {marking: matcher.findings(supplier, marking) for marking in matcher.markings}
        rows = stored_matches(key, supplier, findings, dismissed.get(key, ()), standing.get(key, ()))
        its_records = [finding.records for found in findings.values() for finding in found]
        by_supplier[key] = SupplierMatches(rows, digest(repr((rows, its_records)).encode()))
    matches.save(db, name, by_supplier)


def _store_state(db: Database) -> str:
    published = last_run(db, INCIDENTS, published=True)
    state = version("threatres"), RULES_VERSION, published and published.inputs, matching_state(db)
    return sha256(repr(state).encode()).hexdigest()
