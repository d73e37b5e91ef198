"""Routes for vendor incidents."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from threatres.incidents.api.filters import Day
from threatres.incidents.model.filters import LONGEST_TEXT
from threatres.incidents.vendors.model.incidents import VendorDetails, VendorIncidentPage
from threatres.incidents.vendors.store.incidents import list_vendor_incidents, show_vendor
from threatres.web.context import Db
from threatres.web.paging import Cursor, Limit

router = APIRouter(tags=["vendors"])


@router.get("/vendors")
def list_vendors(
    db: Db,
    since: Annotated[Day | None, Query(description="With a record from this day or later.")] = None,
    min_customers: Annotated[int, Query(ge=0, description="With at least this many named customers.")] = 0,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> VendorIncidentPage:
    """Vendor incidents, with those that reached the most customers first."""
    return list_vendor_incidents(db, limit, cursor, since, min_customers)


@router.get("/vendors/{name:path}")
def get_vendor(
    db: Db, name: Annotated[str, Path(max_length=LONGEST_TEXT, description="A vendor or a product.")]
) -> VendorDetails:
    """A vendor's incidents, and each customer's incident with its evidence."""
    return show_vendor(db, name)
