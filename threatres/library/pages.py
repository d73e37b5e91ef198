"""The research library: its works, and one work with its authors and mentions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from threatres.library.store import works as library
from threatres.model.ids import parse_id
from threatres.web.context import CurrentUser, Db
from threatres.web.rendering import Nav, render

PAGE_SIZE = 50

router = APIRouter()
NAV = Nav("Library", "/library", 70)


@router.get("/library")
def works(
    request: Request,
    db: Db,
    user: CurrentUser,
    text: Annotated[str, Query(max_length=200)] = "",
    linked_to: str = "",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
) -> HTMLResponse:
    entity, offset = parse_id(linked_to) if linked_to else None, (page - 1) * PAGE_SIZE
    found, total = library.list_works(db, user, text, entity, PAGE_SIZE, offset)
    wanted = {"text": text, "linked_to": entity or ""}
    return render(
        request, "library.html", works=found, total=total, wanted=wanted, page=page, more=offset + PAGE_SIZE < total
    )


@router.get("/library/{work_id}")
def work(request: Request, db: Db, user: CurrentUser, work_id: str) -> HTMLResponse:
    return render(request, "work.html", work=library.work_details(db, parse_id(work_id), user))
