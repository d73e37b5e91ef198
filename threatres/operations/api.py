from typing import Any
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from threatres.model.decisions import Judge
from threatres.operations.service.redaction import redact
from threatres.review.api import Resolves, Wait
from threatres.threats.service.unification import declare_stored_sources
from threatres.web.context import Admin, CurrentWorkspace
from threatres.workspace import Workspace

router = APIRouter(tags=["records"])


class Redaction(BaseModel):
    fields: list[str] = Field(min_length=1, max_length=100)
    reason: str = Field(min_length=1, max_length=1000, description="Kept, so leave the personal data out of it.")
    discard_payloads: bool = Field(False, description="Delete the bytes of payloads that cannot be edited in place.")


class Redacted(BaseModel):
    fields: list[str] = Field(description="Those asked for, and those that quote a redacted name.")
    versions_redacted: int
    payloads_edited: int
    payloads_discarded: int
    still_quoted_by: list[str] = Field(description="Up to 100 other records that have the same text.")
    applied: bool = Field(description="Whether the record's entities have been described again.")


@router.post("/records/{id}/redact", response_model=Redacted, status_code=201)
def redact_record(
    served: CurrentWorkspace, user: Admin, resolves: Resolves, id: UUID, given: Redaction, wait: Wait = 0
) -> Any:
    """Take personal data out of one record and its payloads, for good."""
    declare_stored_sources(workspace := Workspace(served.settings))
    done = redact(workspace, str(id), given.fields, Judge(user.name, given.reason), given.discard_payloads, user)
    return done | vars(resolves.request(done["group"], wait))
