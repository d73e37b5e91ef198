from fastapi import APIRouter, Request
from fastapi.responses import Response

from threatres.review.judges.panel import configured_judges
from threatres.review.judges.service import scores, verdicts
from threatres.web.context import CurrentUser, CurrentWorkspace, Db
from threatres.web.rendering import Nav, render

NAV = Nav("Judges", "/judges", 45)
router = APIRouter()


@router.get("/judges")
def index(request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> Response:
    judges = configured_judges(workspace.settings)
    heard = verdicts(db, judges, user)
    return render(request, "judges.html", judges=judges, scores=scores(db, judges, user), most=200, **heard)
