"""The stored results of model judges, through the API."""

from dataclasses import replace

from fastapi import APIRouter

from threatres.review.judges.model import JudgeScore, ProposedVerdicts
from threatres.review.judges.panel import configured_judges
from threatres.review.judges.service import proposed_verdicts, scores
from threatres.web.context import CurrentWorkspace, Db
from threatres.web.paging import Limit

router = APIRouter(tags=["judges"])


@router.get("/judges/verdicts")
def judge_verdicts(db: Db, workspace: CurrentWorkspace, limit: Limit = 100) -> ProposedVerdicts:
    """Open cases that the model judges have heard, those with a verdict first. No judge is asked."""
    proposed = proposed_verdicts(db, configured_judges(workspace.settings))
    return replace(proposed, cases=proposed.cases[:limit])


@router.get("/judges/calibration")
def judge_calibration(db: Db, workspace: CurrentWorkspace) -> list[JudgeScore]:
    """Each model judge, and all together, against the human decisions on file. No judge is asked."""
    return scores(db, configured_judges(workspace.settings))
