"""Importing, editing and removing watchlists. Each acts as the workspace's reader."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from threatres.alerts.model import ImportedWatchlist, SupplierRow, Watchlist
from threatres.alerts.rules.supplier_lists import ListChanges, altered_suppliers, list_changes, rows_of_sheet
from threatres.alerts.service.matches import catch_up, editing, refresh_matches, watchlist_transaction
from threatres.alerts.service.supplier_lists import save_suppliers
from threatres.alerts.store import audiences, matches, standings, suppliers, watchlists
from threatres.alerts.store.standings import VisibleMatch
from threatres.channels.service.channels import find_channel
from threatres.collect.store.observations import last_observation
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import EVERYONE, Forbidden, User
from threatres.model.errors import Refusal
from threatres.screening.results import unwatchable_rows
from threatres.screening.rules.matching import HIT
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import ADDED_COLUMNS, NONE_CHOSEN
from threatres.screening.sheets import ChosenColumns, SupplierSheet, read_supplier_sheet
from threatres.store.clearance import reading_as
from threatres.store.database import Database, snapshot
from threatres.workspace import Workspace

_NAME = re.compile(r"\w[\w .-]{0,63}")
# The revision of a watchlist that does not exist.
NOT_YET_MADE = 0


@dataclass(frozen=True)
class ImportPreview:
    changes: ListChanges
    lost_hits: list[str]
    # The revision of the watchlist that these are changes to.
    revision: int
    # How the sheet was read, and its rows that cannot be matched.
    read: list[str]
    unchecked: list[str]


def preview_import(workspace: Workspace, name: str, data: bytes, columns: ChosenColumns = NONE_CHOSEN) -> ImportPreview:
    """What importing the sheet would change."""
    sheet, wanted = _read_sheet(data, columns)
    catch_up(workspace)
    with workspace.connect() as db, snapshot(db):
        before = suppliers.rows(db, name)
        changes, lost = list_changes(before, wanted), _lost_hits(db, name, before, wanted)
        return ImportPreview(changes, lost, _revision(db, name), list(sheet.table.notes), unwatchable_rows(sheet))


def import_watchlist(
    workspace: Workspace,
    name: str,
    data: bytes,
    columns: ChosenColumns = NONE_CHOSEN,
    channels: Sequence[str] | None = None,
    group: str | None = None,
    revision: int | None = None,
) -> ImportedWatchlist:
    """Create a watchlist, or replace its suppliers. Its dismissals stay, and so do its channels and group unless given.

    A new list goes to its author's first group, if they are in any. With `revision`, the list must still be at it.
    """
    reader = workspace.reader
    if not _NAME.fullmatch(name):
        raise Refusal("a watchlist's name is up to 64 letters, digits, spaces, dots and hyphens")
    _check_channels(workspace, channels or ())
    sheet, wanted = _read_sheet(data, columns)
    normalize_observations(workspace)
    with watchlist_transaction(workspace) as db:
        with reading_as(db, reader):
            current = _revision(db, name)
        is_new = current == NOT_YET_MADE
        if is_new and name in watchlists.names(db):
            raise Refusal(f"the name {name!r} is taken; choose another")
        if revision == NOT_YET_MADE and not is_new:
            raise Refusal(f"the watchlist {name!r} exists; replace its sheet on its own page, or choose another name")
        if revision not in (None, current):
            raise Refusal("the list has changed since that preview, so nothing was done; choose the sheet again")
        refresh_matches(db)
        with reading_as(db, reader):
            before = suppliers.rows(db, name)
            changes, lost = list_changes(before, wanted), _lost_hits(db, name, before, wanted)
        save_suppliers(db, name, wanted)
        watchlist = watchlists.find(db, name)
        if group := group or (next(iter(reader.groups or ()), None) if is_new else None):
            watchlists.set_group(db, watchlist, _owning_group(group, reader), with_alerts=not is_new)
        _set_channels(db, name, watchlist.channels if channels is None else channels)
        with reading_as(db, reader):
            summary = watchlists.summary(db, name)
    return ImportedWatchlist(
        **vars(summary),
        added=len(changes.added),
        removed=len(changes.removed),
        respelled=len(changes.respelled),
        lost_hits=lost,
        read=list(sheet.table.notes),
        unchecked=unwatchable_rows(sheet),
    )


def set_channels(workspace: Workspace, name: str, channels: Sequence[str]) -> None:
    _check_channels(workspace, channels)
    with editing(workspace, name) as (db, watchlist):
        _set_channels(db, watchlist.name, channels)


def edit_watchlist(
    workspace: Workspace,
    name: str,
    group: str | None = None,
    family_alerts: bool | None = None,
    report_channels: Sequence[str] | None = None,
) -> Watchlist:
    """Change what is given, and keep the rest."""
    _check_channels(workspace, report_channels or ())
    with editing(workspace, name) as (db, watchlist):
        if group is not None:
            watchlists.set_group(db, watchlist, _owning_group(group, workspace.reader), with_alerts=True)
        if family_alerts not in (None, watchlist.family_alerts):
            watchlists.set_family_alerts(db, watchlist.name, not watchlist.family_alerts)
            matches.mark_all_changed(db, watchlist.name)
        if report_channels is not None:
            watchlists.set_report_channels(db, watchlist.name, list(dict.fromkeys(report_channels)))
        with reading_as(db, workspace.reader):
            return watchlists.summary(db, watchlist.name)


def remove_watchlist(workspace: Workspace, name: str) -> None:
    with editing(workspace, name) as (db, watchlist):
        watchlists.remove(db, watchlist.name)


def _read_sheet(data: bytes, columns: ChosenColumns) -> tuple[SupplierSheet, dict[str, SupplierRow]]:
    sheet = read_supplier_sheet(data, columns, ADDED_COLUMNS)
    if not (rows := rows_of_sheet(sheet)):
        raise Refusal("no row has a name or a domain, so there is nothing to watch")
    return sheet, rows


def _lost_hits(
    db: Database, name: str, before: Mapping[str, SupplierRow], after: Mapping[str, SupplierRow]
) -> list[str]:
    """Each hit of a supplier that stays listed, but whose new names and domains no longer give that hit."""
    if not (altered := altered_suppliers(before, after)):
        return []
    hits: dict[str, list[VisibleMatch]] = {}
    for match in standings.visible_matches(db, name):
        if match.status == HIT:
            hits.setdefault(match.supplier_key, []).append(match)
    matcher, lost = SupplierMatcher(db, [new for old, new in altered if old.keys[0] in hits]), []
    for old, new in altered:
        kept = {record.record_id for found in matcher.findings(new) if found.status == HIT for record in found.records}
        lost += [f"{new.label}: {hit.victim}" for hit in hits.get(old.keys[0], ()) if kept.isdisjoint(hit.records)]
    return lost


def _revision(db: Database, name: str) -> int:
    return watchlists.find(db, name).revision if name in watchlists.names(db) else NOT_YET_MADE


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


def _check_channels(workspace: Workspace, channels: Iterable[str]) -> None:
    for channel in channels:
        find_channel(workspace.settings, channel)
