"""Routes for the health and scores of sources."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from threatres.collect.model import HealthReport, QuarantinedRow, SourceCoverage, SourceHealth, SourceScore
from threatres.collect.service.health import status
from threatres.collect.store.health import quarantined_rows
from threatres.collect.store.scorecard import scorecard
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.web.context import Cached, CurrentWorkspace, Db

router = APIRouter(tags=["sources"])


class SourceStatus(BaseModel):
    title: str
    kind: str
    group: str
    state: str = Field(description="ok, degraded, blocked, stale, history, off or empty.")
    mode: str = Field(description="live or files.")
    records: int
    quarantined: int
    last_attempt: datetime | None
    last_success: datetime | None
    last_new_record: datetime | None
    coverage: SourceCoverage = Field(description="Its first and newest record, and whether it is current.")
    retry_at: datetime | None = Field(description="When a blocked source is next asked.")
    missing_periods: list[str]
    problems: dict[str, str]
    licence: str
    credit: str
    reliability: str
    tlp: Tlp
    redistributable: bool


class StatusOfSources(BaseModel):
    sources: dict[str, SourceStatus]
    stale: list[str] = Field(description="Those that should be fresh, and are not.")
    faults: dict[str, str] = Field(description="Declarations that could not be read.")


class ScorecardEntry(BaseModel):
    source: str
    events: int
    only_here: int
    compared: int = Field(description="Incidents that another source dates too.")
    first: int
    median_lead_days: float | None
    copied: int
    mostly_from: str | None


@router.get("/sources", response_model=StatusOfSources)
def list_sources(db: Db, workspace: CurrentWorkspace) -> HealthReport:
    """The health and terms of every source."""
    return status(workspace, db)


@router.get("/sources/{name}", response_model=SourceStatus)
def get_source(db: Db, workspace: CurrentWorkspace, name: str) -> SourceHealth:
    """The health and terms of one source."""
    if found := status(workspace, db, only=name).sources.get(name):
        return found
    raise NotFound(f"no source {name!r}")


@router.get("/sources/{name}/quarantine")
def list_quarantine(db: Db, workspace: CurrentWorkspace, name: str) -> list[QuarantinedRow]:
    """Its rows that were set aside, by reason."""
    get_source(db, workspace, name)
    return quarantined_rows(db, name)


@router.get("/scorecard", response_model=list[ScorecardEntry])
def get_scorecard(db: Db, cached: Cached) -> list[SourceScore]:
    """For each source: what only it reports, how early it is, and how much it copies."""
    return cached(db, scorecard)
