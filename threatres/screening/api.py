"""Checking a supplier sheet once, through the API."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from threatres.incidents.api.filters import Day
from threatres.screening.pages.uploads import Upload
from threatres.screening.results import RowResult, ScreeningSummary
from threatres.screening.service.screen import screen
from threatres.tables.writer import SheetFormat
from threatres.web.context import CurrentWorkspace
from threatres.web.downloads import ANY_FILE, Download, sheet

router = APIRouter(tags=["watchlists"])


@dataclass(frozen=True)
class ScreeningReply:
    summary: ScreeningSummary
    notes: list[str] = field(metadata={"description": "Caveats, credits, and which sources were current."})
    results: list[RowResult] = field(
        metadata={"description": "One for each row: its `supplier`, `status` and matches."}
    )


@router.post("/screen", response_model=ScreeningReply, responses=ANY_FILE)
def screen_sheet(
    workspace: CurrentWorkspace,
    upload: Upload,
    as_of: Annotated[Day | None, Query(description="Screen knowingly against data of this day.")] = None,
    since: Annotated[Day | None, Query(description="Only incidents from this day on.")] = None,
    format: Annotated[Literal["json"] | SheetFormat, Query(description="json, csv or xlsx.")] = "json",
) -> ScreeningReply | Download:
    """Check a supplier sheet once. Nothing is stored."""
    screening = screen(workspace, upload.data, upload.columns, as_of, since)
    if format != "json":
        return sheet("screening", format, screening.header, screening.rows, screening.notes, screening.original)
    return ScreeningReply(summary=screening.summary, notes=screening.notes, results=screening.results)
