"""The review queue, decisions and explanations through the API."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from pydantic import BaseModel, Field

from threatres.model.decisions import Decider
from threatres.organisations.model.ties import Relation
from threatres.review.model import Explanation, PastDecision, Question
from threatres.review.service import decide, ties
from threatres.review.service.correct import correct
from threatres.review.service.explain import explain
from threatres.review.service.resolve_queue import ResolveQueue
from threatres.review.store import review_queue
from threatres.store.cursors import cursor_after, offset_of
from threatres.web.context import Analyst, CurrentWorkspace, Db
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


class DecisionRequest(BaseModel):
    reason: str = Field("", max_length=1000)


class MergeRequest(DecisionRequest):
    ids: list[UUID] = Field(min_length=1, max_length=100, description="Of entities, or of their records.")
    type: str | None = Field(None, description="For a report's id: event, the default, or victim.")


class CorrectionRequest(DecisionRequest):
    id: UUID = Field(description="Of a victim, an incident or a record.")
    values: dict[str, str] = Field(description="Each field with its value as text. An empty text clears the field.")


class AnswerRequest(DecisionRequest):
    verdict: Literal["same", "different"]


class UntieRequest(DecisionRequest):
    victim: UUID
    other: str = Field(max_length=1000, description="Another victim's id, or a name or a domain.")


class TieRequest(UntieRequest):
    relation: Relation = Field(description="What `other` is to the victim.")
    since: str = Field("", max_length=20, description="YYYY, YYYY-MM or YYYY-MM-DD.")
    until: str = Field("", max_length=20, description="For a rename, the end of the former name.")


class DecisionReply(BaseModel):
    id: str = Field(description="Undo it by this id.")
    applied: bool = Field(description="False while the resolve that applies it has not finished. It is stored anyway.")
    held: bool = Field(description="The result awaits `threatres resolve --accept`, or the resolve failed.")


@dataclass(frozen=True)
class QuestionPage:
    open: dict[str, int] = field(metadata={"description": "Open questions, by entity type."})
    next_cursor: str | None
    results: Sequence[Question]


@router.get("/explain")
def explain_pair(db: Db, workspace: CurrentWorkspace, left: UUID, right: UUID) -> Explanation:
    """Why two records or entities were or were not merged."""
    return explain(workspace, db, str(left), str(right))


@router.get("/review")
def list_questions(db: Db, type: str | None = None, limit: Limit = 20, cursor: Cursor = None) -> QuestionPage:
    """Declined merges and disputes, those that touch a watchlist first. An answer moves the rest up."""
    start = offset_of(cursor)
    found = review_queue.queue(db, type, limit + 1, start)
    return QuestionPage(
        open=review_queue.open_counts(db), next_cursor=cursor_after(start, limit, found), results=found[:limit]
    )


@router.post("/review/{item}", status_code=201)
def answer(
    db: Db, user: Analyst, resolves: Resolves, item: UUID, given: AnswerRequest, wait: Wait = 0
) -> DecisionReply:
    """Decide one question."""
    action = decide.answer(db, str(item), given.verdict == "same", Decider(user.name, given.reason))
    return _apply(resolves, action, wait)


@router.post("/merge", status_code=201)
def merge(db: Db, user: Analyst, resolves: Resolves, given: MergeRequest, wait: Wait = 0) -> DecisionReply:
    """Make entities one."""
    action = decide.merge(db, list(map(str, given.ids)), Decider(user.name, given.reason), given.type)
    return _apply(resolves, action, wait)


@router.post("/unmerge", status_code=201)
def unmerge(db: Db, user: Analyst, resolves: Resolves, given: MergeRequest, wait: Wait = 0) -> DecisionReply:
    """Take records out of an entity, take an entity apart, or keep two entities apart."""
    action = decide.unmerge(db, list(map(str, given.ids)), Decider(user.name, given.reason), given.type)
    return _apply(resolves, action, wait)


@router.post("/tie", status_code=201)
def tie(db: Db, user: Analyst, resolves: Resolves, given: TieRequest, wait: Wait = 0) -> DecisionReply:
    """Put another organisation in a victim's family."""
    decider = Decider(user.name, given.reason)
    action = ties.tie(db, str(given.victim), given.relation, given.other, decider, given.since, given.until)
    return _apply(resolves, action, wait)


@router.post("/untie", status_code=201)
def untie(db: Db, user: Analyst, resolves: Resolves, given: UntieRequest, wait: Wait = 0) -> DecisionReply:
    """Take another organisation out of a victim's family, whoever tied them."""
    return _apply(resolves, ties.untie(db, str(given.victim), given.other, Decider(user.name, given.reason)), wait)


@router.post("/correct", status_code=201)
def correct_values(
    db: Db, user: Analyst, resolves: Resolves, given: CorrectionRequest, wait: Wait = 0
) -> DecisionReply:
    """Set values of a victim or an incident, whatever its records say."""
    return _apply(resolves, correct(db, str(given.id), given.values.items(), Decider(user.name, given.reason)), wait)


@router.get("/decisions")
def list_decisions(db: Db, limit: Limit = 50, offset: Annotated[int, Query(ge=0, le=10**9)] = 0) -> list[PastDecision]:
    """The latest decisions, with their authors."""
    return list(review_queue.history(db, limit, offset=offset))


@router.post("/decisions/{id}/undo", status_code=201)
def undo(db: Db, user: Analyst, resolves: Resolves, id: UUID, wait: Wait = 0) -> DecisionReply:
    """Withdraw a decision. Whatever it replaced is in force again."""
    return _apply(resolves, decide.undo(db, str(id), Decider(user.name)), wait)


def _apply(resolves: ResolveQueue, action: decide.Action, wait_seconds: int) -> DecisionReply:
    progress = resolves.request(action.scope, wait_seconds)
    return DecisionReply(id=action.id, applied=progress.applied, held=progress.held)
