"""The research library."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from threatres.library.store import works as library
from threatres.model.markings import Tlp
from threatres.web.context import CurrentUser, Db

router = APIRouter(tags=["library"])


class Credit(BaseModel):
    name: str
    id: UUID | None = Field(description="The person. An organisation has no id.")
    reason: str
    confidence: float | None


class Work(BaseModel):
    id: UUID
    title: str
    authors: list[str]
    credits: list[Credit]
    document_type: str | None = Field(description="Null for a work that only a catalogue lists.")
    isbn: list[str]
    year: int | None
    publisher: str | None
    language: str | None
    pages: int | None
    words: int | None
    subjects: list[str]
    files: list[str]
    mentions: int
    records: int
    sources: list[str]
    tlp: Tlp


class Works(BaseModel):
    total: int
    works: list[Work]


class Mentioned(BaseModel):
    id: UUID
    type: str
    title: str
    confidence: float
    evidence: str


class ProposedAuthor(BaseModel):
    item: UUID = Field(description="Its id in the review queue.")
    name: str
    reason: str


class WorkDetails(Work):
    mentioned: list[Mentioned]
    proposed_authors: list[ProposedAuthor] = Field(description="Waiting for review, and not credited.")


@router.get("/library/works", response_model=Works)
def works(
    db: Db,
    user: CurrentUser,
    text: Annotated[str, Query(max_length=200, description="Words of a title, author, ISBN or file name.")] = "",
    linked_to: Annotated[UUID | None, Query(description="An entity that wrote them or is mentioned in them.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> object:
    """Works in order of title, each with its authors."""
    found, total = library.list_works(db, user, text, str(linked_to) if linked_to else None, limit, offset)
    return {"total": total, "works": found}


@router.get("/library/works/{work_id}", response_model=WorkDetails)
def work(db: Db, user: CurrentUser, work_id: UUID) -> object:
    """One work, with the evidence for each author and the entities that it mentions."""
    return library.work_details(db, str(work_id), user)
