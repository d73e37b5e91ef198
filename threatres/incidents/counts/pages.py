"""The page of counts."""

from datetime import date
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response

from threatres.exports.editions.store import editions
from threatres.incidents.api.filters import Wanted
from threatres.incidents.counts.api import Counting
from threatres.incidents.counts.model import CountBy, CountRow, period_days
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.pages.charts import of_periods
from threatres.incidents.pages.filter_form import Controls, search_address
from threatres.web.context import Db
from threatres.web.parameters import refuse_unknown_parameters
from threatres.web.rendering import FormPage, Nav, redirect, show_mistakes_on

NAV = Nav("Counts", "/counts", 35)
router = APIRouter()


def _form(request: Request, db: Db, controls: Controls) -> FormPage:
    names = [edition.name for edition in reversed(editions(db))]
    return show_mistakes_on(request, "counts.html", controls=controls, groupings=list(CountBy), editions=names)


@router.get("/counts", dependencies=[Depends(_form), Depends(refuse_unknown_parameters)])
def counts_page(
    request: Request,
    form: Annotated[FormPage, Depends(_form)],
    counting: Counting,
    wanted: Wanted,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    if not request.query_params:
        return redirect(request, "/counts?by=year")
    counts = counting()
    # A search finds today's incidents, each on its own.
    is_searchable = not counts.edition and not request.query_params.get("vendor_once")
    search_for = partial(_search_address, wanted) if is_searchable else lambda row: None
    chart = None
    if len(counts.by) == 1 and counts.by[0].is_period:
        chart = of_periods({period: row for row in counts.rows if (period := row.group[counts.by[0]])}, search_for)
    return form(counts=counts, chart=chart, page=page, search_for=search_for)


def _search_address(wanted: EventFilter, row: CountRow) -> str | None:
    """The search that finds exactly the row's incidents, if there is one."""
    narrowed: dict[str, object] = {}
    for name, value in row.group.items():
        if value is None:
            return None
        if CountBy(name).is_period:
            first, last = period_days(value)
            since, until = wanted.values.get("since"), wanted.values.get("until")
            if (isinstance(since, date) and since > first) or (isinstance(until, date) and until < last):
                return None
            narrowed |= {"since": first, "until": last}
        else:
            narrowed[name] = value
    return search_address(wanted, **narrowed)
