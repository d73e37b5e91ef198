"""Whether decisions are still being applied, and publishing a result that is held."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from threatres.model.access import Forbidden
from threatres.resolution.service.resolve import preview_group, resolve_group
from threatres.resolution.store.resolves import held_results
from threatres.review.api import Resolves
from threatres.store.clearance import sees_whole_group
from threatres.store.database import Database
from threatres.web.context import Admin, Analyst, CurrentWorkspace, Db
from threatres.web.rendering import redirect, render

BANNER = "resolve_status.html"
router = APIRouter()


@router.get("/applying")
def applying(user: Analyst, resolves: Resolves) -> dict[str, bool]:
    """A page asks this until it can show the result of a decision."""
    return {"busy": resolves.busy}


@router.get("/held")
def held(request: Request, db: Db, admin: Admin, workspace: CurrentWorkspace) -> Response:
    results = []
    for result in held_results(db):
        _refuse_unless_all_is_seen(db, result.group)
        results.append((result, preview_group(workspace, result.group)))
    return render(request, "held.html", results=results, section="/review")


@router.post("/held")
def publish(
    request: Request, db: Db, admin: Admin, workspace: CurrentWorkspace, group: Annotated[str, Form()]
) -> Response:
    if group not in (result.group for result in held_results(db)):
        return redirect(request, "/held", "That result is no longer held.")
    _refuse_unless_all_is_seen(db, group)
    resolve_group(workspace, group, accept=True)
    return redirect(request, "/", "The result is published.")


def _refuse_unless_all_is_seen(db: Database, group: str) -> None:
    if not sees_whole_group(db, group):
        raise Forbidden("the held result covers records above your clearance, so another administrator must review it")
