"""What a search and the feed of changes return."""

from dataclasses import dataclass
from datetime import datetime

from threatres.incidents.fields import Event


@dataclass(kw_only=True)
class FoundEvent(Event):
    """An event that a search found. With `family`, `family_tie` says what its victim is to the one that is named."""

    family_tie: str | None = None


@dataclass(kw_only=True)
class SearchHit(FoundEvent):
    # How well the search text names it. 0 is best.
    relevance: int


@dataclass(frozen=True)
class SearchResults:
    total: int
    # No name contains the text, so these are the events whose records mention it, and then similar spellings.
    approximate: bool
    next_cursor: str | None
    results: list[SearchHit]
    # On the first page: other events whose records have the text in a description or in an aside in the title.
    text_matches: list[SearchHit]
    # About this selection. They begin with `unjudged`: what is unresolved, and what a filter could not judge.
    caveats: list[str]
    unjudged: list[str]


@dataclass(frozen=True)
class EntityChange:
    """An entity that was added, changed or retired. For a retired id, `redirect` is the entity that took its place."""

    id: str
    type: str
    title: str | None
    changed_at: datetime
    retired: bool
    redirect: str | None


@dataclass(frozen=True)
class Changes:
    """One page of changes. On the last page, `next_changed_since` is the time to ask from next."""

    results: list[EntityChange]
    next_cursor: str | None
    next_changed_since: datetime | None
