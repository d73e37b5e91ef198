from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from threatres.incidents.fields import Event
from threatres.incidents.pages import wording
from threatres.incidents.store import details
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.resolution.store.records import RECORD
from threatres.store.database import Row
from threatres.web.context import CurrentUser, Db

router = APIRouter(tags=["details"], responses={307: {"description": "The id is retired. `Location` has the new one."}})
Descriptions = Annotated[bool, Query(description="Include attackers' own text, which can hold personal data.")]


class Observation(BaseModel):
    seq: int
    record_id: str
    source: str
    kind: str
    licence: str
    credit: str
    fields: dict[str, Any]
    collected_at: datetime
    first_seen: datetime | None
    last_seen: datetime | None
    payload: str = Field(description="The SHA-256 of the bytes that first held it.")
    rule: str | None = Field(None, description="The rule that tied it to the record `matched`.")
    matched: str | None = None
    evidence: str | None = None


class Link(BaseModel):
    type: str = Field(description="`declined` is a merge that was considered and not made.")
    id: str
    entity_type: str
    title: str
    outgoing: bool
    reason: str
    evidence: str
    confidence: float


class Entity(BaseModel):
    id: str
    type: str
    title: str
    tlp: Tlp
    sources: list[str]
    records: int
    changed_at: datetime
    golden: dict[str, Any]
    provenance: dict[str, Any] = Field(description="In the shape of `golden`: the `seq` that stated each value.")
    conflicts: list[dict[str, Any]]
    observations: list[Observation]
    links: list[Link]


class EventDetails(Entity, Event):
    threat_entities: list[dict[str, str]] = Field(description="The actor and ransomware that its group's name means.")


class EntityDetails(Entity):
    """The rest is given for threat entities only."""

    status: str | None = None
    owning_group: str | None = None
    reliability: str | None = None
    half_life: int | None = None
    claims: list[dict[str, Any]] = []


class VictimDetails(Entity):
    events: list[Event]


class RecordDetails(BaseModel):
    id: str
    title: str
    entities: dict[str, str]
    skipped: str | None
    observations: list[Observation] = Field(description="Every version, with the one that counts first.")


@router.get("/events/{id}", response_model=EventDetails)
def get_event(request: Request, db: Db, user: CurrentUser, id: UUID, descriptions: Descriptions = False) -> Any:
    """One incident, with every record underneath it."""
    return _reply(request, details.show(db, str(id), user), EVENT, descriptions)


@router.get("/victims/{id}", response_model=VictimDetails)
def get_victim(request: Request, db: Db, user: CurrentUser, id: UUID, descriptions: Descriptions = False) -> Any:
    """One organisation, with its incidents, names and domains."""
    return _reply(request, details.show(db, str(id), user), VICTIM, descriptions)


@router.get("/entities/{id}", response_model=EntityDetails)
def get_entity(request: Request, db: Db, user: CurrentUser, id: UUID, descriptions: Descriptions = False) -> Any:
    """An entity of any type, with its contributors and where each value came from."""
    return _reply(request, details.show(db, str(id), user), "entity", descriptions)


@router.get("/records/{id}", response_model=RecordDetails)
def get_record(request: Request, db: Db, user: CurrentUser, id: UUID, descriptions: Descriptions = False) -> Any:
    """One record as its source stated it."""
    return _reply(request, details.show(db, str(id), user), RECORD, descriptions)


def _reply(request: Request, found: Row, expected: str, descriptions: bool) -> Row | RedirectResponse:
    if found["type"] != expected and (expected != "entity" or found["type"] == RECORD):
        raise NotFound(f"that is no {expected}; ask for /api/v1{wording.path(found)}")
    if "redirected_from" in found:
        query = f"?{request.url.query}" if request.url.query else ""
        return RedirectResponse(f"{request.url.path.rpartition('/')[0]}/{found['id']}{query}", 307)
    for observation in found["observations"]:
        if observation["kind"] == "claim" and not descriptions:
            observation["fields"].pop("description", None)
    return found
