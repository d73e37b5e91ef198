from typing import get_args

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from threatres.alerts.store import watchlists
from threatres.incidents.api.filters import Wanted
from threatres.incidents.model.filters import Confidence, EventKind
from threatres.incidents.pages import wording
from threatres.incidents.store.overview import incident_sources, tallies
from threatres.incidents.store.search import search_events
from threatres.incidents.store.text_search import MOST_MENTIONS
from threatres.web.context import Cached, Db
from threatres.web.rendering import Nav, render
from threatres.web.wording import label

NAV = Nav("Search", "/search", 20)
router = APIRouter()
_PAGE = 50


@router.get("/search")
def search(request: Request, db: Db, cached: Cached, wanted: Wanted, cursor: str = "") -> HTMLResponse:
    counted = cached(db, tallies, wanted.clearance)
    countries = [(one["name"], wording.country(one["name"])) for one in counted["countries"]]
    choices = {
        "actor": sorted((one["name"], one["name"]) for one in counted["actors"]),
        "source": [(one["name"], one["name"]) for one in incident_sources(db, wanted.clearance)],
        "kind": [(kind, wording.KINDS[kind]) for kind in get_args(EventKind)],
        "country": sorted(countries, key=lambda pair: pair[1]),
        "sector": sorted((one["name"], one["name"]) for one in counted["sectors"]),
        "confidence": [(band, label(band)) for band in get_args(Confidence)],
        "repeat_victim": [("true", "Yes"), ("false", "No")],
        "watchlist": [(name, name) for name in watchlists.names(db)],
    }
    return render(
        request,
        "search.html",
        wanted=wanted,
        found=search_events(db, wanted, _PAGE, cursor),
        choices=choices,
        asked=[pair for pair in request.query_params.multi_items() if pair[1] and pair[0] != "cursor"],
        is_empty=not counted["periods"],
        most_mentions=MOST_MENTIONS,
        continued=bool(cursor),
    )
