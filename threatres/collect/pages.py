from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from threatres.collect.api import get_source, list_sources
from threatres.collect.service import health
from threatres.web.context import CurrentUser, Db, Measured, Space
from threatres.web.rendering import Nav, render

NAV = Nav("Sources", "/sources", 80)
router = APIRouter()


@router.get("/sources")
def index(request: Request, db: Db, workspace: Space, user: CurrentUser) -> HTMLResponse:
    return render(request, "sources.html", status=list_sources(db, workspace, user))


@router.get("/scorecard")
def scorecard(request: Request, db: Db, user: CurrentUser, measured: Measured) -> HTMLResponse:
    return render(request, "scorecard.html", scores=measured(db, health.scorecard, user.clearance), section=NAV.path)


@router.get("/sources/{name}")
def show(request: Request, db: Db, workspace: Space, user: CurrentUser, name: str) -> HTMLResponse:
    source = get_source(db, workspace, user, name)
    rejected = health.quarantine(workspace, db, name, user.clearance)
    return render(request, "source.html", name=name, source=source, rejected=rejected)
