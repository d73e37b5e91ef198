"""Routes for searching incidents and following changes."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from threatres.incidents.api.filters import Moment, Wanted
from threatres.incidents.fields import Event
from threatres.incidents.model.results import Changes, FoundEvent
from threatres.incidents.store.changes import changes
from threatres.incidents.store.search import search_events
from threatres.model.entities import EVENT
from threatres.web.context import Db
from threatres.web.paging import Cursor, Limit

router = APIRouter(tags=["incidents"])


class Events(BaseModel):
    total: int
    caveats: list[str]
    approximate: bool = Field(description="No name has those words, so these mention them or have a similar name.")
    next_cursor: str | None
    results: list[FoundEvent]
    mentions: list[Event] = Field(description="On the first page: events whose records only mention the text.")


@router.get("/events")
def list_events(db: Db, wanted: Wanted, limit: Limit = 50, cursor: Cursor = None) -> Events:
    """Search incidents: the best match first, then the newest."""
    found = search_events(db, wanted, limit, cursor)
    return Events(
        total=found.total,
        caveats=found.caveats,
        approximate=found.approximate,
        next_cursor=found.next_cursor,
        results=list(found.results),
        mentions=list(found.text_matches),
    )


@router.get("/changes")
def list_changes(
    db: Db,
    changed_since: Annotated[Moment | None, Query(description="`next_changed_since` from the last time.")] = None,
    type: Annotated[str, Query(description="event, victim, or any other entity type.")] = EVENT,
    limit: Limit = 500,
    cursor: Cursor = None,
) -> Changes:
    """What was added, changed or retired, oldest first."""
    return changes(db, type, changed_since, limit, cursor)
