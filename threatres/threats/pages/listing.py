"""The list of threat entities."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.threats.api import ThreatPage, list_threats
from threatres.threats.model.entity_types import TYPES
from threatres.web.rendering import Nav, render

NAV = Nav("Entities", "/entities", 50)
router = APIRouter()


@router.get("/entities")
def index(
    request: Request, page: Annotated[ThreatPage, Depends(list_threats)], q: str = "", type: str = ""
) -> HTMLResponse:
    return render(request, "threats.html", page=page, q=q, type=type, types=TYPES)
