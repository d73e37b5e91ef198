"""A user's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import Response

from threatres.model.access import Forbidden, Role
from threatres.model.errors import Refusal
from threatres.operations.service import accounts
from threatres.operations.store.accounts import tokens
from threatres.web.context import CurrentUser, Db
from threatres.web.rendering import redirect, render


def _signed_in_by_password(request: Request, user: CurrentUser) -> None:
    if user.groups is None:
        raise Refusal("this store has no accounts; `threatres account add NAME` makes the first")
    # Otherwise a leaked token could be used to issue another token before it was revoked.
    if "authorization" in request.headers:
        raise Forbidden("a token cannot manage an account; sign in with the password")


router = APIRouter(prefix="/account", dependencies=[Depends(_signed_in_by_password)])


@router.get("")
def account(request: Request, db: Db, user: CurrentUser) -> Response:
    return render(request, "account.html", tokens=tokens(db, user.name), roles=list(Role))


@router.post("/tokens")
def issue(
    request: Request,
    db: Db,
    user: CurrentUser,
    role: Annotated[Role, Form()],
    label: Annotated[str, Form(max_length=100)] = "",
) -> Response:
    issued = accounts.issue_token(db, user.name, label, role)
    return render(request, "account.html", tokens=tokens(db, user.name), roles=list(Role), issued=issued)


@router.post("/tokens/{token_id}/revoke")
def revoke(request: Request, db: Db, user: CurrentUser, token_id: int) -> Response:
    accounts.revoke_token(db, token_id, user.name)
    return redirect(request, "/account", "The token is revoked.")


@router.post("/password")
def change_password(
    request: Request, db: Db, user: CurrentUser, current: Annotated[str, Form()], new: Annotated[str, Form()]
) -> Response:
    accounts.check_password(db, user.name, current)
    accounts.change_password(db, user.name, new)
    return redirect(request, "/login", "Your password is changed. Sign in with the new one.")
