from copy import deepcopy
from typing import Any

from fastapi import APIRouter, Request

from threatres.web.context import CurrentUser

router = APIRouter()


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request, user: CurrentUser) -> Any:
    """A store without accounts asks for no token, and its document says so."""
    document = deepcopy(request.app.openapi())
    if user is request.app.state.owner:
        for operations in document["paths"].values():
            for operation in operations.values():
                del operation["security"]
    return document
