"""Changes the suppliers of a watchlist. The last change can be undone."""

from collections.abc import Collection, Mapping

from threatres.alerts.model import ListedSupplier, SupplierRow
from threatres.alerts.rules.respellings import respellings
from threatres.alerts.rules.supplier_lists import ListChanges, by_key, list_changes
from threatres.alerts.service.matches import editing, refresh_matches
from threatres.alerts.store import dismissals, lookups, suppliers, watchlists
from threatres.collect.store.observations import last_observation
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.errors import Refusal
from threatres.store.database import Database
from threatres.workspace import Workspace


def add_supplier(workspace: Workspace, name: str, row: SupplierRow) -> str:
    """Returns its key. A supplier that is already listed gains the names, domains and cells that are new."""
    if not row.supplier.keys:
        raise Refusal("give the supplier's name or its own website")
    normalize_observations(workspace)
    with editing(workspace, name) as (db, watchlist):
        listed = suppliers.rows(db, watchlist.name)
        key = row.supplier.keys[0]
        save_suppliers(db, watchlist.name, listed | by_key([listed.get(key, row), row]))
    return key


def remove_suppliers(workspace: Workspace, name: str, keys: Collection[str]) -> list[str]:
    """Returns the labels of those that were still listed."""
    with editing(workspace, name) as (db, watchlist):
        listed = suppliers.rows(db, watchlist.name)
        if not (kept := {key: row for key, row in listed.items() if key not in keys}):
            raise Refusal("a watchlist needs at least one supplier; delete the watchlist instead")
        if len(kept) < len(listed):
            save_suppliers(db, watchlist.name, kept)
    return [row.supplier.label for key, row in listed.items() if key in keys]


def undo_change(workspace: Workspace, name: str, revision: int | None = None) -> ListChanges:
    """Bring back the suppliers as they were before the last change. That is a change too, so it can be undone."""
    with editing(workspace, name, revision) as (db, watchlist):
        if not (former := suppliers.rows(db, watchlist.name, former=True)):
            raise Refusal(f"the suppliers of {watchlist.name} have not been changed, so there is nothing to undo")
        changes = list_changes(suppliers.rows(db, watchlist.name), former)
        save_suppliers(db, watchlist.name, former)
    return changes


def save_suppliers(db: Database, name: str, wanted: Mapping[str, SupplierRow]) -> None:
    """Make these the watchlist's suppliers, and match those that have changed.

    A supplier that was only respelled, or that comes back after one change, is not told of again.
    """
    before = suppliers.listed(db, name)
    revision, now = watchlists.next_revision(db, name), last_observation(db)
    changed = {key: row for key, row in wanted.items() if key not in before or before[key].row != row}
    if changed or len(wanted) < len(before):
        gone = {key: entry.row.supplier for key, entry in before.items() if key not in wanted}
        known_keys = (known for key, row in wanted.items() if key in before for known in (key, *row.supplier.keys))
        added = {key: row.supplier for key, row in wanted.items() if key not in before}
        new_keys = respellings(dismissals.unlisted_suppliers(db, name, known_keys) | gone, added)
        dismissals.extend_to(db, name, new_keys)
        suppliers.rename(db, name, new_keys)
        earlier = suppliers.listed(db, name, former=True)
        earlier |= {new_keys.get(key, key): entry for key, entry in before.items()}

        def listed(key: str, row: SupplierRow) -> ListedSupplier:
            is_same_supplier = key in before and before[key].row.supplier == row.supplier
            listed_after = earlier[key].listed_after if key in earlier else now
            return ListedSupplier(row, before[key].revision if is_same_supplier else revision, listed_after)

        suppliers.replace(db, name, {key: listed(key, row) for key, row in changed.items()}, gone)
        # Which supplier a dismissal holds for depends on who else is listed.
        dismissed = dismissals.all_keys(db, name)
        lookups.forget(db, [(name, key) for key, row in wanted.items() if dismissed & {key, *row.supplier.keys}])
    refresh_matches(db)
