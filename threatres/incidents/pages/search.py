"""The search page."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response

from threatres.incidents.api.filters import Wanted
from threatres.incidents.model.filters import Sort
from threatres.incidents.pages.filter_form import Controls, FilterControl
from threatres.incidents.store.overview import event_counts
from threatres.incidents.store.search import MOST_TEXT_MATCHES, search_events
from threatres.web.context import Cached, Db
from threatres.web.parameters import refuse_unknown_parameters
from threatres.web.rendering import FormPage, Nav, show_mistakes_on

NAV = Nav("Search", "/search", 20)
router = APIRouter()
_PAGE_SIZE, _LAST_PAGE = 50, 10**6
_SORTS = {
    Sort.DATE: "Newest",
    Sort.OLDEST: "Oldest",
    Sort.AFFECTED: "Most affected",
    Sort.RECORDS: "Most records",
    Sort.VICTIM: "Organisation",
}


def _form(request: Request, controls: Controls) -> FormPage:
    sort = FilterControl("sort", "Sort by", None, list(_SORTS.items()), "Best match")
    return show_mistakes_on(request, "search.html", controls=[*controls, sort])


@router.get("/search", dependencies=[Depends(_form), Depends(refuse_unknown_parameters)])
def search(
    form: Annotated[FormPage, Depends(_form)],
    db: Db,
    cached: Cached,
    wanted: Wanted,
    page: Annotated[int, Query(ge=1, le=_LAST_PAGE)] = 1,
) -> Response:
    return form(
        wanted=wanted,
        found=search_events(db, wanted, _PAGE_SIZE, skip=(page - 1) * _PAGE_SIZE),
        page=page,
        page_size=_PAGE_SIZE,
        is_empty=not cached(db, event_counts).periods,
        most_text_matches=MOST_TEXT_MATCHES,
    )
