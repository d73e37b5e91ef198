"""Redacting a record through the API."""

from dataclasses import dataclass, field
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from threatres.model.decisions import Decider
from threatres.operations.model import RedactionChanges
from threatres.operations.service.redaction import redact
from threatres.review.api import Resolves, Wait
from threatres.threats.service.unification import declare_stored_sources
from threatres.web.context import Admin, CurrentWorkspace
from threatres.workspace import Workspace

router = APIRouter(tags=["records"])


class RedactionRequest(BaseModel):
    fields: list[str] = Field(min_length=1, max_length=100)
    reason: str = Field(min_length=1, max_length=1000, description="Kept, so leave the personal data out of it.")
    discard_payloads: bool = Field(False, description="Delete the archived files that cannot be edited in place.")


@dataclass(frozen=True)
class RedactionReply(RedactionChanges):
    applied: bool = field(metadata={"description": "Whether the record's entities have been described again."})


@router.post("/records/{id}/redact", status_code=201)
def redact_record(
    served: CurrentWorkspace, user: Admin, resolves: Resolves, id: UUID, given: RedactionRequest, wait: Wait = 0
) -> RedactionReply:
    """Take personal data out of one record and its archived files, for good."""
    # Declaring sources changes a workspace, so do it on a copy of the one that all requests share.
    declare_stored_sources(workspace := Workspace(served.settings))
    summary = redact(workspace, str(id), given.fields, Decider(user.name, given.reason), given.discard_payloads, user)
    return RedactionReply(**vars(summary.changes), applied=resolves.request(summary.group, wait).applied)
