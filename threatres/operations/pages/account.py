"""A user's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import Response

from threatres.model.access import Forbidden, Role
from threatres.model.errors import NotFound, Refusal
from threatres.operations.service import accounts
from threatres.operations.store.accounts import tokens
from threatres.web.context import CurrentUser, Db
from threatres.web.rendering import FormPage, redirect, show_mistakes_on


def refuse_a_token(request: Request) -> None:
    # Otherwise a leaked token could be used to issue another token before it was revoked.
    if request.state.sent_token:
        raise Forbidden("a token cannot manage an account; sign in with the password")


def _new_password(new: Annotated[str, Form()], again: Annotated[str, Form()]) -> str:
    if new != again:
        raise Refusal("the two new passwords differ")
    return new


NewPassword = Annotated[str, Depends(_new_password)]


def _page(request: Request, db: Db, user: CurrentUser) -> FormPage:
    if user.groups is None:
        raise NotFound("there are no accounts yet; the Accounts page makes the first")
    refuse_a_token(request)
    return show_mistakes_on(
        request, "account.html", tokens=tokens(db, user.name), roles=list(Role), default_days=accounts.TOKEN_DAYS
    )


router = APIRouter(prefix="/account", dependencies=[Depends(_page)])


@router.get("")
def account(page: Annotated[FormPage, Depends(_page)]) -> Response:
    return page()


@router.post("/tokens")
def issue(
    request: Request,
    db: Db,
    user: CurrentUser,
    role: Annotated[Role, Form()],
    label: Annotated[str, Form(max_length=100)] = "",
    days: Annotated[int, Form(ge=1, le=accounts.MOST_TOKEN_DAYS)] = accounts.TOKEN_DAYS,
) -> Response:
    # A form that is sent twice then issues only one token.
    if any(token.live and token.label == label for token in tokens(db, user.name)):
        raise Refusal("you have a token for that already; revoke it first, or say what else this one is for")
    issued = accounts.issue_token(db, user.name, label, role, days)
    return redirect(request, "/account", f"Copy this token now. It cannot be shown again: {issued.token}")


@router.post("/tokens/{token_id}/revoke")
def revoke(request: Request, db: Db, user: CurrentUser, token_id: int) -> Response:
    accounts.revoke_token(db, token_id, user.name)
    return redirect(request, "/account", "The token is revoked.")


@router.post("/password")
def change_password(
    request: Request, db: Db, user: CurrentUser, current: Annotated[str, Form()], new: NewPassword
) -> Response:
    accounts.check_password(db, user.name, current)
    accounts.change_password(db, user.name, new)
    return redirect(request, "/login", "Your password is changed. Sign in with the new one.")
