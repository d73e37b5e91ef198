from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form
from fastapi.responses import Response
from pydantic import BaseModel, Field

from threatres.alerts.service import watchlists
from threatres.alerts.store import alerts
from threatres.alerts.store import watchlists as stored
from threatres.channels import store as outbox
from threatres.model.caveats import CAVEAT
from threatres.model.markings import Tlp
from threatres.screening.pages.uploads import Upload
from threatres.screening.service.coverage import coverage
from threatres.tables.writer import SheetFormat
from threatres.web.context import Analyst, CurrentUser, CurrentWorkspace, Db
from threatres.web.downloads import ANY_FILE, sheet
from threatres.web.paging import Limit

router = APIRouter(tags=["watchlists"])


class Watchlist(BaseModel):
    name: str
    channels: list[str]
    suppliers: int
    hits: int
    possible: int
    imported_at: datetime


class Imported(Watchlist):
    added: int
    removed: int
    read: list[str] = Field(description="How the sheet was read.")
    unchecked: list[str] = Field(description="Rows that cannot be matched, with the reason.")


class Match(BaseModel):
    supplier: str
    status: str = Field(description="hit or possible.")
    victim: str
    reason: str
    events: int
    latest_event: str | None
    id: str = Field(description="Of the victim, or of a record that has none yet.")


class NotMySupplier(BaseModel):
    id: str = Field(description="The match's `id`.")
    supplier: str | None = Field(None, description="Needed when it matches several.")
    reason: str = Field("", max_length=1000)


class Dismissed(BaseModel):
    id: int
    supplier: str
    victim: str


class Dismissal(Dismissed):
    author: str
    reason: str
    dismissed_at: datetime


class Alert(BaseModel):
    id: int
    raised_at: datetime
    watchlist: str
    kind: str
    tlp: Tlp
    title: str
    lines: list[str]


class Delivery(BaseModel):
    id: str
    channel: str
    kind: str
    title: str
    state: str
    attempts: int
    queued_at: datetime
    retry_at: datetime | None
    error: str | None


@router.get("/watchlists", response_model=list[Watchlist])
def list_watchlists(db: Db, user: CurrentUser) -> Any:
    """Each watchlist, with how many of its suppliers match."""
    return stored.watchlists(db, user.clearance)


@router.put("/watchlists/{name}", response_model=Imported)
def import_watchlist(
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    upload: Upload,
    channel: Annotated[list[str] | None, Form()] = None,
) -> Any:
    """Create a watchlist from a sheet, or replace its suppliers."""
    return watchlists.import_watchlist(workspace, name, *upload, channel, user.clearance)


@router.delete("/watchlists/{name}", status_code=204)
def remove_watchlist(workspace: CurrentWorkspace, user: Analyst, name: str) -> None:
    """Delete a watchlist, with its dismissals."""
    watchlists.remove_watchlist(workspace, name)


@router.put("/watchlists/{name}/channels", status_code=204)
def set_channels(workspace: CurrentWorkspace, user: Analyst, name: str, channels: list[str]) -> None:
    """Set where its alerts go."""
    watchlists.set_channels(workspace, name, channels)


@router.get("/watchlists/{name}/matches", response_model=list[Match])
def list_matches(db: Db, user: CurrentUser, name: str) -> Any:
    """The victims that its suppliers match: hits first."""
    return stored.matches(db, name, user.clearance)


@router.get("/watchlists/{name}/sheet", response_class=Response, responses=ANY_FILE)
def download_matches(
    db: Db, workspace: CurrentWorkspace, user: CurrentUser, name: str, format: SheetFormat = "xlsx"
) -> Response:
    """The matches as a sheet."""
    header, covered = list(Match.model_fields), coverage(workspace, db, None, user.clearance)
    rows = [[match[heading] for heading in header] for match in stored.matches(db, name, user.clearance)]
    notes = [
        f"The watchlist {name}, up to TLP:{user.clearance.upper()}, at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        f"Sources that are not current: {', '.join(covered.stale) or 'none'}",
        CAVEAT,
        *covered.credits,
    ]
    return sheet("matches", format, header, rows, notes)


@router.get("/watchlists/{name}/dismissals", response_model=list[Dismissal])
def list_dismissals(db: Db, user: CurrentUser, name: str) -> Any:
    """The matches that were dismissed, and by whom."""
    return stored.dismissals(db, name, user.clearance)


@router.post("/watchlists/{name}/dismissals", response_model=Dismissed, status_code=201)
def dismiss(workspace: CurrentWorkspace, user: Analyst, name: str, match: NotMySupplier) -> Any:
    """Say "not my supplier" of a match."""
    return watchlists.dismiss(workspace, name, match.id, match.supplier, user.name, match.reason, user.clearance)


@router.delete("/watchlists/{name}/dismissals/{dismissal}", status_code=204)
def restore(workspace: CurrentWorkspace, user: Analyst, name: str, dismissal: int) -> None:
    """Take a dismissal back."""
    watchlists.restore(workspace, name, dismissal, user.clearance)


@router.get("/alerts", response_model=list[Alert])
def list_alerts(db: Db, user: CurrentUser, watchlist: str | None = None, limit: Limit = 100) -> Any:
    """The newest alerts."""
    return alerts.alerts(db, user.clearance, watchlist, limit)


@router.get("/deliveries", response_model=list[Delivery])
def list_deliveries(db: Db, user: CurrentUser, limit: Limit = 100) -> Any:
    """The outbox: what is not yet sent, then the newest."""
    return outbox.deliveries(db, user.clearance, limit)
