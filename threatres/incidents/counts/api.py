"""The route that counts incidents."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query

from threatres.incidents.api.filters import EditionQuery, Wanted
from threatres.incidents.counts.model import CountBy, Counts
from threatres.incidents.counts.store import count_events
from threatres.tables.writer import SheetFormat
from threatres.web.context import Db
from threatres.web.downloads import ANY_FILE, Download, sheet

router = APIRouter(tags=["counts"])


def _counting(
    db: Db,
    wanted: Wanted,
    by: Annotated[list[CountBy] | None, Query(description="What to group by. It repeats.")] = None,
    vendor_once: Annotated[bool, Query(description="Count a breach at a vendor as one.")] = False,
    edition: EditionQuery = None,
) -> Callable[[], Counts]:
    """It is left to the route to count, since the page may redirect instead."""
    return partial(count_events, db, wanted, by or (), edition or None, vendor_once)


Counting = Annotated[Callable[[], Counts], Depends(_counting)]


@router.get("/count", response_model=Counts, responses=ANY_FILE)
def count(
    counting: Counting,
    wanted: Wanted,
    format: Annotated[Literal["json"] | SheetFormat, Query(description="json, csv or xlsx.")] = "json",
) -> Counts | Download:
    """Count incidents under any filters, and how many claims a filing later confirms."""
    counts = counting()
    return counts if format == "json" else sheet("counts", format, counts.header, counts.cells, counts.notes(wanted))
