"""The routes that list and compare editions."""

from typing import Annotated

from fastapi import APIRouter, Query

from threatres.exports.editions import service
from threatres.exports.editions.model import Edition, EditionDiff
from threatres.incidents.api.filters import Wanted
from threatres.web.context import Db

router = APIRouter(tags=["incidents"])


@router.get("/editions")
def list_editions(db: Db) -> list[Edition]:
    """The frozen states of the answers, the oldest first."""
    return service.list_editions(db)


@router.get("/editions/{name}/diff")
def diff_editions(
    db: Db, name: str, wanted: Wanted, later: Annotated[str, Query(description="A later edition.")] = service.NOW
) -> EditionDiff:
    """Why the count under this filter differs between two editions, incident by incident."""
    return service.diff_editions(db, wanted, name, later)
