from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from threatres.collect.service import health
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.store.clearance import partly_hidden_sources, reading_as
from threatres.store.database import Row
from threatres.web.context import Cached, CurrentUser, CurrentWorkspace, Db

router = APIRouter(tags=["sources"])


class Source(BaseModel):
    title: str
    kind: str
    group: str
    state: str = Field(description="ok, degraded, stale, off or empty.")
    mode: str = Field(description="live or files.")
    records: int
    quarantined: int
    last_attempt: datetime | None
    last_success: datetime | None
    last_new_record: datetime | None
    missing_periods: list[str]
    problems: dict[str, str]
    licence: str
    credit: str
    reliability: str
    tlp: Tlp
    redistributable: bool


class Status(BaseModel):
    sources: dict[str, Source]
    stale: list[str] = Field(description="Those that should be fresh, and are not.")
    faults: dict[str, str] = Field(description="Declarations that could not be read.")


class Score(BaseModel):
    source: str
    events: int
    only_here: int
    compared: int = Field(description="Incidents that another source dates too.")
    first: int
    median_lead_days: float | None
    copied: int
    mostly_from: str | None


@router.get("/sources", response_model=Status)
def list_sources(db: Db, workspace: CurrentWorkspace, user: CurrentUser) -> Any:
    """The health and terms of every source."""
    return _status(db, workspace, user)


@router.get("/sources/{name}", response_model=Source)
def get_source(db: Db, workspace: CurrentWorkspace, user: CurrentUser, name: str) -> Any:
    """The health and terms of one source."""
    if found := _status(db, workspace, user, name)["sources"].get(name):
        return found
    raise NotFound(f"no source {name!r}")


@router.get("/sources/{name}/quarantine")
def list_quarantine(db: Db, workspace: CurrentWorkspace, user: CurrentUser, name: str) -> list[dict[str, Any]]:
    """Its rows that were set aside, by reason."""
    get_source(db, workspace, user, name)
    return health.quarantine(workspace, db, name, user.clearance)


@router.get("/scorecard", response_model=list[Score])
def scorecard(db: Db, user: CurrentUser, cached: Cached) -> Any:
    """For each source: what only it reports, how early it is, and how much it copies."""
    return cached(db, health.scorecard, user.clearance)


def _status(db: Db, workspace: CurrentWorkspace, user: CurrentUser, only: str | None = None) -> Row:
    status = health.status(workspace, db, user.clearance, only)
    with reading_as(db, user):
        for name in partly_hidden_sources(db):
            status["sources"].pop(name, None)
    return status
