"""Pages for the health and scores of sources."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from threatres.collect.api import get_scorecard, get_source, list_sources
from threatres.collect.store.health import quarantined_rows
from threatres.web.context import Cached, CurrentWorkspace, Db
from threatres.web.rendering import Nav, render

NAV = Nav("Sources", "/sources", 80)
router = APIRouter()


@router.get("/sources")
def index(request: Request, db: Db, workspace: CurrentWorkspace) -> HTMLResponse:
    return render(request, "sources.html", status=list_sources(db, workspace))


@router.get("/scorecard")
def scorecard(request: Request, db: Db, cached: Cached) -> HTMLResponse:
    return render(request, "scorecard.html", scores=get_scorecard(db, cached), section=NAV.path)


@router.get("/sources/{name}")
def show(request: Request, db: Db, workspace: CurrentWorkspace, name: str) -> HTMLResponse:
    source = get_source(db, workspace, name)
    rejected = quarantined_rows(db, name)
    return render(request, "source.html", name=name, source=source, rejected=rejected)
