"""Importing watchlists, keeping their matches, and "not my supplier"."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from threatres.alerts.store import watchlists
from threatres.alerts.store.watchlists import Listed
from threatres.channels.service.channels import find_channel
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.errors import NotFound, Refusal
from threatres.model.markings import Tlp
from threatres.model.memory import gc_paused
from threatres.resolution.store.records import current_id
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.rules.findings import Finding, is_dismissed
from threatres.screening.rules.matching import why_unchecked
from threatres.screening.service.matching import Matched
from threatres.screening.service.screen import ADDED_COLUMNS, ALL_FOUND
from threatres.screening.sheets import Columns, read_supplier_sheet
from threatres.store.database import Database, Row, exclusive, snapshot
from threatres.tables.reader import is_filled
from threatres.workspace import Workspace

_NAME = re.compile(r"\w[\w .-]{0,63}")


class Watched:
    """One watchlist against the store."""

    def __init__(self, db: Database, name: str, listed: Mapping[str, Listed], matched: Matched) -> None:
        self.name, self.listed, self._matched = name, listed, matched
        self._dismissals = watchlists.dismissals_by_key(db, name)
        # Pairs of supplier key and record, as `findings` has met them.
        self.dismissed: set[tuple[str, str]] = set()

    def findings(self, clearance: Tlp) -> dict[str, list[Finding]]:
        """By supplier key, without what was dismissed."""
        kept: dict[str, list[Finding]] = {}
        for key, (supplier, _) in self.listed.items():
            for finding in self._matched.findings(supplier, clearance):
                if is_dismissed(finding, (one for known in supplier.keys for one in self._dismissals.get(known, ()))):
                    self.dismissed.update((key, record.record_id) for record in finding.records)
                else:
                    kept.setdefault(key, []).append(finding)
        return kept

    def save_matches(self, db: Database) -> None:
        lowest: dict[tuple[str, str, str], tuple[str, Supplier, Finding, Tlp]] = {}
        for marking in self._matched.markings:
            for key, found in self.findings(marking).items():
                for one in found:
                    lowest.setdefault(
                        (key, one.matched.record_id, one.status), (key, self.listed[key].supplier, one, marking)
                    )
        watchlists.replace_matches(db, self.name, lowest.values())


@contextmanager
def changing(workspace: Workspace) -> Iterator[Database]:
    """One transaction, in which nobody else changes a watchlist or raises its alerts."""
    with workspace.connect() as db, exclusive(db, "watchlists"), snapshot(db), gc_paused():
        yield db


def watch(db: Database, names: Iterable[str]) -> list[Watched]:
    """Match these watchlists in one pass, and store their matches."""
    lists = {name: watchlists.suppliers(db, name) for name in names}
    matched = Matched(db, [one.supplier for listed in lists.values() for one in listed.values()])
    watched = [Watched(db, name, listed, matched) for name, listed in lists.items()]
    for one in watched:
        one.save_matches(db)
    return watched


def import_watchlist(
    workspace: Workspace,
    name: str,
    data: bytes,
    columns: Columns = ALL_FOUND,
    channels: Sequence[str] | None = None,
    clearance: Tlp = Tlp.RED,
) -> dict[str, Any]:
    """Create a watchlist, or replace its suppliers. Its dismissals stay, and so do its channels unless given."""
    if not _NAME.fullmatch(name):
        raise Refusal("a watchlist's name is up to 64 letters, digits, spaces, dots and hyphens")
    _check_channels(workspace, channels or ())
    sheet = read_supplier_sheet(data, columns, ADDED_COLUMNS)
    wanted = _by_key(sheet.suppliers)
    if not wanted:
        raise Refusal("no row has a name or a domain, so there is nothing to watch")
    normalize_observations(workspace)
    with changing(workspace) as db:
        revision, before = watchlists.next_revision(db, name), watchlists.suppliers(db, name)
        listed = {
            key: before[key] if key in before and before[key].supplier == supplier else Listed(supplier, revision)
            for key, supplier in wanted.items()
        }
        watchlists.replace_suppliers(db, name, listed)
        if channels is not None:
            watchlists.set_channels(db, name, list(dict.fromkeys(channels)))
        watch(db, [name])
        summary = next(one for one in watchlists.watchlists(db, clearance) if one["name"] == name)
    filled = ((at, one) for at, one in enumerate(sheet.suppliers, 1) if is_filled(sheet.rows[at - 1]))
    unchecked = (f"{one.label or f'row {at}'}: {why}" for at, one in filled if (why := why_unchecked(one)))
    changes = {"added": len(wanted.keys() - before.keys()), "removed": len(before.keys() - wanted.keys())}
    return summary | changes | {"read": sheet.notes, "unchecked": list(unchecked)}


def set_channels(workspace: Workspace, name: str, channels: Sequence[str]) -> None:
    _check_channels(workspace, channels)
    with changing(workspace) as db:
        watchlists.set_channels(db, watchlists.find(db, name)["name"], list(dict.fromkeys(channels)))


def remove_watchlist(workspace: Workspace, name: str) -> None:
    with changing(workspace) as db:
        watchlists.remove(db, name)


def dismiss(
    workspace: Workspace,
    name: str,
    victim: str,
    supplier: str | None = None,
    author: str = "",
    reason: str = "",
    clearance: Tlp = Tlp.RED,
) -> Row:
    """Say that a victim, given by its id or that of an event or record, is not the supplier that it matches."""
    with changing(workspace) as db:
        watchlists.find(db, name)
        records, listed = watchlists.records_of_victim(db, current_id(db, victim)), watchlists.suppliers(db, name)
        matching = {key: listed[key].supplier for key in watchlists.suppliers_matching(db, name, records)}
        if supplier:
            given = read_supplier([supplier]).keys[:1]
            matching = {key: one for key, one in matching.items() if one.label == supplier or key in given}
        matched = Matched(db, list(matching.values()), clearance)
        found = {
            key: finding
            for key, one in matching.items()
            for finding in matched.findings(one, clearance)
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


def restore(workspace: Workspace, name: str, dismissal_id: int, clearance: Tlp = Tlp.RED) -> None:
    """Take a dismissal back."""
    with changing(workspace) as db:
        watchlists.drop_dismissal(db, watchlists.find(db, name)["name"], dismissal_id, clearance)
        watch(db, [name])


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
            merged[key] = Supplier(tuple(names), tuple(domains))
    return merged
