"""The list of vendor incidents, and the page of one vendor."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.incidents.vendors.api import get_vendor, list_vendors
from threatres.incidents.vendors.model.incidents import VendorDetails, VendorIncidentPage
from threatres.web.rendering import Nav, render

NAV = Nav("Vendors", "/vendors", 32)
router = APIRouter()


@router.get("/vendors")
def index(request: Request, page: Annotated[VendorIncidentPage, Depends(list_vendors)]) -> HTMLResponse:
    return render(request, "vendors.html", page=page)


@router.get("/vendors/{name:path}")
def show(request: Request, vendor: Annotated[VendorDetails, Depends(get_vendor)]) -> HTMLResponse:
    return render(request, "vendor.html", vendor=vendor, section="/vendors")
