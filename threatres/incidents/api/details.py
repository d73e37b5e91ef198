"""Routes that return one entity or record in full."""

from dataclasses import fields
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse

from threatres.incidents.model.details import (
    Details,
    EntityDetails,
    EventDetails,
    RecordDetails,
    ThreatEntityDetails,
    VictimDetails,
)
from threatres.incidents.pages import wording
from threatres.incidents.store import details
from threatres.model.errors import NotFound
from threatres.model.records import without_sensitive
from threatres.store.database import Database
from threatres.web.context import Db

router = APIRouter(tags=["details"], responses={307: {"description": "The id is retired. `Location` has the new one."}})
Descriptions = Annotated[bool, Query(description="Include attackers' own text, which can hold personal data.")]
Reply = Details | RedirectResponse
_NOUNS = {EventDetails: "event", VictimDetails: "victim", EntityDetails: "entity", RecordDetails: "record"}


@router.get("/events/{id}", response_model=EventDetails)
def get_event(request: Request, db: Db, id: UUID, descriptions: Descriptions = False) -> Reply:
    """One incident, with every record underneath it."""
    return _reply(request, db, id, EventDetails, descriptions)


@router.get("/victims/{id}", response_model=VictimDetails)
def get_victim(request: Request, db: Db, id: UUID, descriptions: Descriptions = False) -> Reply:
    """One organisation, with its incidents, names and domains."""
    return _reply(request, db, id, VictimDetails, descriptions)


@router.get("/entities/{id}", response_model=ThreatEntityDetails)
def get_entity(request: Request, db: Db, id: UUID, descriptions: Descriptions = False) -> Reply:
    """An entity of any type, with its contributors and where each value came from."""
    found = _reply(request, db, id, EntityDetails, descriptions)
    if isinstance(found, ThreatEntityDetails | RedirectResponse):
        return found
    return ThreatEntityDetails(**{field.name: getattr(found, field.name) for field in fields(EntityDetails)})


@router.get("/records/{id}", response_model=RecordDetails)
def get_record(request: Request, db: Db, id: UUID, descriptions: Descriptions = False) -> Reply:
    """One record as its source stated it."""
    return _reply(request, db, id, RecordDetails, descriptions)


def _reply(request: Request, db: Database, id: UUID, expected: type[Details], descriptions: bool) -> Reply:
    found = details.show(db, str(id))
    if not isinstance(found, expected):
        raise NotFound(f"that is no {_NOUNS[expected]}; ask for /api/v1{wording.path(found)}")
    if found.id != str(id):
        query = f"?{request.url.query}" if request.url.query else ""
        return RedirectResponse(f"{request.url.path.rpartition('/')[0]}/{found.id}{query}", 307)
    if not descriptions:
        for observation in found.observations:
            observation.fields = without_sensitive(observation.fields, observation.kind)
    return found
