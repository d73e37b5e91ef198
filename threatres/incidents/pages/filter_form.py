"""The controls of the event filter, which the search page and the page of counts share."""

from datetime import date, datetime
from typing import Annotated, NamedTuple
from urllib.parse import urlencode

from fastapi import Depends, Request

from threatres.alerts.store import watchlists
from threatres.incidents.model.counts import EventCounts
from threatres.incidents.model.filters import EVENT_FILTERS, EventFilter, FieldFilter
from threatres.incidents.pages import wording
from threatres.incidents.store.overview import event_counts, incident_sources
from threatres.incidents.vendors.store.lookup import VENDOR_FIELDS
from threatres.web.context import Cached, Db
from threatres.web.wording import label

_INPUT_TYPES: dict[type, str] = {date: "date", int: "number", datetime: "text"}


class FilterControl(NamedTuple):
    """A filter in the form: an input of `input_type`, or else a menu of values with their words."""

    name: str
    label: str
    input_type: str | None
    options: list[tuple[str, str]]
    # The words for choosing nothing.
    unset: str = "Any"


def _controls(request: Request, db: Db, cached: Cached) -> list[FilterControl]:
    counts = cached(db, event_counts)
    named = {"source": incident_sources(db), "watchlist": {name: name for name in watchlists.names(db)}}
    return [
        FilterControl(
            name,
            declared.option.label or label(name),
            "text" if declared.field.name in VENDOR_FIELDS else _INPUT_TYPES.get(declared.field.value_type),
            list(named[name].items()) if name in named else _options(declared, counts),
        )
        for name, declared in EVENT_FILTERS.items()
        # A filter that is meant for programs appears only once the address has set it.
        if not declared.option.api_only or name in request.query_params
    ]


Controls = Annotated[list[FilterControl], Depends(_controls)]


def _options(declared: FieldFilter, counts: EventCounts) -> list[tuple[str, str]]:
    field = declared.field
    if field.value_type is bool:
        return [("true", "Yes"), ("false", "No")]
    if field.choices:
        return [(choice, wording.event_value(choice, field)) for choice in field.choices]
    names = counts.actor_names if field.name == "actor" else {}
    options = [
        (count.name, names.get(count.name) or wording.event_value(count.name, field))
        for count in counts.by_field.get(field.name, ())
    ]
    return sorted(options, key=lambda option: option[1].casefold())


def search_address(wanted: EventFilter, **narrowed: object) -> str:
    """The search page's address for a filter, with some of its values replaced."""
    values = ({"q": wanted.text} if wanted.text else {}) | wanted.values | narrowed
    return f"/search?{urlencode(values, doseq=True)}"
