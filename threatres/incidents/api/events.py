from datetime import date, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from threatres.incidents.api.filters import Moment, Wanted
from threatres.incidents.store.changes import changes
from threatres.incidents.store.search import search_events
from threatres.model.caveats import COUNT_CAVEATS
from threatres.model.entities import EVENT
from threatres.model.markings import Tlp
from threatres.web.context import CurrentUser, Db
from threatres.web.paging import Cursor, Limit

router = APIRouter(tags=["incidents"])
Day = date


class Event(BaseModel):
    id: str
    victim_id: str
    victim: str
    date: Day | None = Field(description="The first day that the date can mean.")
    date_precision: str | None = Field(description="year, month, day or second.")
    date_meaning: str | None = Field(description="posting, breach, discovery or notice.")
    actor: str | None
    country: str | None
    sector: str | None
    sources: list[str]
    kinds: list[str]
    records: int
    independent_sources: int
    confidence: str
    repeat_victim: bool
    possibly_recycled: bool
    tlp: Tlp
    changed_at: datetime


class Events(BaseModel):
    total: int
    caveats: list[str]
    approximate: bool = Field(description="No name holds the text, so these are similar spellings.")
    next_cursor: str | None
    results: list[Event]
    mentions: list[Event] = Field(description="On the first page: events whose records only mention the text.")


class Change(BaseModel):
    id: str
    type: str
    title: str | None
    changed_at: datetime
    retired: bool
    redirect: str | None = Field(description="For a retired id, the entity that took its place.")


class Changes(BaseModel):
    results: list[Change]
    next_cursor: str | None
    next_changed_since: datetime | None = Field(description="On the last page: where to ask from next time.")


@router.get("/events", response_model=Events)
def list_events(db: Db, wanted: Wanted, limit: Limit = 50, cursor: Cursor = None) -> Any:
    """Search incidents: the best match first, then the newest."""
    return search_events(db, wanted, limit, cursor) | {"caveats": COUNT_CAVEATS}


@router.get("/changes", response_model=Changes)
def list_changes(
    db: Db,
    user: CurrentUser,
    changed_since: Annotated[Moment | None, Query(description="`next_changed_since` from the last time.")] = None,
    type: Annotated[str, Query(description="event, victim, or any other entity type.")] = EVENT,
    limit: Limit = 500,
    cursor: Cursor = None,
) -> Any:
    """What was added, changed or retired, oldest first."""
    return changes(db, user, type, changed_since, limit, cursor)
