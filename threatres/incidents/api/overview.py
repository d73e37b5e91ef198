import time
from datetime import datetime
from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from threatres.collect.service.health import status
from threatres.incidents.store.overview import tallies
from threatres.incidents.store.stats import stats
from threatres.model.groups import INCIDENTS
from threatres.web.context import Cached, CurrentUser, CurrentWorkspace, Db

router = APIRouter(tags=["counts"])


class Stats(BaseModel):
    """It also has the figures behind each caveat, as `threatres stats --json` gives them."""

    model_config = ConfigDict(extra="allow")

    measured_at: datetime
    observations_total: int
    events_total: int
    victims_total: int
    caveats: list[str]


class Period(BaseModel):
    year: int | None = Field(description="Null for undated events.")
    month: int | None = Field(description="Null for events dated only to a year.")
    meaning: str | None
    events: int


class Tally(BaseModel):
    name: str
    events: int


class Overview(BaseModel):
    stats: Stats
    stale_sources: list[str]
    periods: list[Period]
    actors: list[Tally]
    sectors: list[Tally]
    countries: list[Tally]


@router.get("/stats", response_model=Stats)
def get_stats(db: Db, user: CurrentUser, cached: Cached) -> Any:
    """Observations, events and victims, with their caveats."""
    return cached(db, stats, user.clearance)


@router.get("/overview", response_model=Overview)
def get_overview(db: Db, workspace: CurrentWorkspace, user: CurrentUser, cached: Cached) -> Any:
    """The counts, and events by month, actor, sector and country."""
    minute = time.time() // 60
    sources = cached(db, partial(status, workspace), user.clearance, minute)["sources"].items()
    stale = [name for name, source in sources if source["state"] == "stale" and source["group"] == INCIDENTS]
    return {
        "stats": cached(db, stats, user.clearance),
        "stale_sources": stale,
        **cached(db, tallies, user.clearance),
    }
