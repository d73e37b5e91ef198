"""Checking a supplier sheet once."""

import secrets
from collections import deque
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.model.access import User
from threatres.model.errors import NotFound
from threatres.screening.pages.uploads import Upload
from threatres.screening.service.screen import Screening, screen
from threatres.tables.writer import SheetFormat
from threatres.web.context import CurrentUser, CurrentWorkspace
from threatres.web.downloads import sheet
from threatres.web.rendering import redirect, render

router = APIRouter(prefix="/screen")
Day = Annotated[date | None, Form()]
# Held in memory only, so that the file that is downloaded is the result that was read.
_recent: deque[tuple[str, User, Screening]] = deque(maxlen=16)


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
    _recent.append((key, user, screen(workspace, *upload, as_of, since, user.clearance)))
    return redirect(request, f"/screen/{key}")


@router.get("/{key}")
def result(
    request: Request,
    user: CurrentUser,
    key: str,
    format: SheetFormat | None = None,
    status: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    done = next((kept for *owned, kept in list(_recent) if owned == [key, user]), None)
    if not done:
        raise NotFound("that result is no longer held; upload the sheet again")
    if format:
        return sheet("screening", format, done.header, done.rows, done.notes)
    status = status or next((one for one in ("hit", "possible", "unchecked") if done.summary[one]), "clear")
    rows = [pair for pair in zip(done.suppliers, done.results, strict=True) if pair[1].status == status]
    return render(request, "screening.html", done=done, rows=rows, status=status, page=page, section="/watchlists")
