"""The review queue, comparing any two things, and merging and unmerging."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.incidents.store import details
from threatres.model.access import Role
from threatres.model.decisions import Decider
from threatres.model.errors import NotFound
from threatres.organisations.model.ties import Relation
from threatres.review.api import Resolves
from threatres.review.pages.candidates import candidates
from threatres.review.service import decide, ties
from threatres.review.service.correct import correct
from threatres.review.service.explain import explain
from threatres.review.service.resolve_queue import ResolveQueue
from threatres.review.store import review_queue
from threatres.store.database import snapshot
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Review", "/review", 40, Role.ANALYST)
router = APIRouter()
Text = Annotated[str, Form(max_length=1000)]
VerdictField = Annotated[Literal["same", "different"], Form()]
_RECORDS_SHOWN, _DECISIONS_SHOWN = 6, 5
# On a small store the resolve ends within this time, so the next page shows its result.
_WAIT_SECONDS = 3
_ID_AT_END = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$", re.IGNORECASE)


@router.get("/review")
def queue(request: Request, db: Db, user: Analyst, type: str = "", at: Annotated[int, Query(ge=0)] = 0) -> Response:
    with snapshot(db):
        item = next(iter(review_queue.queue(db, type or None, 1, at)), None)
        counts, history = review_queue.open_counts(db), review_queue.history(db, _DECISIONS_SHOWN)
        sides = [details.show(db, side.id, _RECORDS_SHOWN) for side in (item.left, item.right)] if item else []
    return render(request, "review.html", item=item, sides=sides, counts=counts, history=history, type=type, at=at)


@router.post("/review/{item}")
def answer(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    item: str,
    verdict: VerdictField,
    back: Text,
    reason: Text = "",
) -> Response:
    try:
        action = decide.answer(db, item, verdict == "same", Decider(user.name, reason))
    except NotFound:
        return redirect(request, back, "That question changed or was answered meanwhile, so nothing was saved.")
    resolves.request(action.scope)
    return redirect(request, back)


@router.get("/compare")
def compare(request: Request, db: Db, workspace: CurrentWorkspace, left: str, right: str) -> Response:
    with snapshot(db):
        if not _ID_AT_END.search(right.strip()):
            side = details.show(db, left, 0)
            found = candidates(db, side, right.strip())
            return render(request, "candidates.html", left=side, text=right, candidates=found, section="/review")
        # Either may be the address of a page, which ends in the id.
        sides = [details.show(db, given.rpartition("/")[2], _RECORDS_SHOWN) for given in (left, right)]
        explanation = explain(workspace, db, sides[0].id, sides[1].id)
    return render(request, "compare.html", sides=sides, verdicts=explanation.verdicts, section="/review")


@router.post("/compare")
def decide_pair(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    left: Text,
    right: Text,
    verdict: VerdictField,
    reason: Text = "",
) -> Response:
    verb, done = (decide.merge, "Merged") if verdict == "same" else (decide.unmerge, "Kept apart")
    return _apply_and_show(request, resolves, verb(db, [left, right], Decider(user.name, reason)), left, done)


@router.post("/unmerge")
def unmerge(request: Request, db: Db, user: Analyst, resolves: Resolves, entity: Text, record: Text) -> Response:
    action = decide.unmerge(db, [entity, record], Decider(user.name))
    return _apply_and_show(request, resolves, action, entity, "Unmerged")


@router.post("/correct")
def correct_value(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    id: Text,
    field: Text,
    value: Text = "",
    reason: Text = "",
) -> Response:
    action = correct(db, id, [(field, value)], Decider(user.name, reason))
    return _apply_and_show(request, resolves, action, id, "Corrected")


@router.post("/tie")
def tie(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    victim: Text,
    relation: Annotated[Relation, Form()],
    other: Text,
    since: Text = "",
    until: Text = "",
    reason: Text = "",
) -> Response:
    action = ties.tie(db, victim, relation, other, Decider(user.name, reason), since, until)
    return _apply_and_show(request, resolves, action, victim, "Tied")


@router.post("/untie")
def untie(request: Request, db: Db, user: Analyst, resolves: Resolves, victim: Text, other: Text) -> Response:
    return _apply_and_show(request, resolves, ties.untie(db, victim, other, Decider(user.name)), victim, "Untied")


def _apply_and_show(request: Request, resolves: ResolveQueue, action: decide.Action, shown: str, done: str) -> Response:
    applied = resolves.request(action.scope, _WAIT_SECONDS).applied
    return redirect(
        request, f"/id/{shown}", f"{done if applied else 'Your decision is saved'}. You can undo it under Decisions."
    )
