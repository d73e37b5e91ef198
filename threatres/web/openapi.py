"""The OpenAPI document, and the descriptions of replies that routes share."""

from copy import deepcopy
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from threatres.web.context import CurrentUser

router = APIRouter()


class Problem(BaseModel):
    detail: str


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "Refused. `detail` names the cause.",
        401: "No live token.",
        403: "Your role does not allow this.",
        404: "Not there, or not yours to see.",
        422: "A parameter has the wrong form.",
    }.items()
}


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request, user: CurrentUser) -> Any:
    """A store without accounts asks for no token, and its document says so."""
    document = deepcopy(request.app.openapi())
    if user is request.app.state.owner:
        for operations in document["paths"].values():
            for operation in operations.values():
                del operation["security"]
    return document
