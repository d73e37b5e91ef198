"""The search page."""

from datetime import date, datetime
from typing import NamedTuple

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.alerts.store import watchlists
from threatres.incidents.api.filters import Wanted
from threatres.incidents.model.counts import EventCounts
from threatres.incidents.model.filters import EVENT_FILTERS, FieldFilter, Sort
from threatres.incidents.pages import wording
from threatres.incidents.store.overview import event_counts, incident_sources
from threatres.incidents.store.search import MOST_TEXT_MATCHES, search_events
from threatres.incidents.vendors.store.lookup import VENDOR_FIELDS
from threatres.web.context import Cached, Db
from threatres.web.parameters import refuse_unknown_parameters
from threatres.web.rendering import Nav, render
from threatres.web.wording import label

NAV = Nav("Search", "/search", 20)
router = APIRouter()
_PAGE_SIZE = 50
_INPUT_TYPES: dict[type, str] = {date: "date", int: "number", datetime: "text"}


class FilterControl(NamedTuple):
    """A filter in the form: an input of `input_type`, or else a menu of values with their words."""

    name: str
    label: str
    input_type: str | None
    options: list[tuple[str, str]]
    # The words for choosing nothing.
    unset: str = "Any"


@router.get("/search", dependencies=[Depends(refuse_unknown_parameters)])
def search(request: Request, db: Db, cached: Cached, wanted: Wanted, cursor: str = "") -> HTMLResponse:
    counts = cached(db, event_counts)
    names = {"source": incident_sources(db), "watchlist": watchlists.names(db)}
    controls = [
        FilterControl(
            name,
            declared.option.label or label(name),
            "text" if declared.field.name in VENDOR_FIELDS else _INPUT_TYPES.get(declared.field.value_type),
            [(choice, choice) for choice in names[name]] if name in names else _options(declared, counts),
        )
        for name, declared in EVENT_FILTERS.items()
        # A filter that is meant for programs appears only once the address has set it.
        if not declared.option.api_only or name in wanted.values
    ]
    controls.append(
        FilterControl("sort", "Sort by", None, [(sort.value, label(sort)) for sort in Sort][1:], "Best match")
    )
    return render(
        request,
        "search.html",
        wanted=wanted,
        found=search_events(db, wanted, _PAGE_SIZE, cursor),
        controls=controls,
        asked=[(name, value) for name, value in request.query_params.multi_items() if value and name != "cursor"],
        is_empty=not counts.periods,
        most_text_matches=MOST_TEXT_MATCHES,
        continued=bool(cursor),
    )


def _options(declared: FieldFilter, counts: EventCounts) -> list[tuple[str, str]]:
    field = declared.field
    if field.value_type is bool:
        return [("true", "Yes"), ("false", "No")]
    if field.choices:
        return [(choice, wording.event_value(choice, field)) for choice in field.choices]
    options = [(count.name, wording.event_value(count.name, field)) for count in counts.by_field.get(field.name, ())]
    return sorted(options, key=lambda option: option[1])
