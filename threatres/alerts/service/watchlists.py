"""Importing and editing watchlists, and "not my supplier". Each acts as the workspace's reader."""

import re
from collections.abc import Iterable, Mapping, Sequence

from threatres.alerts.model import ImportedWatchlist, ListedSupplier, NewDismissal, StoredWatchlist, Watchlist
from threatres.alerts.rules.respellings import respellings
from threatres.alerts.service.matches import match_watchlists, refresh_matches, save_matches, watchlist_transaction
from threatres.alerts.store import audiences, dismissals, matches, watchlists
from threatres.channels.service.channels import find_channel
from threatres.collect.store.observations import last_observation
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import EVERYONE, Forbidden, User
from threatres.model.errors import NotFound, Refusal
from threatres.resolution.store.records import current_id
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.results import unwatchable_rows
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import ADDED_COLUMNS, NONE_CHOSEN
from threatres.screening.sheets import ChosenColumns, read_supplier_sheet
from threatres.store.clearance import reading_as
from threatres.store.database import Database
from threatres.workspace import Workspace

_NAME = re.compile(r"\w[\w .-]{0,63}")


def import_watchlist(
    workspace: Workspace,
    name: str,
    data: bytes,
    columns: ChosenColumns = NONE_CHOSEN,
    channels: Sequence[str] | None = None,
    group: str | None = None,
) -> ImportedWatchlist:
    """Create a watchlist, or replace its suppliers. Its dismissals stay, and so do its channels and group unless given.

    A new list goes to its author's first group, if they are in any.
    """
    reader = workspace.reader
    if not _NAME.fullmatch(name):
        raise Refusal("a watchlist's name is up to 64 letters, digits, spaces, dots and hyphens")
    _check_channels(workspace, channels or ())
    sheet = read_supplier_sheet(data, columns, ADDED_COLUMNS)
    wanted = _by_key(filter(None, sheet.suppliers))
    if not wanted:
        raise Refusal("no row has a name or a domain, so there is nothing to watch")
    normalize_observations(workspace)
    with watchlist_transaction(workspace) as db:
        with reading_as(db, reader):
            is_new = name not in watchlists.names(db)
        if is_new and name in watchlists.names(db):
            raise Refusal(f"the name {name!r} is taken; choose another")
        before = watchlists.suppliers(db, name)
        _replace_suppliers(db, name, before, wanted)
        watchlist = watchlists.find(db, name)
        if group := group or (next(iter(reader.groups or ()), None) if is_new else None):
            owning_group = _owning_group(group, reader)
            watchlists.set_group(db, watchlist, owning_group, with_alerts=not is_new)
        _set_channels(db, name, watchlist.channels if channels is None else channels)
        match_watchlists(db, [name])
        with reading_as(db, reader):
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
        _set_channels(db, _find(workspace, db, name).name, channels)


def edit_watchlist(
    workspace: Workspace, name: str, group: str | None = None, family_alerts: bool | None = None
) -> Watchlist:
    """Change what is given, and keep the rest."""
    with watchlist_transaction(workspace) as db:
        watchlist = _find(workspace, db, name)
        if group is not None:
            watchlists.set_group(db, watchlist, _owning_group(group, workspace.reader), with_alerts=True)
        if family_alerts not in (None, watchlist.family_alerts):
            watchlists.set_family_alerts(db, watchlist.name, not watchlist.family_alerts)
            matches.mark_all_changed(db, watchlist.name)
        with reading_as(db, workspace.reader):
            return watchlists.summary(db, watchlist.name)


def remove_watchlist(workspace: Workspace, name: str) -> None:
    with watchlist_transaction(workspace) as db:
        watchlists.remove(db, _find(workspace, db, name).name)


def dismiss_match(
    workspace: Workspace, name: str, victim: str, supplier: str | None = None, author: str = "", reason: str = ""
) -> NewDismissal:
    """Say that a victim, given by its id or that of an event or record, is not the supplier that it matches."""
    with watchlist_transaction(workspace) as db:
        name = _find(workspace, db, name).name
        refresh_matches(db)
        records = dismissals.records_of_victim(db, current_id(db, victim))
        with reading_as(db, workspace.reader):
            listed = watchlists.suppliers(db, name, matches.suppliers_matching(db, name, records))
        given = read_supplier([supplier]).keys[:1] if supplier else None
        matching = {
            key: entry.supplier
            for key, entry in listed.items()
            if given is None or entry.supplier.label == supplier or key in given
        }
        if len(matching) > 1:
            labels = ", ".join(sorted(repr(candidate.label) for candidate in matching.values()))
            raise Refusal(f"it matches several suppliers; say which with --supplier: {labels}")
        matcher = SupplierMatcher(db, list(matching.values()))
        for key, candidate in matching.items():
            found = matcher.findings(candidate, workspace.reader.clearance)
            if at_victim := [finding for finding in found if finding.matched.record_id in records]:
                dismissal = dismissals.add(db, name, key, candidate, at_victim, author, reason.replace("\0", ""))
                matches.drop(db, name, key, records)
                save_matches(db, name, matching, matcher)
                return dismissal
        raise NotFound(f"{victim} is not a match{f' for {supplier}' if supplier else ''} in the watchlist {name}")


def restore_match(workspace: Workspace, name: str, dismissal_id: int) -> None:
    """Take a dismissal back."""
    with watchlist_transaction(workspace) as db:
        name = _find(workspace, db, name).name
        with reading_as(db, workspace.reader):
            dismissals.drop(db, name, dismissal_id)
        match_watchlists(db, [name])


def _find(workspace: Workspace, db: Database, name: str) -> StoredWatchlist:
    """Another group's watchlist is not found."""
    with reading_as(db, workspace.reader):
        return watchlists.find(db, name)


def _owning_group(group: str, reader: User) -> str | None:
    group = group.replace("\0", "").strip()
    if not group:
        raise Refusal(f"name a group, or give {EVERYONE}")
    if group.lower() == EVERYONE:
        return None
    if reader.groups is not None and group not in reader.groups:
        raise Forbidden(f"you are not in the group {group!r}, so you would lose sight of the watchlist")
    return group


def _set_channels(db: Database, name: str, channels: Sequence[str]) -> None:
    distinct = list(dict.fromkeys(channels))
    watchlists.set_channels(db, name, distinct)
    audiences.keep_only(db, name, distinct, last_observation(db))


def _replace_suppliers(
    db: Database, name: str, before: Mapping[str, ListedSupplier], wanted: Mapping[str, Supplier]
) -> None:
    """A supplier that was only respelled keeps its dismissals, and is not told of again."""
    revision, now = watchlists.next_revision(db, name), last_observation(db)
    gone = {key: listed.supplier for key, listed in before.items() if key not in wanted}
    known_keys = (known for key, supplier in wanted.items() if key in before for known in (key, *supplier.keys))
    added = {key: supplier for key, supplier in wanted.items() if key not in before}
    new_keys = respellings(dismissals.unlisted_suppliers(db, name, known_keys) | gone, added)
    dismissals.extend_to(db, name, new_keys)
    watchlists.rename_suppliers(db, name, new_keys)
    earlier = {new_keys.get(key, key): listed for key, listed in before.items()}

    def listed(key: str, supplier: Supplier) -> ListedSupplier:
        if key not in earlier:
            return ListedSupplier(supplier, revision, now)
        is_unchanged = key in before and before[key].supplier == supplier
        return earlier[key] if is_unchanged else ListedSupplier(supplier, revision, earlier[key].listed_after)

    watchlists.replace_suppliers(db, name, {key: listed(key, supplier) for key, supplier in wanted.items()})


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
