from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from threatres.store.database import Row
from threatres.threats.api import list_entities
from threatres.threats.model.entity_types import TYPES
from threatres.web.rendering import Nav, render

NAV = Nav("Entities", "/entities", 50)
router = APIRouter()


@router.get("/entities")
def index(request: Request, found: Annotated[Row, Depends(list_entities)], q: str = "", type: str = "") -> HTMLResponse:
    return render(request, "entities.html", found=found, q=q, type=type, types=TYPES)
