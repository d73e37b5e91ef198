"""The event filter as query parameters, the same for the search page, the API and the exports."""

from datetime import date, datetime
from typing import Annotated

from fastapi import Depends, Query
from pydantic import BeforeValidator

from threatres.incidents.model.filters import LONGEST_TEXT, Confidence, EventFilter, EventKind
from threatres.web.context import CurrentUser


def _not_a_number(given: object) -> object:
    """A number would be read as seconds since 1970."""
    if isinstance(given, str) and given[4:5] != "-":
        raise ValueError("write it as YYYY-MM-DD")
    return given


Day = Annotated[date, BeforeValidator(_not_a_number)]
Moment = Annotated[datetime, BeforeValidator(_not_a_number)]


def _event_filter(
    user: CurrentUser,
    q: Annotated[str, Query(max_length=LONGEST_TEXT, description="A name, alias, domain or actor.")] = "",
    since: Annotated[Day | None, Query(description="The first day.")] = None,
    until: Annotated[Day | None, Query(description="The last day.")] = None,
    actor: Annotated[list[str] | None, Query(description="Repeat a list parameter for any of several.")] = None,
    source: Annotated[list[str] | None, Query(description="As /sources names it.")] = None,
    kind: Annotated[list[EventKind] | None, Query(description="claim, notice, press or directory.")] = None,
    country: Annotated[list[str] | None, Query(description="An ISO 3166 code or an English name.")] = None,
    sector: Annotated[list[str] | None, Query(description="As the sources word it.")] = None,
    confidence: Annotated[list[Confidence] | None, Query(description="low, medium or high.")] = None,
    repeat_victim: Annotated[bool | None, Query(description="The victim has an earlier incident.")] = None,
    watchlist: Annotated[list[str] | None, Query(description="Matches a supplier on this watchlist.")] = None,
    changed_since: Annotated[Moment | None, Query(description="Added or changed after this time.")] = None,
) -> EventFilter:
    return EventFilter(
        text=q.strip(),
        since=since,
        until=until,
        actor=tuple(filter(None, actor or ())),
        source=tuple(filter(None, source or ())),
        kind=tuple(kind or ()),
        country=tuple(filter(None, country or ())),
        sector=tuple(filter(None, sector or ())),
        confidence=tuple(confidence or ()),
        repeat_victim=repeat_victim,
        watchlist=tuple(filter(None, watchlist or ())),
        changed_since=changed_since,
        clearance=user.clearance,
        groups=user.groups,
    )


Wanted = Annotated[EventFilter, Depends(_event_filter)]
