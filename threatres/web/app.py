"""Builds the application from the pages and API routes of every feature."""

import asyncio
import getpass
import zlib
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.staticfiles import StaticFiles

from threatres.features import FEATURES, import_all
from threatres.model.access import User
from threatres.model.errors import Refusal
from threatres.model.hosts import is_loopback
from threatres.operations.store.accounts import any_account
from threatres.resolution.store.resolves import held_results
from threatres.store.pool import open_pool
from threatres.web.cache import FigureCache
from threatres.web.context import Db, current_user
from threatres.web.errors import answer_errors
from threatres.web.guard import RequestGuard, check_form_token
from threatres.web.openapi import PROBLEM_RESPONSES
from threatres.web.owner_secret import owner_secret
from threatres.web.parameters import refuse_unknown_parameters
from threatres.web.rendering import templates
from threatres.web.store import source_titles
from threatres.workspace import Workspace

API = "/api/v1"
_CONNECTIONS = 12
_STATIC = Path(__file__).with_name("static")


def create_app(workspace: Workspace, address: str = "127.0.0.1", names: Collection[str] = ()) -> FastAPI:
    """`address` is where it will listen, and `names` are further host names that it answers to."""
    public = not all(map(is_loopback, (address, *names)))
    with workspace.connect() as db:
        if public and not any_account(db):
            raise Refusal("serving beyond loopback needs accounts; run `threatres account add NAME --role admin`")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with open_pool(workspace.database_url, _CONNECTIONS) as app.state.pool:
            app.state.free_connections = asyncio.Semaphore(_CONNECTIONS)
            yield

    app = FastAPI(
        title="threatres",
        version="1",
        description="Incidents resolved from public catalogues. Nothing here verifies that an incident happened.",
        # The stock documentation pages load scripts from other hosts.
        openapi_url=None,
        lifespan=lifespan,
    )
    app.state.workspace = workspace
    app.state.cache = FigureCache()
    app.state.owner = User(getpass.getuser())
    app.state.owner_secret = None if public else owner_secret(workspace.settings)
    app.state.static_version = zlib.crc32(b"".join(file.read_bytes() for file in sorted(_STATIC.iterdir())))
    pages = import_all(feature.pages for feature in FEATURES)
    app.state.navigation = sorted(
        (module.NAV for module in pages if hasattr(module, "NAV")), key=lambda entry: entry.order
    )
    app.state.banners = [module.BANNER for module in pages if hasattr(module, "BANNER")]
    for module in pages:
        signed_in = [] if getattr(module, "OPEN_TO_ALL", False) else [Depends(current_user), Depends(_prepare_page)]
        app.include_router(module.router, dependencies=[*signed_in, Depends(check_form_token)], include_in_schema=False)
    api_checks = [Depends(current_user), Depends(refuse_unknown_parameters)]
    for module in import_all(feature.api for feature in FEATURES):
        app.include_router(module.router, prefix=API, dependencies=api_checks, responses=PROBLEM_RESPONSES)
    for module in import_all(feature.protocols for feature in FEATURES):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(RequestGuard, names=(address, *names), public=public)
    answer_errors(app)
    return app


def _prepare_page(request: Request, db: Db) -> None:
    """Every page names sources by their titles, and says so when it shows an older result than the one that waits."""
    request.state.source_titles = source_titles(db)
    request.state.held_results = held_results(db) if request.method == "GET" else []


def warm_up(app: FastAPI) -> None:
    """Compile the templates and fill the caches, so that the first requests are fast. Runs in its own thread."""
    for name in templates.list_templates():
        templates.get_template(name)
    with app.state.workspace.connect() as db:
        for module in import_all(feature.pages for feature in FEATURES):
            if hasattr(module, "warm_up"):
                module.warm_up(db, app.state.cache)
