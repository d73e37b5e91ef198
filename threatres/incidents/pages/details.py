"""The page of an event, a victim, any other entity, or a record."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from threatres.incidents.pages import wording
from threatres.incidents.store import details
from threatres.model.entities import EVENT, VICTIM
from threatres.resolution.store.records import RECORD
from threatres.web.context import CurrentUser, Db
from threatres.web.rendering import render

router = APIRouter()
_MOST_RECORDS = 100


@router.get("/id/{id}")
@router.get("/events/{id}")
@router.get("/victims/{id}")
@router.get("/entities/{id}")
@router.get("/records/{id}")
def show(request: Request, db: Db, user: CurrentUser, id: str) -> Response:
    found = details.show(db, id, user, _MOST_RECORDS)
    if request.url.path != wording.path(found):
        # Temporary, since an unmerge can bring a retired id back.
        return RedirectResponse(wording.path(found), 307)
    template = found["type"] if found["type"] in (EVENT, VICTIM, RECORD) else "entity"
    by_seq = {one["seq"]: one for one in found["observations"]}
    section = "/entities" if template == "entity" else "/search"
    return render(request, f"{template}.html", found=found, by_seq=by_seq, section=section)
