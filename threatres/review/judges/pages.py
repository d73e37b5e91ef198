"""The page that shows the stored results of model judges, and lets an administrator ask them and apply verdicts."""

from hashlib import sha256
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from threatres.model.access import OWNER, Forbidden, Role, User
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.resolution.service.resolver import groups
from threatres.review.api import Resolves
from threatres.review.judges import service, store
from threatres.review.judges.model import JudgeScore, ProposedVerdicts
from threatres.review.judges.panel import configured_judges
from threatres.review.service.resolve_queue import ResolveQueue
from threatres.store.clearance import sees_whole_group
from threatres.store.database import Database, exclusive
from threatres.web.context import Admin, CurrentUser, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render
from threatres.web.wording import plural, sentence
from threatres.workspace import Workspace

NAV = Nav("Judges", "/judges", 45)
router = APIRouter()
Step = Literal["ask", "calibrate", "apply"]
# The page waits for the answers, so a button asks about fewer cases than the command does.
_CASES_AT_A_TIME = 10


@router.get("/judges")
def index(request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> Response:
    judges = configured_judges(workspace.settings)
    proposed, scores = service.proposed_verdicts(db, judges), service.scores(db, judges)
    return render(
        request,
        "judges.html",
        judges=judges,
        scores=scores,
        proposed=proposed,
        shown=_digest(proposed, scores),
        may_run=bool(judges) and _may_run(db, user),
        batch=_CASES_AT_A_TIME,
    )


@router.post("/judges")
def run(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    user: Admin,
    resolves: Resolves,
    step: Annotated[Step, Form()],
    shown: Annotated[str, Form()],
) -> Response:
    """`shown` stops a second click from paying for more answers, and an old tab from applying unseen verdicts."""
    if not _may_run(db, user):
        raise Forbidden("the judges work on every record, and your clearance and groups do not cover them all")
    judges = configured_judges(workspace.settings)
    with exclusive(db, "judges page"):
        if shown != _digest(service.proposed_verdicts(db, judges), service.scores(db, judges)):
            return redirect(request, "/judges", "The results changed after that page was drawn. These are the latest.")
        try:
            notice = _take_step(db, workspace.for_reader(OWNER), resolves, step)
        except Refusal as refusal:
            notice = f"That did not work. {sentence(refusal)}"
    return redirect(request, "/judges", notice)


def _take_step(db: Database, workspace: Workspace, resolves: ResolveQueue, step: Step) -> str:
    if step == "ask":
        heard = service.ask_about_queue(workspace, _CASES_AT_A_TIME).cases_heard
        return f"The judges were asked about {plural(heard, 'case')}. Nothing was decided."
    if step == "calibrate":
        asked = service.calibrate(workspace, _CASES_AT_A_TIME).questions_asked
        return f"The judges were asked {plural(asked, 'question')} about your decisions."
    scopes = {queued.scope for queued in store.open_cases(db).values()}
    if recorded := service.apply_verdicts(workspace).decisions_recorded:
        for scope in sorted(scopes):
            resolves.request(scope)
    return f"Recorded {plural(recorded, 'verdict')}. Each can be undone from Review."


def _may_run(db: Database, user: User) -> bool:
    is_cleared = user.has_role(Role.ADMIN) and user.cleared_for(Tlp.RED)
    return is_cleared and (user.sees_everything or all(sees_whole_group(db, group) for group in groups()))


def _digest(proposed: ProposedVerdicts, scores: list[JudgeScore]) -> str:
    return sha256(repr((sorted(map(repr, proposed.cases)), scores)).encode()).hexdigest()
