"""The event filter as query parameters, the same for the search page, the API and the exports."""

from datetime import date, datetime
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import BeforeValidator

from threatres.incidents.model.filters import EVENT_FILTERS, LONGEST_TEXT, SORT_HELP, EventFilter, FieldFilter, Sort


def _require_iso_date(given: object) -> object:
    """Pydantic would read a number as seconds since 1970."""
    if isinstance(given, str) and given[4:5] != "-":
        raise ValueError("write it as YYYY-MM-DD")
    return given


Day = Annotated[date, BeforeValidator(_require_iso_date)]
Moment = Annotated[datetime, BeforeValidator(_require_iso_date)]
_QUERY_TYPES: dict[type, object] = {date: Day, datetime: Moment}


def _parameter(declared: FieldFilter) -> Parameter:
    field = declared.field
    is_exact = field.choices and not field.spelling
    item: Any = Literal[field.choices] if is_exact else _QUERY_TYPES.get(field.value_type, field.value_type)
    value_type = list[item] if declared.takes_many else item
    annotation = Annotated[value_type | None, Query(description=declared.help)]  # type: ignore[valid-type]
    return Parameter(declared.option.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _event_filter(
    q: Annotated[str, Query(max_length=LONGEST_TEXT, description="A name, alias, domain, actor or vendor.")] = "",
    sort: Annotated[Sort, Query(description=SORT_HELP)] = Sort.RELEVANCE,
    **values: Any,
) -> EventFilter:
    values |= {name: tuple(filter(None, value)) for name, value in values.items() if isinstance(value, list)}
    return EventFilter(q.strip(), sort, **values)


# FastAPI reads the parameters from the signature, so `**values` is replaced there by one for each filter.
_fixed = [parameter for parameter in signature(_event_filter).parameters.values() if parameter.name != "values"]
_event_filter.__signature__ = Signature([*_fixed, *map(_parameter, EVENT_FILTERS.values())])  # type: ignore[attr-defined]

Wanted = Annotated[EventFilter, Depends(_event_filter)]
EditionQuery = Annotated[str | None, Query(description="Read the answers as this edition froze them.")]
