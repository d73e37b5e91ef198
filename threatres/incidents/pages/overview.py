"""The overview page."""

import time
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.alerts.service.incidents import latest_supplier_incidents
from threatres.alerts.service.matches import catch_up
from threatres.alerts.store import watchlists
from threatres.collect.service.health import status
from threatres.incidents.api.overview import Overview, get_overview
from threatres.incidents.pages.charts import coverage_rows, over_time
from threatres.incidents.store.overview import event_counts, whats_new
from threatres.incidents.store.stats import stats
from threatres.incidents.store.text_search import create_text_indexes
from threatres.model.groups import INCIDENTS
from threatres.store.database import Database
from threatres.web.cache import FigureCache
from threatres.web.context import Cached, CurrentWorkspace, Db
from threatres.web.rendering import Nav, render

NAV = Nav("Overview", "/", 10)
router = APIRouter()
_MOST_SUPPLIERS = 6


@router.get("/")
def overview(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    cached: Cached,
    counts: Annotated[Overview, Depends(get_overview)],
    by: Literal["month", "year"] = "month",
) -> HTMLResponse:
    today = datetime.now(UTC).date()
    chart = over_time(counts.periods, by == "year", today)
    sources = cached(db, partial(status, workspace), time.time() // 60).sources
    coverage = {name: source.coverage for name, source in sources.items() if source.group == INCIDENTS}
    if (has_watchlist := bool(watchlists.names(db))) and counts.stats.observations_unresolved:
        # A new record about a supplier must not wait for the next resolve.
        catch_up(workspace)
    return render(
        request,
        "overview.html",
        **vars(counts),
        by=by,
        chart=chart,
        coverage=coverage_rows(chart, coverage),
        new=cached(db, partial(whats_new, today=today), today),
        actor_names=cached(db, event_counts).actor_names,
        has_watchlist=has_watchlist,
        supplier_incidents=latest_supplier_incidents(db, _MOST_SUPPLIERS),
    )


def warm_up(db: Database, cached: FigureCache) -> None:
    """Compute the overview's counts and build the search index while the server starts."""
    cached(db, event_counts)
    cached(db, stats)
    create_text_indexes(db)
