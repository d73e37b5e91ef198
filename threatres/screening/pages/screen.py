"""Checking a supplier sheet once."""

import secrets
from collections import deque
from datetime import date
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.model.access import User
from threatres.model.errors import NotFound
from threatres.screening.pages.uploads import Upload
from threatres.screening.rules.coverage import CLEAR, UNCHECKED
from threatres.screening.rules.matching import HIT, POSSIBLE
from threatres.screening.service.screen import Screening, screen
from threatres.tables.writer import SheetFormat
from threatres.web.context import CurrentUser, CurrentWorkspace
from threatres.web.downloads import sheet
from threatres.web.rendering import redirect, render

router = APIRouter(prefix="/screen")
Day = Annotated[date | None, Form()]
_RESULTS_KEPT = 16


class _KeptScreening(NamedTuple):
    key: str
    user: User
    screening: Screening


# Recent results are kept, in memory only, so that a download is the same result that the page showed.
_recent: deque[_KeptScreening] = deque(maxlen=_RESULTS_KEPT)


@router.post("")
def run(
    request: Request,
    workspace: CurrentWorkspace,
    user: CurrentUser,
    upload: Upload,
    as_of: Day = None,
    since: Day = None,
) -> Response:
    key = secrets.token_urlsafe(12)
    _recent.append(_KeptScreening(key, user, screen(workspace, upload.data, upload.columns, as_of, since)))
    return redirect(request, f"/screen/{key}")


@router.get("/{key}")
def show(
    request: Request,
    user: CurrentUser,
    key: str,
    format: SheetFormat | None = None,
    status: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    screening = next((kept.screening for kept in list(_recent) if kept.key == key and kept.user == user), None)
    if not screening:
        raise NotFound("that result is no longer held; upload the sheet again")
    if format:
        return sheet("screening", format, screening.header, screening.rows, screening.notes, screening.original)
    statuses = {result.status for result in screening.results}
    status = status or next((name for name in (HIT, POSSIBLE, UNCHECKED) if name in statuses), CLEAR)
    rows = [result for result in screening.results if result.status == status]
    return render(
        request, "screening.html", screening=screening, rows=rows, status=status, page=page, section="/watchlists"
    )
