"""The page that shows the stored results of model judges."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from threatres.review.judges.panel import configured_judges
from threatres.review.judges.service import proposed_verdicts, scores
from threatres.web.context import CurrentWorkspace, Db
from threatres.web.rendering import Nav, render

NAV = Nav("Judges", "/judges", 45)
router = APIRouter()
_CASES_SHOWN = 200


@router.get("/judges")
def index(request: Request, db: Db, workspace: CurrentWorkspace) -> Response:
    judges = configured_judges(workspace.settings)
    proposed = proposed_verdicts(db, judges)
    return render(
        request, "judges.html", judges=judges, scores=scores(db, judges), proposed=proposed, most=_CASES_SHOWN
    )
