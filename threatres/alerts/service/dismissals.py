"""Saying "not my supplier" of a match, and taking that back. Each acts as the workspace's reader."""

from collections.abc import Collection
from typing import NamedTuple

from threatres.alerts.model import NewDismissal
from threatres.alerts.service.matches import editing, refresh_matches, save_matches
from threatres.alerts.store import dismissals, lookups, matches, suppliers
from threatres.model.errors import NotFound, Refusal
from threatres.resolution.store.records import current_id
from threatres.screening.model import read_supplier
from threatres.screening.rules.matching import HIT
from threatres.screening.service.matching import SupplierMatcher
from threatres.store.clearance import reading_as
from threatres.store.database import Database
from threatres.workspace import Workspace


class ChosenMatch(NamedTuple):
    supplier_key: str
    # The id of the victim, or of one of its events or records.
    victim: str
    # Whether it was shown as a hit. A possible match that has become a hit since then is not dismissed.
    is_hit: bool


def dismiss_match(
    workspace: Workspace, name: str, victim: str, supplier: str | None = None, author: str = "", reason: str = ""
) -> NewDismissal:
    """Say that a victim, given by its id or that of an event or record, is not the supplier that it matches."""
    with editing(workspace, name) as (db, watchlist):
        refresh_matches(db)
        records = _records_of(db, victim)
        with reading_as(db, workspace.reader):
            keys = matches.suppliers_matching(db, name, records)
        given = read_supplier([supplier]).keys[:1] if supplier else None
        labels = {
            key: entry.supplier.label
            for key, entry in suppliers.listed(db, name, keys).items()
            if given is None or entry.supplier.label == supplier or key in given
        }
        if len(labels) > 1:
            choices = ", ".join(sorted(map(repr, labels.values())))
            raise Refusal(f"it matches several suppliers; say which with --supplier: {choices}")
        chosen = [ChosenMatch(key, victim, is_hit=True) for key in labels]
        for dismissal in _dismiss(workspace, db, watchlist.name, chosen, author, reason):
            return dismissal
        raise NotFound(f"{victim} is not a match{f' for {supplier}' if supplier else ''} in the watchlist {name}")


def dismiss_matches(
    workspace: Workspace, name: str, chosen: Collection[ChosenMatch], author: str, reason: str = ""
) -> list[NewDismissal]:
    """Dismiss those of these that are still matches."""
    with editing(workspace, name) as (db, watchlist):
        refresh_matches(db)
        return _dismiss(workspace, db, watchlist.name, chosen, author, reason)


def restore_match(workspace: Workspace, name: str, dismissal_id: int) -> None:
    """Take a dismissal back."""
    with editing(workspace, name) as (db, watchlist):
        with reading_as(db, workspace.reader):
            dismissals.drop(db, watchlist.name, dismissal_id)
        lookups.forget(db, [(watchlist.name, key) for key in suppliers.listed(db, watchlist.name)])
        refresh_matches(db)


def _dismiss(
    workspace: Workspace, db: Database, name: str, chosen: Collection[ChosenMatch], author: str, reason: str
) -> list[NewDismissal]:
    keys = {match.supplier_key for match in chosen}
    listed = {key: entry.supplier for key, entry in suppliers.listed(db, name, keys).items()}
    matcher, made = SupplierMatcher(db, listed.values()), []
    for key, victim, is_hit in chosen:
        records = _records_of(db, victim)
        with reading_as(db, workspace.reader):
            if key not in matches.suppliers_matching(db, name, records):
                continue
        findings = matcher.findings(listed[key], workspace.reader.clearance)
        at_victim = [finding for finding in findings if finding.matched.record_id in records]
        if at_victim and (is_hit or at_victim[0].status != HIT):
            made.append(dismissals.add(db, name, key, listed[key], at_victim, author, reason.replace("\0", "")))
            matches.drop(db, name, key, records)
    save_matches(db, name, listed, matcher)
    return made


def _records_of(db: Database, victim: str) -> set[str]:
    return dismissals.records_of_victim(db, current_id(db, victim))
