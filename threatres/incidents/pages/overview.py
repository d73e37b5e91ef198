"""The overview page."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.incidents.api.overview import Overview, get_overview
from threatres.incidents.pages.charts import over_time
from threatres.incidents.store.overview import event_counts
from threatres.incidents.store.stats import stats
from threatres.incidents.store.text_search import create_text_indexes
from threatres.store.database import Database
from threatres.web.cache import FigureCache
from threatres.web.rendering import Nav, render

NAV = Nav("Overview", "/", 10)
router = APIRouter()


@router.get("/")
def overview(
    request: Request, counts: Annotated[Overview, Depends(get_overview)], by: Literal["month", "year"] = "month"
) -> HTMLResponse:
    chart = over_time(counts.periods, by == "year", datetime.now(UTC).date())
    return render(request, "overview.html", **vars(counts), by=by, chart=chart)


def warm_up(db: Database, cached: FigureCache) -> None:
    """Compute the overview's counts and build the search index while the server starts."""
    cached(db, event_counts)
    cached(db, stats)
    create_text_indexes(db)
