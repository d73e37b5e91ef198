"""The review queue, comparing any two things, and merging and unmerging."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.incidents.store import details
from threatres.model.access import Role
from threatres.model.decisions import Judge
from threatres.model.errors import NotFound
from threatres.review.api import Resolves
from threatres.review.service import decide
from threatres.review.service.explain import explain
from threatres.review.service.resolve_queue import ResolveQueue
from threatres.review.store import review_queue
from threatres.store.database import snapshot
from threatres.web.context import Analyst, CurrentUser, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Review", "/review", 40, Role.ANALYST)
BANNER = "resolve_status.html"
router = APIRouter()
Text = Annotated[str, Form(max_length=1000)]
Verdict = Annotated[Literal["same", "different"], Form()]
_RECORDS_SHOWN = 6
# Long enough for a small store, so that the next page shows the result.
_PATIENCE = 3


@router.get("/review")
def queue(request: Request, db: Db, user: Analyst, type: str = "", at: Annotated[int, Query(ge=0)] = 0) -> Response:
    with snapshot(db):
        item = next(iter(review_queue.queue(db, user, type or None, 1, at)), None)
        sides = [details.show(db, item[side]["id"], user, _RECORDS_SHOWN) for side in ("left", "right")] if item else []
        counts, history = review_queue.open_counts(db, user), review_queue.history(db, user, 10)
    return render(request, "review.html", item=item, sides=sides, counts=counts, history=history, type=type, at=at)


@router.post("/review/{item}")
def answer(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    item: str,
    verdict: Verdict,
    back: Text,
    reason: Text = "",
) -> Response:
    try:
        action = decide.answer(db, item, verdict == "same", Judge(user.name, reason), user)
    except NotFound:
        return redirect(request, back, "That question changed or was answered meanwhile, so nothing was saved.")
    resolves.request(action.scope)
    return redirect(request, back)


@router.post("/decisions/{id}/undo")
def undo(request: Request, db: Db, user: Analyst, resolves: Resolves, id: str, back: Text = "/review") -> Response:
    resolves.request(decide.undo(db, id, Judge(user.name), user).scope)
    return redirect(request, back, "Undone.")


@router.get("/compare")
def compare(
    request: Request, db: Db, workspace: CurrentWorkspace, user: CurrentUser, left: str, right: str
) -> Response:
    with snapshot(db):
        # A page's address ends in its id.
        sides = [details.show(db, one.rpartition("/")[2], user, _RECORDS_SHOWN) for one in (left, right)]
        explained = explain(workspace, db, sides[0]["id"], sides[1]["id"], user)
    return render(request, "compare.html", sides=sides, verdicts=explained["verdicts"], section="/review")


@router.post("/compare")
def decide_pair(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    left: Text,
    right: Text,
    verdict: Verdict,
    reason: Text = "",
) -> Response:
    verb, done = (decide.merge, "Merged") if verdict == "same" else (decide.unmerge, "Kept apart")
    return _applied(request, resolves, verb(db, [left, right], Judge(user.name, reason), user=user), left, done)


@router.post("/unmerge")
def unmerge(request: Request, db: Db, user: Analyst, resolves: Resolves, entity: Text, record: Text) -> Response:
    action = decide.unmerge(db, [entity, record], Judge(user.name), user=user)
    return _applied(request, resolves, action, entity, "Unmerged")


def _applied(request: Request, resolves: ResolveQueue, action: decide.Action, shown: str, done: str) -> Response:
    applied = resolves.request(action.scope, _PATIENCE).applied
    return redirect(request, f"/id/{shown}", f"{done if applied else 'Your decision is saved'}. Review can undo it.")
