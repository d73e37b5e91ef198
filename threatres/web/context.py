"""What a route can ask for by annotating a parameter: the store, the workspace and the user."""

from base64 import b64decode
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from threatres.model.access import Forbidden, Role, User
from threatres.model.errors import Refusal
from threatres.operations.service.accounts import recognise
from threatres.operations.store.accounts import any_account
from threatres.store.clearance import read_as
from threatres.store.database import Database
from threatres.web.cache import FigureCache
from threatres.web.owner_secret import is_owner_secret
from threatres.workspace import Workspace

SESSION_COOKIE = "threatres_session"
_bearer = HTTPBearer(auto_error=False, description="From `threatres token create`, or without accounts the owner's.")


class SignInNeeded(Refusal):
    """The request has no live session or token."""


async def _connection(request: Request) -> AsyncIterator[Database]:
    state = request.app.state
    # Wait here and not in a worker thread, so that threads stay free for the requests that hold a connection.
    async with state.free_connections:
        db = await run_in_threadpool(state.pool.getconn)
        try:
            yield db
        finally:
            state.pool.putconn(db)


async def _cache(request: Request) -> FigureCache:
    cache: FigureCache = request.app.state.cache
    return cache


Cached = Annotated[FigureCache, Depends(_cache)]
# Its queries return only what the signed-in user may see, and on a page that is open to all, only TLP:CLEAR.
# It goes back to the pool before the reply is sent, so that a slow download does not hold it.
Db = Annotated[Database, Depends(_connection, scope="function")]


def is_owner(request: Request, db: Database, secret: str) -> bool:
    """Whether this is the owner's secret, which works only while there is no account."""
    return is_owner_secret(secret, request.app.state.owner_secret) and not any_account(db)


def _token_in_another_scheme(request: Request) -> str | None:
    """TAXII clients send a token as `Token TOKEN`, or as the password of HTTP Basic with any name."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            password = b64decode(credentials).decode().partition(":")[2]
            # A proxy in front may ask for a password of its own, which a browser then sends along with its session.
            return None if SESSION_COOKIE in request.cookies else password
    return credentials if scheme.lower() == "token" else None


def current_user(
    request: Request, db: Db, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> User:
    token = bearer.credentials if bearer else _token_in_another_scheme(request)
    secret = token or request.cookies.get(SESSION_COOKIE, "")
    owner: User = request.app.state.owner
    user = owner if is_owner(request, db, secret) else recognise(db, secret, is_session=not token)
    if not user:
        raise SignInNeeded("sign in, or send a live API token as `Authorization: Bearer TOKEN`")
    request.state.user, request.state.sent_token = user, bool(token)
    read_as(db, user)
    return user


CurrentUser = Annotated[User, Depends(current_user)]


async def _workspace(request: Request, user: CurrentUser) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace.for_reader(user)


# The connections that it opens read as the signed-in user too.
CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]


def _with_role(role: Role) -> Callable[[User], User]:
    def check(user: CurrentUser) -> User:
        if not user.has_role(role):
            raise Forbidden(f"this needs the role {role}, and yours is {user.role}")
        return user

    return check


Analyst = Annotated[User, Depends(_with_role(Role.ANALYST))]
Admin = Annotated[User, Depends(_with_role(Role.ADMIN))]
