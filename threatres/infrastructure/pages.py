"""The lookup of an address, network, ASN or domain."""

from fastapi import APIRouter, Request, Response

from threatres.infrastructure.service.lookup import look_up
from threatres.model.errors import Refusal
from threatres.web.context import CurrentUser, Db
from threatres.web.rendering import Nav, render

router = APIRouter()
NAV = Nav("Lookup", "/lookup", 60)


@router.get("/lookup")
def lookup(request: Request, db: Db, user: CurrentUser, value: str = "") -> Response:
    try:
        found = look_up(db, value, user.clearance) if value.strip() else None
    except Refusal as refusal:
        return render(request, "lookup.html", 400, value=value, fault=str(refusal), found=None)
    return render(request, "lookup.html", value=value, fault="", found=found)
