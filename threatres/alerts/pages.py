"""The pages that list, show and edit watchlists."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.alerts.model import ImportedWatchlist
from threatres.alerts.service.watchlists import (
    dismiss_match,
    edit_watchlist,
    import_watchlist,
    remove_watchlist,
    restore_match,
    set_channels,
)
from threatres.alerts.store import alerts, dismissals, watchlists
from threatres.channels.service.channels import channel_names
from threatres.channels.store import outbox
from threatres.model.errors import Refusal
from threatres.screening.pages.uploads import Upload
from threatres.screening.rules.matching import why_unwatchable
from threatres.screening.service.coverage import coverage
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Watchlists", "/watchlists", 30)
router = APIRouter(prefix="/watchlists")
Text = Annotated[str, Form(max_length=1000)]
Channels = Annotated[list[str] | None, Form()]
_DELIVERIES_SHOWN, _ALERTS_SHOWN = 25, 10


@router.get("")
def index(request: Request, db: Db, workspace: CurrentWorkspace) -> Response:
    return render(
        request,
        "watchlists.html",
        watchlists=watchlists.watchlists(db),
        deliveries=outbox.deliveries(db, _DELIVERIES_SHOWN),
        channels=channel_names(workspace.settings),
    )


@router.post("")
def create(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: Text,
    upload: Upload,
    channel: Channels = None,
    group: Text = "",
) -> Response:
    if name.strip() in watchlists.names(db):
        raise Refusal(f"the watchlist {name!r} exists; replace its suppliers on its own page, or choose another name")
    return _after_import(
        request, import_watchlist(workspace, name.strip(), upload.data, upload.columns, channel, group)
    )


@router.get("/{name}")
def show(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    name: str,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    matches = watchlists.matches(db, name)
    suppliers = (listed.supplier for listed in watchlists.suppliers(db, name).values())
    return render(
        request,
        "watchlist.html",
        watchlist=watchlists.summary(db, name),
        matches=matches,
        page=page,
        unchecked=[(supplier.label, why) for supplier in suppliers if (why := why_unwatchable(supplier))],
        dismissals=dismissals.dismissals(db, name),
        alerts=alerts.alerts(db, name, _ALERTS_SHOWN),
        coverage=coverage(workspace, db, None),
        channels=channel_names(workspace.settings),
    )


@router.post("/{name}/suppliers")
def replace_suppliers(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, upload: Upload
) -> Response:
    return _after_import(request, import_watchlist(workspace, name, upload.data, upload.columns))


@router.post("/{name}/channels")
def choose_channels(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, channel: Channels = None
) -> Response:
    set_channels(workspace, name, channel or ())
    return redirect(request, _path(name), f"Its alerts now go to {', '.join(channel or ()) or 'no channel'}.")


@router.post("/{name}/settings")
def edit(
    request: Request,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    group: Text,
    family_alerts: Annotated[bool, Form()] = False,
) -> Response:
    edit_watchlist(workspace, name, group, family_alerts)
    return redirect(request, _path(name), "Saved.")


@router.post("/{name}/dismiss")
def dismiss(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, id: Text, supplier: Text, page: Text = "1"
) -> Response:
    dismissal = dismiss_match(workspace, name, id, supplier, user.name)
    notice = f"{dismissal.victim} is not {dismissal.supplier}. You can restore it under Dismissed."
    return redirect(request, f"{_path(name)}?page={quote(page)}", notice)


@router.post("/{name}/restore")
def restore(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, id: Annotated[int, Form()]
) -> Response:
    restore_match(workspace, name, id)
    return redirect(request, _path(name), "The match counts again.")


@router.post("/{name}/remove")
def remove(request: Request, workspace: CurrentWorkspace, user: Analyst, name: str) -> Response:
    remove_watchlist(workspace, name)
    return redirect(request, "/watchlists", f"Removed {name}.")


def _after_import(request: Request, summary: ImportedWatchlist) -> Response:
    notice = f"Suppliers added: {summary.added:,}; removed: {summary.removed:,}. {'. '.join(summary.read)}"
    return redirect(request, _path(summary.name), notice)


def _path(name: str) -> str:
    return f"/watchlists/{quote(name)}"
