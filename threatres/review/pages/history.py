"""Every decision, with a button that undoes it."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.model.access import Role
from threatres.model.decisions import Decider
from threatres.review.api import Resolves
from threatres.review.service import decide
from threatres.review.store import review_queue
from threatres.store.database import snapshot
from threatres.web.context import Analyst, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Decisions", "/decisions", 42, Role.ANALYST)
router = APIRouter()
_PAGE_SIZE, _LAST_PAGE = 25, 10**6


@router.get("/decisions")
def decisions(
    request: Request,
    db: Db,
    user: Analyst,
    q: Annotated[str, Query(max_length=200)] = "",
    page: Annotated[int, Query(ge=1, le=_LAST_PAGE)] = 1,
) -> Response:
    with snapshot(db):
        history = review_queue.history(db, _PAGE_SIZE, offset=(page - 1) * _PAGE_SIZE, text=q.strip())
        total = review_queue.count_history(db, q.strip())
    return render(request, "decisions.html", history=history, total=total, q=q, page=page, page_size=_PAGE_SIZE)


@router.post("/decisions/{id}/undo")
def undo(
    request: Request,
    db: Db,
    user: Analyst,
    resolves: Resolves,
    id: str,
    back: Annotated[str, Form(max_length=1000)] = "/review",
) -> Response:
    resolves.request(decide.undo(db, id, Decider(user.name)).scope)
    return redirect(request, back, "Undone.")
