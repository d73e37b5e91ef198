from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from threatres.review.judges.panel import configured_judges
from threatres.review.judges.service import scores, verdicts
from threatres.web.context import CurrentUser, CurrentWorkspace, Db
from threatres.web.paging import Limit

router = APIRouter(tags=["judges"])


class JudgedCase(BaseModel):
    entity_type: str
    left: str = Field(description="A record id.")
    right: str
    left_name: str
    right_name: str
    answers: dict[str, str] = Field(description="By judge.")
    verdict: str | None = Field(description="What applying would record; null when the case is for a person.")
    tier: str | None
    why: str


class JudgeVerdicts(BaseModel):
    would_apply: dict[str, int] = Field(description="Cases by verdict.")
    for_a_person: dict[str, int] = Field(description="Cases by reason.")
    cases: list[JudgedCase]


class JudgeScore(BaseModel):
    judge: str = Field(description="Its name, or `together`.")
    cases: int
    right: int
    wrong: int
    false_merges: int
    false_junk: int
    accuracy_percent: float | None = Field(description="Among the cases that it settled.")
    review_percent: float | None = Field(description="The share that it left to a person.")


@router.get("/judges/verdicts", response_model=JudgeVerdicts)
def judge_verdicts(db: Db, workspace: CurrentWorkspace, user: CurrentUser, limit: Limit = 100) -> Any:
    """Open cases that the model judges have heard, those with a verdict first. No judge is asked."""
    found = verdicts(db, configured_judges(workspace.settings), user)
    return found | {"cases": found["cases"][:limit]}


@router.get("/judges/calibration", response_model=list[JudgeScore])
def judge_calibration(db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> Any:
    """Each model judge, and all together, against the human decisions on file. No judge is asked."""
    return scores(db, configured_judges(workspace.settings), user)
