"""The page from which the supplier report is opened, downloaded, or sent monthly."""

from datetime import UTC, date, datetime

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response

from threatres.alerts.pages.forms import Texts
from threatres.alerts.pages.report_file import ReportFormat, report_download, report_html
from threatres.alerts.pages.wording import watchlist_path
from threatres.alerts.rules.standings import start_of_last_month
from threatres.alerts.service.report import supplier_report
from threatres.alerts.service.watchlists import edit_watchlist
from threatres.alerts.store import watchlists
from threatres.channels.service.channels import channel_names
from threatres.model.errors import Refusal
from threatres.store.database import Database
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import redirect, render
from threatres.workspace import Workspace

router = APIRouter(prefix="/watchlists/{name}/report")
# The report carries its own styles, and loads nothing.
_REPORT_POLICY = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}


@router.get("")
def show(request: Request, db: Db, workspace: CurrentWorkspace, name: str, since: date | None = None) -> Response:
    return _form(request, db, workspace, name, since)


@router.get("/file")
def open_report(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    name: str,
    since: date | None = None,
    format: ReportFormat | None = None,
) -> Response:
    """Without a format, it is shown in the browser."""
    try:
        report = supplier_report(workspace, name, since)
    except Refusal as refusal:
        return _form(request, db, workspace, name, since, str(refusal))
    return report_download(report, format) if format else HTMLResponse(report_html(report), headers=_REPORT_POLICY)


@router.post("")
def send_monthly(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, channel: Texts = None
) -> Response:
    try:
        edit_watchlist(workspace, name, report_channels=channel or ())
    except Refusal as refusal:
        return _form(request, db, workspace, name, None, str(refusal))
    notice = f"The report goes to {', '.join(channel)} each month." if channel else "The report is not sent to anyone."
    return redirect(request, watchlist_path(name, "report"), notice)


def _form(
    request: Request, db: Database, workspace: Workspace, name: str, since: date | None, problem: str = ""
) -> Response:
    return render(
        request,
        "watchlist_report.html",
        400 if problem else 200,
        watchlist=watchlists.summary(db, name),
        since=since or start_of_last_month(datetime.now(UTC).date()),
        channels=channel_names(workspace.settings),
        problem=problem,
    )
