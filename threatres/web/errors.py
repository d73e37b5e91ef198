"""Turns errors into replies: a page for a browser, `{"detail": ...}` for the API."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode, urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from threatres.model.access import Forbidden
from threatres.model.errors import NotFound, Refusal
from threatres.store.database import StoreUnavailable
from threatres.store.pool import UnstorableValue
from threatres.web.context import SignInNeeded
from threatres.web.rendering import redirect, render

ANSWERED_ERRORS = (Refusal, HTTPException, RequestValidationError, StoreUnavailable, UnstorableValue, UnicodeError)


def answer_errors(app: FastAPI) -> None:
    for kind in ANSWERED_ERRORS:
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    status, message = status_and_message(error)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, _headers(request, status))
    filled = [(name, text) for name, text in request.query_params.multi_items() if text]
    if status == 422 and request.method == "GET" and filled != request.query_params.multi_items():
        # Without JavaScript, a form sends its empty fields too.
        return redirect(request, f"{request.url.path}?{urlencode(filled)}")
    if status == 401:
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return redirect(request, f"/login?{urlencode({'next': here})}" if request.method == "GET" else "/login")
    if status in (400, 422) and hasattr(request.state, "form_page"):
        page: Response = request.state.form_page(status, mistake=message)
        return page
    came_from = urlsplit(request.headers.get("referer", ""))
    if request.method == "POST" and status in (400, 404, 422) and came_from.netloc == request.url.netloc:
        return redirect(request, f"{came_from.path}?{came_from.query}".removesuffix("?"), mistake=message)
    return render(request, "error.html", status, heading=HTTPStatus(status).phrase, message=message)


def _headers(request: Request, status: int) -> dict[str, str]:
    if status == 405:
        # List the methods of every route with this path. The router would list only those of the first.
        paths = request.app.openapi()["paths"].items()
        methods = [
            name for path, operations in paths if compile_path(path)[0].match(request.url.path) for name in operations
        ]
        return {"allow": ", ".join(methods).upper() or "GET"}
    return {"www-authenticate": "Bearer"} if status == 401 else {}


def status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case SignInNeeded():
            return 401, str(error)
        case Forbidden():
            return 403, str(error)
        case NotFound():
            return 404, str(error)
        case HTTPException():
            return error.status_code, "there is nothing at this address" if error.status_code == 404 else error.detail
        case RequestValidationError():
            # Several dependencies can read one parameter, and each reports its fault.
            return 422, "; ".join(dict.fromkeys(map(_fault_text, error.errors())))
        case StoreUnavailable():
            return 503, "the database is not answering; try again shortly"
        case Refusal():
            return 400, str(error)
    return 400, "a value holds a character or a number that cannot be stored"


def _fault_text(fault: Mapping[str, Any]) -> str:
    """Such as `since: write it as YYYY-MM-DD`. The position of a repeated parameter is left out."""
    part, *path = fault["loc"]
    names = path[:1] if part == "query" else path or [part]
    return f"{'.'.join(map(str, names))}: {fault['msg'].removeprefix('Value error, ')}"
