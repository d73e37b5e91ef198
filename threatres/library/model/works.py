"""A work as the command line, the API and the pages show it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from threatres.model.markings import Tlp


@dataclass(frozen=True)
class WorkAuthor:
    id: Annotated[str | None, Field(description="The person. An organisation has no id.")]
    name: str
    reason: str
    confidence: float | None


@dataclass(frozen=True)
class Work:
    id: str
    title: str
    authors: list[str]
    credits: list[WorkAuthor]
    document_type: Annotated[str | None, Field(description="Null for a work that only a catalogue lists.")]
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


@dataclass(frozen=True)
class WorkPage:
    total: int
    works: list[Work]


@dataclass(frozen=True)
class MentionedEntity:
    id: str
    type: str
    title: str
    confidence: float
    evidence: str


@dataclass(frozen=True)
class ProposedAuthor:
    item: Annotated[str, Field(description="Its id in the review queue.")]
    name: str
    reason: str


@dataclass(frozen=True)
class WorkDetails(Work):
    mentioned: list[MentionedEntity]
    proposed_authors: Annotated[list[ProposedAuthor], Field(description="Waiting for review, and not credited.")]
