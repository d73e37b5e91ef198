"""The list of watchlists, making a new one, and the settings of each."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from threatres.alerts.pages.alerts import alert_panel
from threatres.alerts.pages.forms import SECTION, Page, Text, Texts
from threatres.alerts.pages.wording import watchlist_path
from threatres.alerts.service.matches import catch_up
from threatres.alerts.service.watchlists import (
    NOT_YET_MADE,
    edit_watchlist,
    import_watchlist,
    preview_import,
    remove_watchlist,
    set_channels,
)
from threatres.alerts.store import watchlists
from threatres.channels.service.channels import channel_names
from threatres.model.errors import Refusal
from threatres.screening.pages.screen import kept_screenings
from threatres.screening.pages.uploads import SupplierUpload, Upload
from threatres.store.database import Database
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render
from threatres.web.wording import plural
from threatres.workspace import Workspace

NAV = Nav("Suppliers", SECTION, 30)
router = APIRouter()
_ALERTS_ON_A_PAGE = 10


@router.get("/watchlists")
def index(request: Request, db: Db, workspace: CurrentWorkspace, page: Page = 1) -> Response:
    catch_up(workspace)
    panel = alert_panel(workspace, db, None, page, _ALERTS_ON_A_PAGE)
    return render(request, "watchlists.html", watchlists=watchlists.watchlists(db), panel=panel)


@router.get("/new-watchlist")
def new(request: Request, workspace: CurrentWorkspace, user: Analyst, screening: str = "") -> Response:
    """`screening` is the key of a result whose sheet is to be watched."""
    if screening and not kept_screenings.get(screening, user):
        return _new_form(request, workspace, "that screening is no longer held, so choose its sheet again")
    return _new_form(request, workspace, screening=screening)


@router.post("/watchlists")
def create(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    upload: Upload,
    name: Text = "",
    channel: Texts = None,
    group: Text = "",
) -> Response:
    try:
        return _create(request, db, workspace, name.strip(), upload, channel or [], group)
    except Refusal as refusal:
        return _new_form(request, workspace, str(refusal), name=name, chosen=channel, group=group, upload=upload)


@router.post("/screen/{key}/watch")
def keep_watching(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    key: str,
    name: Text = "",
    channel: Texts = None,
    group: Text = "",
) -> Response:
    kept = kept_screenings.get(key, user)
    try:
        if not kept:
            raise Refusal("that screening is no longer held, so choose its sheet again")
        return _create(request, db, workspace, name.strip(), kept.upload, channel or [], group)
    except Refusal as refusal:
        typed = {"name": name, "chosen": channel, "group": group, "screening": key if kept else ""}
        return _new_form(request, workspace, str(refusal), **typed)


@router.get("/watchlists/{name}/settings")
def settings(request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str) -> Response:
    return _settings_form(request, db, workspace, name)


@router.post("/watchlists/{name}/settings")
def save_settings(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    group: Text = "",
    channel: Texts = None,
    family_alerts: Annotated[bool, Form()] = False,
) -> Response:
    try:
        set_channels(workspace, name, channel or ())
        edit_watchlist(workspace, name, group, family_alerts)
    except Refusal as refusal:
        return _settings_form(request, db, workspace, name, str(refusal))
    notice = f"Saved. Its alerts go to {', '.join(channel or ()) or 'no channel'}."
    return redirect(request, watchlist_path(name, "settings"), notice)


@router.post("/watchlists/{name}/remove")
def remove(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, imported_at: Text = ""
) -> Response:
    """`imported_at` tells the list that the page showed from a later one with its name."""
    if name in watchlists.names(db):
        if watchlists.summary(db, name).imported_at.isoformat() != imported_at:
            return _settings_form(request, db, workspace, name, "the list has changed since that page, so it was kept")
        remove_watchlist(workspace, name)
    return redirect(request, SECTION, f"The watchlist {name} is deleted.")


def _create(
    request: Request,
    db: Database,
    workspace: Workspace,
    name: str,
    upload: SupplierUpload,
    channels: list[str],
    group: str,
) -> Response:
    try:
        made = import_watchlist(workspace, name, upload.data, upload.columns, channels, group, revision=NOT_YET_MADE)
    except Refusal:
        # A second click on the button finds the list that the first one made.
        if name in watchlists.names(db) and preview_import(workspace, name, *upload).changes.is_empty:
            return redirect(request, watchlist_path(name), f"{name} already has these suppliers.")
        raise
    return redirect(
        request, watchlist_path(name), f"Watching {plural(made.suppliers, 'supplier')}. {'. '.join(made.read)}."
    )


def _new_form(request: Request, workspace: Workspace, problem: str = "", **typed: object) -> Response:
    channels, status = channel_names(workspace.settings), 400 if problem else 200
    return render(request, "watchlist_new.html", status, section=SECTION, channels=channels, problem=problem, **typed)


def _settings_form(request: Request, db: Database, workspace: Workspace, name: str, problem: str = "") -> Response:
    return render(
        request,
        "watchlist_settings.html",
        400 if problem else 200,
        watchlist=watchlists.summary(db, name),
        channels=channel_names(workspace.settings),
        problem=problem,
    )
