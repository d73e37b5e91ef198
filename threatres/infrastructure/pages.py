"""The lookup of an address, network, ASN or domain."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from threatres.infrastructure.service.lookup import look_up
from threatres.model.errors import Refusal
from threatres.web.context import Db
from threatres.web.rendering import Nav, render

router = APIRouter()
NAV = Nav("Lookup", "/lookup", 60)


@router.get("/lookup")
def lookup(request: Request, db: Db, value: str = "") -> Response:
    try:
        found = look_up(db, value) if value.strip() else None
    except Refusal as refusal:
        return render(request, "lookup.html", HTTPStatus.BAD_REQUEST, value=value, fault=str(refusal), found=None)
    return render(request, "lookup.html", value=value, fault=None, found=found)
