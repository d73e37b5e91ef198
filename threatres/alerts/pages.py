from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.alerts.service import watchlists
from threatres.alerts.store import alerts
from threatres.alerts.store import watchlists as stored
from threatres.channels import store as outbox
from threatres.channels.service.channels import channel_names
from threatres.model.errors import Refusal
from threatres.screening.pages.uploads import Upload
from threatres.screening.rules.matching import why_unchecked
from threatres.screening.service.coverage import coverage
from threatres.store.database import Row
from threatres.web.context import Analyst, CurrentUser, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Watchlists", "/watchlists", 30)
router = APIRouter(prefix="/watchlists")
Text = Annotated[str, Form(max_length=1000)]
Channels = Annotated[list[str] | None, Form()]


@router.get("")
def index(request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> Response:
    return render(
        request,
        "watchlists.html",
        watchlists=stored.watchlists(db, user.clearance),
        deliveries=outbox.deliveries(db, user.clearance, 25),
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
) -> Response:
    if name.strip() in stored.names(db):
        raise Refusal(f"the watchlist {name!r} exists; replace its suppliers on its own page, or choose another name")
    return _imported(request, watchlists.import_watchlist(workspace, name.strip(), *upload, channel, user.clearance))


@router.get("/{name}")
def show(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: CurrentUser,
    name: str,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    matches = stored.matches(db, name, user.clearance)
    suppliers = (listed.supplier for listed in stored.suppliers(db, name).values())
    return render(
        request,
        "watchlist.html",
        watchlist=next(one for one in stored.watchlists(db, user.clearance) if one["name"] == name),
        matches=matches,
        page=page,
        unchecked=[(supplier.label, why) for supplier in suppliers if (why := why_unchecked(supplier))],
        dismissals=stored.dismissals(db, name, user.clearance),
        alerts=alerts.alerts(db, user.clearance, name, 10),
        coverage=coverage(workspace, db, None, user.clearance),
        channels=channel_names(workspace.settings),
    )


@router.post("/{name}/suppliers")
def replace_suppliers(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, upload: Upload
) -> Response:
    return _imported(request, watchlists.import_watchlist(workspace, name, *upload, None, user.clearance))


@router.post("/{name}/channels")
def set_channels(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, channel: Channels = None
) -> Response:
    watchlists.set_channels(workspace, name, channel or ())
    return redirect(request, _path(name), f"Its alerts now go to {', '.join(channel or ()) or 'no channel'}.")


@router.post("/{name}/dismiss")
def dismiss(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, id: Text, supplier: Text, page: Text = "1"
) -> Response:
    done = watchlists.dismiss(workspace, name, id, supplier, user.name, clearance=user.clearance)
    notice = f"{done['victim']} is not {done['supplier']}. You can restore it under Dismissed."
    return redirect(request, f"{_path(name)}?page={quote(page)}", notice)


@router.post("/{name}/restore")
def restore(
    request: Request, workspace: CurrentWorkspace, user: Analyst, name: str, id: Annotated[int, Form()]
) -> Response:
    watchlists.restore(workspace, name, id, user.clearance)
    return redirect(request, _path(name), "The match counts again.")


@router.post("/{name}/remove")
def remove(request: Request, workspace: CurrentWorkspace, user: Analyst, name: str) -> Response:
    watchlists.remove_watchlist(workspace, name)
    return redirect(request, "/watchlists", f"Removed {name}.")


def _imported(request: Request, summary: Row) -> Response:
    notice = f"Suppliers added: {summary['added']:,}; removed: {summary['removed']:,}. {'. '.join(summary['read'])}"
    return redirect(request, _path(summary["name"]), notice)


def _path(name: str) -> str:
    return f"/watchlists/{quote(name)}"
