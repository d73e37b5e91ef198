"""Importing watchlists, keeping their matches, and "not my supplier"."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from threatres.alerts.model import ImportedWatchlist, ListedSupplier, NewDismissal
from threatres.alerts.store import watchlists
from threatres.alerts.store.watchlists import MarkedMatch
from threatres.channels.service.channels import find_channel
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import OWNER, owner_at
from threatres.model.errors import NotFound, Refusal
from threatres.model.markings import Tlp
from threatres.model.memory import gc_paused
from threatres.resolution.store.records import current_id
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.results import unwatchable_rows
from threatres.screening.rules.findings import Finding, is_dismissed
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import ADDED_COLUMNS, NONE_CHOSEN
from threatres.screening.sheets import ChosenColumns, read_supplier_sheet
from threatres.store.clearance import reading_as
from threatres.store.database import Database, exclusive, snapshot
from threatres.workspace import Workspace

_NAME = re.compile(r"\w[\w .-]{0,63}")


class MatchedWatchlist:
    """One watchlist, with its suppliers matched against the store."""

    def __init__(
        self, db: Database, name: str, suppliers: Mapping[str, ListedSupplier], matcher: SupplierMatcher
    ) -> None:
        self.name, self.suppliers, self._matcher = name, suppliers, matcher
        self._dismissals = watchlists.dismissals_by_key(db, name)
        # The pairs of supplier key and record id that `findings` has left out because they were dismissed.
        self.dismissed: set[tuple[str, str]] = set()

    def findings(self, clearance: Tlp) -> dict[str, list[Finding]]:
        """By supplier key, without what was dismissed."""
        kept: dict[str, list[Finding]] = {}
        for key, listed in self.suppliers.items():
            for finding in self._matcher.findings(listed.supplier, clearance):
                dismissals = (found for known in listed.supplier.keys for found in self._dismissals.get(known, ()))
                if is_dismissed(finding, dismissals):
                    self.dismissed.update((key, record.record_id) for record in finding.records)
                else:
                    kept.setdefault(key, []).append(finding)
        return kept

    def save_matches(self, db: Database) -> None:
        """Store each match once, with the lowest clearance at which it is found."""
        matches: dict[tuple[str, str, str], MarkedMatch] = {}
        for marking in self._matcher.markings:
            for key, findings in self.findings(marking).items():
                for finding in findings:
                    match = MarkedMatch(key, self.suppliers[key].supplier, finding, marking)
                    matches.setdefault((key, finding.matched.record_id, finding.status), match)
        watchlists.replace_matches(db, self.name, matches.values())


@contextmanager
def watchlist_transaction(workspace: Workspace) -> Iterator[Database]:
    """One transaction, during which nobody else changes a watchlist or raises alerts."""
    with workspace.connect(OWNER) as db, exclusive(db, "watchlists"), snapshot(db), gc_paused():
        yield db


def match_watchlists(db: Database, names: Iterable[str]) -> list[MatchedWatchlist]:
    """Match these watchlists in one pass, and store their matches."""
    by_name = {name: watchlists.suppliers(db, name) for name in names}
    matcher = SupplierMatcher(db, [listed.supplier for suppliers in by_name.values() for listed in suppliers.values()])
    matched = [MatchedWatchlist(db, name, suppliers, matcher) for name, suppliers in by_name.items()]
    for watchlist in matched:
        watchlist.save_matches(db)
    return matched


def import_watchlist(
    workspace: Workspace,
    name: str,
    data: bytes,
    columns: ChosenColumns = NONE_CHOSEN,
    channels: Sequence[str] | None = None,
    clearance: Tlp = Tlp.RED,
) -> ImportedWatchlist:
    """Create a watchlist, or replace its suppliers. Its dismissals stay, and so do its channels unless given."""
    if not _NAME.fullmatch(name):
        raise Refusal("a watchlist's name is up to 64 letters, digits, spaces, dots and hyphens")
    _check_channels(workspace, channels or ())
    sheet = read_supplier_sheet(data, columns, ADDED_COLUMNS)
    wanted = _by_key(filter(None, sheet.suppliers))
    if not wanted:
        raise Refusal("no row has a name or a domain, so there is nothing to watch")
    normalize_observations(workspace)
    with watchlist_transaction(workspace) as db:
        revision, before = watchlists.next_revision(db, name), watchlists.suppliers(db, name)
        listed = {
            key: before[key]
            if key in before and before[key].supplier == supplier
            else ListedSupplier(supplier, revision)
            for key, supplier in wanted.items()
        }
        watchlists.replace_suppliers(db, name, listed)
        if channels is not None:
            watchlists.set_channels(db, name, list(dict.fromkeys(channels)))
        match_watchlists(db, [name])
        with reading_as(db, owner_at(clearance)):
            summary = watchlists.summary(db, name)
    return ImportedWatchlist(
        **vars(summary),
        added=len(wanted.keys() - before.keys()),
        removed=len(before.keys() - wanted.keys()),
        read=list(sheet.table.notes),
        unchecked=unwatchable_rows(sheet),
    )


def set_channels(workspace: Workspace, name: str, channels: Sequence[str]) -> None:
    _check_channels(workspace, channels)
    with watchlist_transaction(workspace) as db:
        watchlists.set_channels(db, watchlists.find(db, name).name, list(dict.fromkeys(channels)))


def remove_watchlist(workspace: Workspace, name: str) -> None:
    with watchlist_transaction(workspace) as db:
        watchlists.remove(db, name)


def dismiss_match(
    workspace: Workspace,
    name: str,
    victim: str,
    supplier: str | None = None,
    author: str = "",
    reason: str = "",
    clearance: Tlp = Tlp.RED,
) -> NewDismissal:
    """Say that a victim, given by its id or that of an event or record, is not the supplier that it matches."""
    with watchlist_transaction(workspace) as db:
        watchlists.find(db, name)
        records, listed = watchlists.records_of_victim(db, current_id(db, victim)), watchlists.suppliers(db, name)
        matching = {key: listed[key].supplier for key in watchlists.suppliers_matching(db, name, records)}
        if supplier:
            given = read_supplier([supplier]).keys[:1]
            matching = {
                key: candidate for key, candidate in matching.items() if candidate.label == supplier or key in given
            }
        matcher = SupplierMatcher(db, list(matching.values()))
        found = {
            key: finding
            for key, candidate in matching.items()
            for finding in matcher.findings(candidate, clearance)
            if finding.matched.record_id in records
        }
        if not found:
            raise NotFound(f"{victim} is not a match{f' for {supplier}' if supplier else ''} in the watchlist {name}")
        if len(found) > 1:
            labels = ", ".join(sorted(repr(matching[key].label) for key in found))
            raise Refusal(f"it matches several suppliers; say which with --supplier: {labels}")
        [(key, finding)] = found.items()
        watchlists.drop_match(db, name, key, records)
        return watchlists.add_dismissal(db, name, matching[key], finding, author, reason.replace("\0", ""))


def restore_match(workspace: Workspace, name: str, dismissal_id: int, clearance: Tlp = Tlp.RED) -> None:
    """Take a dismissal back."""
    with watchlist_transaction(workspace) as db:
        with reading_as(db, owner_at(clearance)):
            watchlists.drop_dismissal(db, watchlists.find(db, name).name, dismissal_id)
        match_watchlists(db, [name])


def _check_channels(workspace: Workspace, channels: Iterable[str]) -> None:
    for channel in channels:
        find_channel(workspace.settings, channel)


def _by_key(suppliers: Iterable[Supplier]) -> dict[str, Supplier]:
    """Rows that name one supplier are watched as one, with all their names and domains."""
    merged: dict[str, Supplier] = {}
    for supplier in suppliers:
        for key in supplier.keys[:1]:
            first = merged.get(key, supplier)
            names, domains = dict.fromkeys(first.names + supplier.names), sorted({*first.domains, *supplier.domains})
            merged[key] = Supplier(tuple(names), tuple(domains), tuple(dict.fromkeys(first.parents + supplier.parents)))
    return merged
