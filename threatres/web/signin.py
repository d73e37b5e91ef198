"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from threatres.operations.service import accounts
from threatres.operations.store.accounts import any_account
from threatres.store.database import Database
from threatres.web.context import SESSION_COOKIE, Db, is_owner
from threatres.web.rendering import redirect, render, set_cookie

OPEN_TO_ALL = True
router = APIRouter()
Field = Annotated[str, Form(max_length=4096)]


@router.get("/login")
def form(request: Request, db: Db, next: str = "/", token: str = "") -> Response:
    """The link that `serve` prints has the owner's secret as its `token`."""
    if is_owner(request, db, token):
        return _signed_in(request, token, next)
    return render(request, "login.html", next=next, asks_for_token=_asks_for_token(request, db))


@router.post("/login")
def sign_in(request: Request, db: Db, name: Field = "", password: Field = "", next: Field = "/") -> Response:
    if _asks_for_token(request, db):
        if is_owner(request, db, password.strip()):
            return _signed_in(request, password.strip(), next)
        return render(request, "login.html", 401, next=next, asks_for_token=True, refusal="the token is wrong")
    try:
        accounts.check_password(db, name.strip(), password)
    except accounts.PasswordRefused as refusal:
        return render(request, "login.html", 401, next=next, name=name, refusal=refusal)
    return _signed_in(request, accounts.open_session(db, name.strip()), next)


@router.post("/logout")
def sign_out(request: Request, db: Db) -> Response:
    accounts.close_session(db, request.cookies.get(SESSION_COOKIE, ""))
    response = redirect(request, "/login")
    response.delete_cookie(SESSION_COOKIE)
    return response


def _asks_for_token(request: Request, db: Database) -> bool:
    return bool(request.app.state.owner_secret) and not any_account(db)


def _signed_in(request: Request, secret: str, next: str) -> Response:
    response = redirect(request, next)
    set_cookie(request, response, SESSION_COOKIE, secret)
    return response
