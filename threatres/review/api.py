from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from pydantic import BaseModel, Field

from threatres.model.decisions import Judge
from threatres.review.service import decide
from threatres.review.service.explain import explain
from threatres.review.service.resolve_queue import ResolveQueue
from threatres.review.store import review_queue
from threatres.store.cursors import offset_of, page_at
from threatres.web.context import Analyst, CurrentUser, CurrentWorkspace, Db
from threatres.web.paging import Cursor, Limit


@asynccontextmanager
async def _run_resolve_queue(app: FastAPI) -> AsyncIterator[None]:
    with closing(ResolveQueue(app.state.workspace.settings)) as app.state.resolve_queue:
        yield


async def _resolve_queue(request: Request) -> ResolveQueue:
    queue: ResolveQueue = request.app.state.resolve_queue
    return queue


router = APIRouter(tags=["decisions"], lifespan=_run_resolve_queue)
Resolves = Annotated[ResolveQueue, Depends(_resolve_queue)]
Wait = Annotated[int, Query(ge=0, le=120, description="Seconds to wait for the resolve that applies it.")]


class Reasoned(BaseModel):
    reason: str = Field("", max_length=1000)


class Named(Reasoned):
    ids: list[UUID] = Field(min_length=1, max_length=100, description="Of entities, or of their records.")
    type: str | None = Field(None, description="For a report's id: event, the default, or victim.")


class Answer(Reasoned):
    verdict: Literal["same", "different"]


class Decided(BaseModel):
    id: str = Field(description="Undo it by this id.")
    applied: bool = Field(description="False while the resolve that applies it has not finished. It is stored anyway.")
    held: bool = Field(description="The result awaits `threatres resolve --accept`, or the resolve failed.")


class Candidate(BaseModel):
    id: str
    type: str
    title: str
    sources: list[str]
    records: int
    record_id: str | None


class Question(BaseModel):
    id: str
    entity_type: str
    reason: str
    evidence: str
    dispute: str | None
    watched: bool
    left: Candidate
    right: Candidate


class Queue(BaseModel):
    open: dict[str, int] = Field(description="Open questions, by entity type.")
    next_cursor: str | None
    results: list[Question]


class Decision(BaseModel):
    id: str
    entity_type: str
    verdict: str
    left: str | None
    right: str | None
    tier: str
    author: str
    reason: str
    decided_at: datetime
    undone: bool


class Explanation(BaseModel):
    records: list[dict[str, Any]]
    verdicts: list[dict[str, Any]] = Field(description="Each has `type`, `merged`, `reason` and `steps`.")


@router.get("/explain", response_model=Explanation)
def explain_pair(db: Db, workspace: CurrentWorkspace, user: CurrentUser, left: UUID, right: UUID) -> Any:
    """Why two records or entities were or were not merged."""
    return explain(workspace, db, str(left), str(right), user)


@router.get("/review", response_model=Queue)
def list_questions(db: Db, user: CurrentUser, type: str | None = None, limit: Limit = 20, cursor: Cursor = None) -> Any:
    """Declined merges and disputes, those that touch a watchlist first. An answer moves the rest up."""
    start = offset_of(cursor)
    return {"open": review_queue.open_counts(db, user)} | page_at(
        start, limit, review_queue.queue(db, user, type, limit + 1, start)
    )


@router.post("/review/{item}", response_model=Decided, status_code=201)
def answer(db: Db, user: Analyst, resolves: Resolves, item: UUID, given: Answer, wait: Wait = 0) -> Any:
    """Decide one question."""
    action = decide.answer(db, str(item), given.verdict == "same", Judge(user.name, given.reason), user)
    return vars(resolves.request(action.scope, wait)) | {"id": action.id}


@router.post("/merge", response_model=Decided, status_code=201)
def merge(db: Db, user: Analyst, resolves: Resolves, named: Named, wait: Wait = 0) -> Any:
    """Make entities one."""
    action = decide.merge(db, list(map(str, named.ids)), Judge(user.name, named.reason), named.type, user)
    return vars(resolves.request(action.scope, wait)) | {"id": action.id}


@router.post("/unmerge", response_model=Decided, status_code=201)
def unmerge(db: Db, user: Analyst, resolves: Resolves, named: Named, wait: Wait = 0) -> Any:
    """Take records out of an entity, take an entity apart, or keep two entities apart."""
    action = decide.unmerge(db, list(map(str, named.ids)), Judge(user.name, named.reason), named.type, user)
    return vars(resolves.request(action.scope, wait)) | {"id": action.id}


@router.get("/decisions", response_model=list[Decision])
def list_decisions(db: Db, user: CurrentUser, limit: Limit = 50) -> Any:
    """The latest decisions, with their authors."""
    return review_queue.history(db, user, limit)


@router.post("/decisions/{id}/undo", response_model=Decided, status_code=201)
def undo(db: Db, user: Analyst, resolves: Resolves, id: UUID, wait: Wait = 0) -> Any:
    """Withdraw a decision. Whatever it replaced is in force again."""
    action = decide.undo(db, str(id), Judge(user.name), user)
    return vars(resolves.request(action.scope, wait)) | {"id": action.id}
