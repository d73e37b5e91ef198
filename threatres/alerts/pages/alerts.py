"""The alerts that were raised, and the state of the channels that they go to."""

from math import ceil
from typing import NamedTuple

from fastapi import APIRouter, BackgroundTasks, Request
from fastapi.responses import Response

from threatres.alerts.model import LinkedAlert, StoredWatchlist
from threatres.alerts.pages.forms import SECTION, Back, Page, Text
from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.store import alerts, watchlists
from threatres.alerts.wording.messages import CHANGE_NOTES, lines_on_a_page
from threatres.channels.model import ChannelStatus
from threatres.channels.service.channels import channel_names, channel_statuses
from threatres.channels.service.outbox import drain, send_test
from threatres.channels.store import outbox
from threatres.model.errors import Refusal
from threatres.store.database import Database
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render
from threatres.web.wording import plural
from threatres.workspace import Workspace

NAV = Nav("Channels", "/deliveries", 85)
router = APIRouter()
_ALERTS_ON_A_PAGE, _DELIVERIES_SHOWN = 25, 1000


class AlertPanel(NamedTuple):
    # None for the alerts of every watchlist.
    watchlist: str | None
    alerts: list[LinkedAlert]
    total: int
    page: int
    page_size: int
    channels: list[ChannelStatus]


def alert_panel(
    workspace: Workspace, db: Database, watchlist: StoredWatchlist | None, page: int, size: int
) -> AlertPanel:
    name = watchlist.name if watchlist else None
    total = alerts.count(db, name)
    page = max(1, min(page, ceil(total / size)))
    its_channels = [*watchlist.channels, *watchlist.report_channels] if watchlist else channel_names(workspace.settings)
    channels = channel_statuses(workspace.settings, db, its_channels)
    return AlertPanel(name, alerts.linked_alerts(db, name, size, (page - 1) * size), total, page, size, channels)


@router.get("/watchlists/{name}/alerts")
def list_alerts(request: Request, db: Db, workspace: CurrentWorkspace, name: str, page: Page = 1) -> Response:
    panel = alert_panel(workspace, db, watchlists.find(db, name), page, _ALERTS_ON_A_PAGE)
    return render(request, "watchlist_alerts.html", watchlist=watchlists.summary(db, name), panel=panel)


@router.get("/alerts/{alert_id}")
def show_alert(request: Request, db: Db, alert_id: int, page: Page = 1) -> Response:
    alert = alerts.find(db, alert_id)
    return render(
        request,
        "alert.html",
        section=SECTION,
        alert=alert,
        lines=lines_on_a_page(alert.lines),
        items=alerts.digest_items(db, alert_id),
        change_notes=CHANGE_NOTES,
        is_watched=alert.watchlist in watchlists.names(db),
        page=page,
    )


@router.get("/deliveries")
def list_deliveries(request: Request, db: Db, workspace: CurrentWorkspace, page: Page = 1) -> Response:
    channels = channel_statuses(workspace.settings, db, channel_names(workspace.settings))
    rows = outbox.deliveries(db, _DELIVERIES_SHOWN)
    return render(request, "deliveries.html", channels=channels, rows=rows, page=page)


@router.post("/alerts/check")
def check_now(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, later: BackgroundTasks, back: Back = SECTION
) -> Response:
    before, run = alerts.count(db), raise_alerts(workspace)
    later.add_task(drain, workspace)
    raised = alerts.count(db) - before
    notice = f"{plural(raised, 'alert')} raised." if raised else "Nothing is new since the last alert."
    return redirect(
        request, back, f"No alert can be raised yet: {run.figures.paused}." if run.figures.paused else notice
    )


@router.post("/alerts/retry")
def retry(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Analyst,
    later: BackgroundTasks,
    channel: Text,
    back: Back = SECTION,
) -> Response:
    outbox.retry_now(db, channel)
    later.add_task(drain, workspace)
    return redirect(request, back, f"Sending to {channel} again. Reload this page to see how it went.")


@router.post("/alerts/test")
def test_channel(
    request: Request, workspace: CurrentWorkspace, user: Analyst, channel: Text, back: Back = SECTION
) -> Response:
    try:
        send_test(workspace, channel)
    except Refusal as refusal:
        return redirect(request, back, mistake=f"the test message was not delivered: {refusal}")
    return redirect(request, back, f"{channel} accepted a test message.")
