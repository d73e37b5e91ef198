"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from threatres.operations.service import accounts
from threatres.operations.store.accounts import any_account
from threatres.web.context import SESSION_COOKIE, Db
from threatres.web.rendering import redirect, render, set_cookie

OPEN_TO_ALL = True
router = APIRouter()
Field = Annotated[str, Form(max_length=4096)]


@router.get("/login")
def form(request: Request, db: Db, next: str = "/") -> Response:
    if request.app.state.owner and not any_account(db):
        return redirect(request, next)
    return render(request, "login.html", next=next)


@router.post("/login")
def sign_in(request: Request, db: Db, name: Field = "", password: Field = "", next: Field = "/") -> Response:
    try:
        accounts.check_password(db, name.strip(), password)
    except accounts.PasswordRefused as refusal:
        return render(request, "login.html", 401, next=next, name=name, refusal=refusal)
    response = redirect(request, next)
    set_cookie(request, response, SESSION_COOKIE, accounts.open_session(db, name.strip()))
    return response


@router.post("/logout")
def sign_out(request: Request, db: Db) -> Response:
    accounts.close_session(db, request.cookies.get(SESSION_COOKIE, ""))
    response = redirect(request, "/login")
    response.delete_cookie(SESSION_COOKIE)
    return response
