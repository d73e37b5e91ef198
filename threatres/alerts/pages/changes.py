"""Changing a watchlist's suppliers: adding and removing some, replacing the sheet, and undoing any of these."""

from itertools import zip_longest
from typing import NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import Response

from threatres.alerts.model import SupplierRow
from threatres.alerts.pages.forms import Back, Number, Text, Texts
from threatres.alerts.pages.wording import watchlist_path
from threatres.alerts.rules.supplier_lists import ListChanges, headings_of, list_changes
from threatres.alerts.service.supplier_lists import add_supplier, remove_suppliers, undo_change
from threatres.alerts.service.watchlists import ImportPreview, import_watchlist, preview_import
from threatres.alerts.store import suppliers, watchlists
from threatres.model.errors import Refusal
from threatres.screening.model import read_supplier
from threatres.screening.pages.uploads import KeptForUser, SupplierUpload, Upload
from threatres.store.database import Database
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import redirect, render
from threatres.web.wording import plural

router = APIRouter(prefix="/watchlists/{name}")
_CAN_BE_UNDONE = "You can undo this under Change the list."
_PREVIEW_IS_GONE = "that preview is no longer held, so choose the sheet again"


class _PendingSheet(NamedTuple):
    watchlist: str
    upload: SupplierUpload
    preview: ImportPreview


_pending = KeptForUser[_PendingSheet]()


@router.get("/change")
def change(request: Request, db: Db, user: Analyst, name: str) -> Response:
    return _forms(request, db, name)


@router.post("/add")
def add(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    supplier: Text = "",
    website: Text = "",
    parent: Text = "",
    heading: Texts = None,
    cell: Texts = None,
) -> Response:
    cells = dict(zip_longest(heading or (), (cell or ())[: len(heading or ())], fillvalue=""))
    row = SupplierRow(read_supplier([supplier], [website], [parent]), cells)
    try:
        if website.strip() and not row.supplier.domains:
            raise Refusal(f"{website!r} is not a website of the supplier's own; correct it, or leave it out")
        key = add_supplier(workspace, name, row)
    except Refusal as refusal:
        typed = {"supplier": supplier, "website": website, "parent": parent, "cells": cells}
        return _forms(request, db, name, {"add": str(refusal)}, typed=typed)
    return redirect(request, watchlist_path(name, "suppliers", key), f"{row.supplier.label} is on the list.")


@router.post("/drop")
def drop(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    ticked: Texts = None,
    back: Back = "",
) -> Response:
    """Each box starts with a supplier's key."""
    try:
        removed = remove_suppliers(workspace, name, {box.partition(" ")[0] for box in ticked or ()})
    except Refusal as refusal:
        return _forms(request, db, name, {"list": str(refusal)})
    what = removed[0] if len(removed) == 1 else plural(len(removed), "supplier")
    nothing = "They are no longer on the list." if ticked else "Tick a supplier first."
    return redirect(request, back or watchlist_path(name), f"Removed {what}. {_CAN_BE_UNDONE}" if removed else nothing)


@router.post("/suppliers")
def upload_sheet(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, upload: Upload
) -> Response:
    try:
        preview = preview_import(workspace, watchlists.find(db, name).name, *upload)
    except Refusal as refusal:
        return _forms(request, db, name, {"sheet": str(refusal)}, upload=upload)
    key = _pending.keep(_PendingSheet(name, upload, preview), user)
    return redirect(request, f"{watchlist_path(name, 'replace')}?sheet={key}")


@router.get("/replace")
def show_preview(request: Request, db: Db, user: Analyst, name: str, sheet: str = "") -> Response:
    watchlist, pending = watchlists.summary(db, name), _pending.get(sheet, user)
    if not pending or pending.watchlist != name:
        return redirect(request, watchlist_path(name, "change"), f"{_PREVIEW_IS_GONE.capitalize()}.")
    return render(request, "watchlist_preview.html", watchlist=watchlist, preview=pending.preview, sheet=sheet)


@router.post("/replace")
def replace(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, sheet: Text = ""
) -> Response:
    watchlists.find(db, name)
    pending = _pending.get(sheet, user)
    if not pending or pending.watchlist != name:
        return _forms(request, db, name, {"sheet": _PREVIEW_IS_GONE})
    try:
        import_watchlist(workspace, name, *pending.upload, revision=pending.preview.revision)
    except Refusal as refusal:
        # After a second click on the button, the list is already the sheet's.
        if not preview_import(workspace, name, *pending.upload).changes.is_empty:
            return _forms(request, db, name, {"sheet": str(refusal)})
    return redirect(request, watchlist_path(name), f"{_in_words(pending.preview.changes)} {_CAN_BE_UNDONE}")


@router.post("/undo")
def undo(request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, revision: Number) -> Response:
    try:
        changes = undo_change(workspace, name, revision)
    except Refusal as refusal:
        return _forms(request, db, name, {"list": str(refusal)})
    return redirect(request, watchlist_path(name), f"The change is undone. {_in_words(changes)}")


def _in_words(changes: ListChanges) -> str:
    edited = len(changes.edited) + len(changes.respelled)
    return f"Suppliers added: {len(changes.added):,}; removed: {len(changes.removed):,}; edited: {edited:,}."


def _forms(
    request: Request, db: Database, name: str, problems: dict[str, str] | None = None, **typed: object
) -> Response:
    """`problems` are by the form that they belong to."""
    revision, listed = watchlists.find(db, name).revision, suppliers.rows(db, name)
    former = suppliers.rows(db, name, former=True)
    return render(
        request,
        "watchlist_change.html",
        400 if problems else 200,
        watchlist=watchlists.summary(db, name),
        revision=revision,
        headings=headings_of(listed.values()),
        last_change=list_changes(former, listed) if former else None,
        problems=problems or {},
        **typed,
    )
