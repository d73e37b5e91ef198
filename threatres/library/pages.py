"""The research library: its works, and one work with its authors and mentions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from threatres.library.api import SearchText
from threatres.library.store.works import list_works, work_details
from threatres.model.ids import parse_id
from threatres.web.context import Db
from threatres.web.rendering import Nav, render

PAGE_SIZE = 50
_MAX_PAGE = 10**6

router = APIRouter()
NAV = Nav("Library", "/library", 70)


@router.get("/library")
def works(
    request: Request,
    db: Db,
    text: SearchText = "",
    linked_to: str = "",
    page: Annotated[int, Query(ge=1, le=_MAX_PAGE)] = 1,
) -> HTMLResponse:
    entity_id = parse_id(linked_to) if linked_to else None
    listing = list_works(db, text, entity_id, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    filters = {"text": text, "linked_to": entity_id or ""}
    has_next = page * PAGE_SIZE < listing.total
    return render(request, "library.html", listing=listing, filters=filters, page=page, has_next=has_next)


@router.get("/library/{work_id}")
def work(request: Request, db: Db, work_id: str) -> HTMLResponse:
    return render(request, "work.html", work=work_details(db, parse_id(work_id)))
