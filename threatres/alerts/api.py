"""Watchlists, alerts and deliveries through the API."""

from dataclasses import fields
from datetime import UTC, date, datetime
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from threatres.alerts.model import Alert, Dismissal, ImportedWatchlist, NewDismissal, SupplierMatch, Watchlist
from threatres.alerts.pages.report_file import ReportFormat, report_download
from threatres.alerts.service.dismissals import dismiss_match, restore_match
from threatres.alerts.service.report import supplier_report
from threatres.alerts.service.watchlists import (
    edit_watchlist,
    import_watchlist,
    remove_watchlist,
    set_channels,
)
from threatres.alerts.store import alerts, dismissals, watchlists
from threatres.channels.model import Delivery
from threatres.channels.store import outbox
from threatres.model.caveats import CAVEAT
from threatres.screening.pages.uploads import Upload
from threatres.screening.service.coverage import coverage
from threatres.tables.writer import SheetFormat
from threatres.web.context import Analyst, CurrentUser, CurrentWorkspace, Db
from threatres.web.downloads import ANY_FILE, sheet
from threatres.web.paging import Limit

router = APIRouter(tags=["watchlists"])


class DismissalRequest(BaseModel):
    id: str = Field(description="The match's `id`.")
    supplier: str | None = Field(None, description="Needed when it matches several.")
    reason: str = Field("", max_length=1000)


class WatchlistEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    group: str | None = Field(None, max_length=200, description="One of your groups, or `everyone`.")
    family_alerts: bool | None = None
    report_channels: list[str] | None = Field(None, description="The channels that get the supplier report monthly.")


@router.get("/watchlists")
def list_watchlists(db: Db) -> list[Watchlist]:
    """Each watchlist, with how many of its suppliers match."""
    return watchlists.watchlists(db)


@router.put("/watchlists/{name}", name="import_watchlist")
def put_watchlist(
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    upload: Upload,
    channel: Annotated[list[str] | None, Form()] = None,
    group: Annotated[str | None, Form(max_length=200)] = None,
) -> ImportedWatchlist:
    """Create a watchlist from a sheet, or replace its suppliers. A new one goes to your first group by default."""
    return import_watchlist(workspace, name, upload.data, upload.columns, channel, group)


@router.patch("/watchlists/{name}", name="edit_watchlist")
def patch_watchlist(workspace: CurrentWorkspace, user: Analyst, name: str, edit: WatchlistEdit) -> Watchlist:
    """Set which group sees it, whether its suppliers' families raise alerts, or who gets its monthly report."""
    return edit_watchlist(workspace, name, edit.group, edit.family_alerts, edit.report_channels)


@router.delete("/watchlists/{name}", status_code=204, name="remove_watchlist")
def delete_watchlist(workspace: CurrentWorkspace, user: Analyst, name: str) -> None:
    """Delete a watchlist, with its dismissals."""
    remove_watchlist(workspace, name)


@router.put("/watchlists/{name}/channels", status_code=204, name="set_channels")
def put_channels(workspace: CurrentWorkspace, user: Analyst, name: str, channels: list[str]) -> None:
    """Set where its alerts go."""
    set_channels(workspace, name, channels)


@router.get("/watchlists/{name}/matches")
def list_matches(db: Db, name: str) -> list[SupplierMatch]:
    """The victims that its suppliers match: hits first."""
    return list(watchlists.matches(db, name))


@router.get("/watchlists/{name}/sheet", response_class=Response, responses=ANY_FILE)
def download_matches(
    db: Db, workspace: CurrentWorkspace, user: CurrentUser, name: str, format: SheetFormat = "xlsx"
) -> Response:
    """The matches as a sheet."""
    header = [column.name for column in fields(SupplierMatch)]
    covered = coverage(workspace, db, None)
    rows = [[getattr(match, heading) for heading in header] for match in watchlists.matches(db, name)]
    notes = [
        f"The watchlist {name}, up to TLP:{user.clearance.upper()}, at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        f"Sources that are not current: {', '.join(covered.stale) or 'none'}",
        CAVEAT,
        *covered.credits,
    ]
    return sheet("matches", format, header, rows, notes)


@router.get("/watchlists/{name}/report", response_class=Response, responses=ANY_FILE)
def download_report(
    workspace: CurrentWorkspace, name: str, format: ReportFormat = "html", since: date | None = None
) -> Response:
    """The supplier report, or a sheet with a row for each supplier and incident. `since` says what counts as new."""
    return report_download(supplier_report(workspace, name, since), format)


@router.get("/watchlists/{name}/dismissals")
def list_dismissals(db: Db, name: str) -> list[Dismissal]:
    """The matches that were dismissed, and by whom."""
    return dismissals.dismissals(db, name)


@router.post("/watchlists/{name}/dismissals", status_code=201)
def dismiss(workspace: CurrentWorkspace, user: Analyst, name: str, match: DismissalRequest) -> NewDismissal:
    """Say "not my supplier" of a match."""
    return dismiss_match(workspace, name, match.id, match.supplier, user.name, match.reason)


@router.delete("/watchlists/{name}/dismissals/{dismissal}", status_code=204)
def restore(workspace: CurrentWorkspace, user: Analyst, name: str, dismissal: int) -> None:
    """Take a dismissal back."""
    restore_match(workspace, name, dismissal)


@router.get("/alerts")
def list_alerts(db: Db, watchlist: str | None = None, limit: Limit = 100) -> list[Alert]:
    """The newest alerts."""
    if watchlist:
        watchlists.find(db, watchlist)
    return alerts.alerts(db, watchlist, limit)


@router.get("/deliveries")
def list_deliveries(db: Db, limit: Limit = 100) -> list[Delivery]:
    """The outbox: what is not yet sent, then the newest."""
    return list(outbox.deliveries(db, limit))
