"""The page of an event, a victim, any other entity, or a record."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from threatres.incidents.model.details import RECORD, EventDetails
from threatres.incidents.pages import wording
from threatres.incidents.pages.entity import activity_of
from threatres.incidents.store import details
from threatres.incidents.vendors.store.incidents import vendors_of
from threatres.model.entities import EVENT, VICTIM
from threatres.web.context import Db
from threatres.web.rendering import render

router = APIRouter()
_MOST_RECORDS = 2000


@router.get("/id/{id}")
@router.get("/events/{id}")
@router.get("/victims/{id}")
@router.get("/entities/{id}")
@router.get("/records/{id}")
def show(request: Request, db: Db, id: str) -> Response:
    found = details.show(db, id, _MOST_RECORDS)
    if request.url.path != wording.path(found):
        # The redirect is temporary, since an unmerge can bring a retired id back.
        return RedirectResponse(wording.path(found), 307)
    template = found.type if found.type in (EVENT, VICTIM, RECORD) else "entity"
    by_seq = {observation.seq: observation for observation in found.observations}
    if template == "entity":
        activity = activity_of(db, found)
        return render(request, "entity.html", found=found, by_seq=by_seq, section="/entities", activity=activity)
    vendors = vendors_of(db, found.id) if found.type == EVENT else []
    others = details.other_events(db, found) if isinstance(found, EventDetails) else []
    return render(
        request, f"{template}.html", found=found, by_seq=by_seq, section="/search", vendors=vendors, others=others
    )
