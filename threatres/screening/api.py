"""Checking a supplier sheet once, through the API."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from threatres.incidents.api.filters import Day
from threatres.screening.pages.uploads import Upload
from threatres.screening.service.screen import screen
from threatres.tables.writer import SheetFormat
from threatres.web.context import CurrentUser, CurrentWorkspace
from threatres.web.downloads import ANY_FILE, sheet

router = APIRouter(tags=["watchlists"])


class Screened(BaseModel):
    summary: dict[str, Any]
    notes: list[str] = Field(description="Caveats, credits, and which sources were current.")
    results: list[dict[str, Any]] = Field(description="One for each row: its `supplier`, `status` and matches.")


@router.post("/screen", response_model=Screened, responses=ANY_FILE)
def screen_sheet(
    workspace: CurrentWorkspace,
    user: CurrentUser,
    upload: Upload,
    as_of: Annotated[Day | None, Query(description="Screen knowingly against data of this day.")] = None,
    since: Annotated[Day | None, Query(description="Only incidents from this day on.")] = None,
    format: Annotated[Literal["json"] | SheetFormat, Query(description="json, csv or xlsx.")] = "json",
) -> Any:
    """Check a supplier sheet once. Nothing is stored."""
    done = screen(workspace, *upload, as_of, since, user.clearance)
    if format != "json":
        return sheet("screening", format, done.header, done.rows, done.notes)
    results = [{"supplier": name, **one._asdict()} for name, one in zip(done.suppliers, done.results, strict=True)]
    return {"summary": done.summary, "notes": done.notes, "results": results}
