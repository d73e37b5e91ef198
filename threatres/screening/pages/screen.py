"""Checking a supplier sheet once."""

from collections import Counter
from datetime import date
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from threatres.collect.store.fetches import stored_sources
from threatres.model.errors import Refusal
from threatres.screening.pages.uploads import KeptForUser, SupplierUpload, Upload
from threatres.screening.rules.coverage import STATUSES
from threatres.screening.service.screen import Screening, screen
from threatres.tables.writer import SheetFormat
from threatres.web.context import CurrentUser, CurrentWorkspace, Db
from threatres.web.downloads import sheet
from threatres.web.rendering import redirect, render

router = APIRouter(prefix="/screen")
Day = Annotated[date | None, Form()]
_SECTION = "/watchlists"


class _KeptScreening(NamedTuple):
    upload: SupplierUpload
    screening: Screening


# So that a download is the same result that the page showed, and its sheet can become a watchlist.
kept_screenings = KeptForUser[_KeptScreening]()


@router.get("")
def form(request: Request) -> Response:
    return render(request, "screen.html", section=_SECTION)


@router.post("")
def run(
    request: Request,
    workspace: CurrentWorkspace,
    user: CurrentUser,
    upload: Upload,
    as_of: Day = None,
    since: Day = None,
) -> Response:
    try:
        screening = screen(workspace, upload.data, upload.columns, as_of, since)
    except Refusal as refusal:
        typed = {"upload": upload, "as_of": as_of, "since": since}
        return render(request, "screen.html", 400, section=_SECTION, problem=str(refusal), **typed)
    return redirect(request, f"/screen/{kept_screenings.keep(_KeptScreening(upload, screening), user)}")


@router.get("/{key}")
def show(
    request: Request,
    db: Db,
    user: CurrentUser,
    key: str,
    format: SheetFormat | None = None,
    status: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    if not (kept := kept_screenings.get(key, user)):
        problem = "that result is no longer held; choose the sheet again"
        return render(request, "screen.html", 404, section=_SECTION, problem=problem)
    screening = kept.screening
    if format:
        return sheet("screening", format, screening.header, screening.rows, screening.notes, screening.original)
    rows = [result for result in screening.results if status in ("", result.status)]
    return render(
        request,
        "screening.html",
        section=_SECTION,
        key=key,
        screening=screening,
        counts=Counter(result.status for result in screening.results),
        rows=sorted(rows, key=lambda result: STATUSES.index(result.status)),
        sources=stored_sources(db),
        status=status,
        page=page,
    )
