"""Routes for counts."""

import time
from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter

from threatres.collect.service.health import status
from threatres.incidents.model.counts import PeriodCount, Stats, ValueCount
from threatres.incidents.store.overview import event_counts
from threatres.incidents.store.stats import stats
from threatres.model.groups import INCIDENTS
from threatres.web.context import Cached, CurrentWorkspace, Db

router = APIRouter(tags=["counts"])


@dataclass(frozen=True)
class Overview:
    """The totals, and events counted by month, actor, sector and country."""

    stats: Stats
    stale_sources: list[str]
    periods: list[PeriodCount]
    actors: list[ValueCount]
    sectors: list[ValueCount]
    countries: list[ValueCount]


@router.get("/stats")
def get_stats(db: Db, cached: Cached) -> Stats:
    """Observations, events and victims, with their caveats."""
    return cached(db, stats)


@router.get("/overview")
def get_overview(db: Db, workspace: CurrentWorkspace, cached: Cached) -> Overview:
    """The counts, and events by month, actor, sector and country."""
    minute = time.time() // 60
    sources = cached(db, partial(status, workspace), minute).sources.items()
    counts = cached(db, event_counts)
    return Overview(
        stats=cached(db, stats),
        stale_sources=[
            name for name, source in sources if source.coverage.state == "stale" and source.group == INCIDENTS
        ],
        periods=counts.periods,
        actors=counts.by_field["actor"],
        sectors=counts.by_field["sector"],
        countries=counts.by_field["country"],
    )
