from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from threatres.collect.api import get_source, list_sources
from threatres.collect.service import health
from threatres.web.context import Cached, CurrentUser, CurrentWorkspace, Db
from threatres.web.rendering import Nav, render

NAV = Nav("Sources", "/sources", 80)
router = APIRouter()


@router.get("/sources")
def index(request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> HTMLResponse:
    return render(request, "sources.html", status=list_sources(db, workspace, user))


@router.get("/scorecard")
def scorecard(request: Request, db: Db, user: CurrentUser, cached: Cached) -> HTMLResponse:
    return render(request, "scorecard.html", scores=cached(db, health.scorecard, user.clearance), section=NAV.path)


@router.get("/sources/{name}")
def show(request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser, name: str) -> HTMLResponse:
    source = get_source(db, workspace, user, name)
    rejected = health.quarantine(workspace, db, name, user.clearance)
    return render(request, "source.html", name=name, source=source, rejected=rejected)
