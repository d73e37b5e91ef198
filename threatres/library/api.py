"""The research library."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from threatres.library.model.works import WorkDetails, WorkPage
from threatres.library.store.works import list_works, work_details
from threatres.web.context import Db
from threatres.web.paging import Limit

_MAX_SEARCH_LENGTH = 200
_DEFAULT_LIMIT, _MAX_OFFSET = 100, 10**9

router = APIRouter(tags=["library"])
SearchText = Annotated[
    str,
    Query(
        max_length=_MAX_SEARCH_LENGTH,
        description="Words of a title, author, ISBN or file name, or any name of what a work mentions.",
    ),
]


@router.get("/library/works")
def works(
    db: Db,
    text: SearchText = "",
    linked_to: Annotated[UUID | None, Query(description="An entity that wrote them or is mentioned in them.")] = None,
    limit: Limit = _DEFAULT_LIMIT,
    offset: Annotated[int, Query(ge=0, le=_MAX_OFFSET)] = 0,
) -> WorkPage:
    """Works in order of title, each with its authors."""
    return list_works(db, text, str(linked_to) if linked_to else None, limit, offset)


@router.get("/library/works/{work_id}")
def work(db: Db, work_id: UUID) -> WorkDetails:
    """One work, with the evidence for each author and the entities that it mentions."""
    return work_details(db, str(work_id))
