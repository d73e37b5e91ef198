"""The list of threat entities."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from threatres.incidents.model.filters import LONGEST_TEXT
from threatres.threats.store.threats import threat_counts, threats_by_activity
from threatres.web.context import Db
from threatres.web.rendering import FormPage, Nav, show_mistakes_on

NAV = Nav("Entities", "/entities", 50)
router = APIRouter()
_PAGE_SIZE, _LAST_PAGE = 50, 10**6


def _form(request: Request, db: Db) -> FormPage:
    return show_mistakes_on(request, "threats.html", counts=threat_counts(db))


@router.get("/entities")
def index(
    form: Annotated[FormPage, Depends(_form)],
    db: Db,
    q: Annotated[str, Query(max_length=LONGEST_TEXT)] = "",
    type: str = "",
    page: Annotated[int, Query(ge=1, le=_LAST_PAGE)] = 1,
) -> HTMLResponse:
    total, threats = threats_by_activity(db, q, type or None, _PAGE_SIZE, (page - 1) * _PAGE_SIZE)
    return form(threats=threats, total=total, page=page, page_size=_PAGE_SIZE)
