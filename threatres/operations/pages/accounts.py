"""The administrator's page of accounts."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import Response

from threatres.model.access import Forbidden, Role, User
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.operations.pages.account import NewPassword, refuse_a_token
from threatres.operations.service import accounts as service
from threatres.operations.store import accounts
from threatres.web.context import Admin, Db
from threatres.web.rendering import FormPage, Nav, redirect, show_mistakes_on

NAV = Nav("Accounts", "/accounts", 92, Role.ADMIN)
Text = Annotated[str, Form(max_length=1000)]


async def _typed(request: Request) -> dict[str, str]:
    return {name: str(text) for name, text in (await request.form()).items()}


def _page(request: Request, db: Db, admin: Admin, typed: Annotated[dict[str, str], Depends(_typed)]) -> FormPage:
    refuse_a_token(request)
    return show_mistakes_on(
        request,
        "accounts.html",
        accounts=accounts.accounts(db),
        roles=list(Role),
        markings=list(filter(admin.cleared_for, Tlp)),
        typed=typed,
    )


router = APIRouter(prefix="/accounts", dependencies=[Depends(_page)])


def _account(
    admin: Admin, name: Text, role: Annotated[Role, Form()], clearance: Annotated[Tlp, Form()], groups: Text = ""
) -> User:
    user = User(name.strip(), role, clearance, tuple(filter(None, map(str.strip, groups.split(",")))))
    _refuse_more_access(admin, user)
    return user


Described = Annotated[User, Depends(_account)]


@router.get("")
def listing(page: Annotated[FormPage, Depends(_page)]) -> Response:
    return page()


@router.post("")
def add(request: Request, db: Db, user: Described, password: NewPassword) -> Response:
    is_first = not accounts.any_account(db)
    if is_first and user.role is not Role.ADMIN:
        raise Refusal("the first account must be an administrator, or nobody could manage the others")
    service.add_account(db, user, password)
    if is_first:
        return redirect(request, "/login", "From now on, everyone signs in with an account.")
    return redirect(request, "/accounts", f"{user.name} can now sign in.")


@router.post("/edit")
def edit(request: Request, db: Db, admin: Admin, user: Described) -> Response:
    _refuse_more_access(admin, service.existing_account(db, user.name))
    if user.name == admin.name and user.role is not Role.ADMIN:
        raise Refusal("another administrator must change your own role")
    accounts.update(db, user)
    return redirect(request, "/accounts", f"{user.name} is changed.")


@router.post("/password")
def set_password(request: Request, db: Db, admin: Admin, name: Text, password: NewPassword) -> Response:
    _refuse_more_access(admin, service.existing_account(db, name))
    service.change_password(db, name, password)
    return redirect(request, "/accounts", f"{name} has a new password, and is signed out.")


@router.post("/remove")
def remove(request: Request, db: Db, admin: Admin, name: Text) -> Response:
    _refuse_more_access(admin, service.existing_account(db, name))
    if name == admin.name:
        raise Refusal("another administrator must remove your own account")
    accounts.remove(db, name)
    return redirect(request, "/accounts", f"{name} is removed.")


def _refuse_more_access(admin: User, user: User) -> None:
    """Otherwise an administrator could read more by making an account, or by setting the password of one."""
    if not admin.cleared_for(user.clearance) or (admin.groups is not None and set(user.groups or ()) - {*admin.groups}):
        raise Forbidden("you can manage only accounts within your own clearance and groups")
