"""Checks that come before any route, and the headers that go on every reply."""

import hmac
import secrets
from collections.abc import Collection
from http import HTTPStatus

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threatres.model.access import Forbidden
from threatres.model.hosts import is_literal_address, is_loopback

LARGEST_BODY = 25 * 2**20
CSRF_COOKIE = "threatres_csrf"
_READS = ("GET", "HEAD", "OPTIONS")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class RequestGuard:
    """`names` are the host names served besides loopback. With `public`, any literal address is served too."""

    def __init__(self, app: ASGIApp, names: Collection[str], public: bool) -> None:
        self.app, self.names, self.public = app, {name.lower() for name in names}, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, text in _HEADERS.items():
                    headers.setdefault(name, text)
                # Pages add a checksum to the addresses of these files, so a cached copy is never out of date.
                if scope["path"].startswith("/static/"):
                    headers["cache-control"] = "max-age=86400"
            await send(message)

        reply = self._refusal(Request(scope)) or self.app
        return await reply(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> JSONResponse | None:
        headers = request.headers
        authority = headers.get("host", "").lower()
        host = authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]
        # This stops DNS rebinding: another site could point its own name at this address to share our origin.
        if not (is_loopback(host) or host in self.names or (self.public and is_literal_address(host))):
            return _error(
                HTTPStatus.BAD_REQUEST, "this host name is not served; add it with `threatres serve --allow-host NAME`"
            )
        if request.method in _READS:
            return None
        foreign_origin = "origin" in headers and headers["origin"].lower().partition("://")[2] != authority
        if foreign_origin or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return _error(HTTPStatus.FORBIDDEN, "a request from another site cannot change anything here")
        if "transfer-encoding" in headers:
            return _error(HTTPStatus.LENGTH_REQUIRED, "send a Content-Length")
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return _error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the request is larger than {LARGEST_BODY // 2**20} MB")
        return None


def _error(status: HTTPStatus, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)


def csrf_token(request: Request) -> str:
    return request.cookies.get(CSRF_COOKIE) or secrets.token_urlsafe(24)


async def check_form_token(request: Request) -> None:
    """A form must send the value of the CSRF cookie, which no other site can read."""
    if request.method not in _READS:
        sent = str((await request.form()).get("csrf", ""))
        if not hmac.compare_digest(sent.encode(), csrf_token(request).encode()):
            raise Forbidden("this form has expired; go back, reload the page and try again")
