"""The lookup of an address, network, ASN or domain."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response

from threatres.incidents.store.details import events_of_victims
from threatres.infrastructure.service.lookup import key_of, look_up
from threatres.infrastructure.service.rdap import ask_registry
from threatres.infrastructure.sources.rdap import SOURCE as RDAP
from threatres.model.errors import Refusal
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import FormPage, Nav, redirect, show_mistakes_on
from threatres.workspace import Workspace

router = APIRouter()
NAV = Nav("Lookup", "/lookup", 60)


def _form(request: Request) -> FormPage:
    return show_mistakes_on(request, "lookup.html")


def _may_ask_registries(workspace: Workspace) -> bool:
    """A question tells the registry what is being looked at, so the button needs the source to be switched on."""
    return any(source.name == RDAP.name for source in workspace.registry.enabled)


@router.get("/lookup")
def lookup(form: Annotated[FormPage, Depends(_form)], db: Db, workspace: CurrentWorkspace, value: str = "") -> Response:
    if not value.strip():
        return form()
    found = look_up(db, value)
    incidents = events_of_victims(db, [victim.id for victim in found.victims])
    return form(found=found, incidents=incidents, may_ask=_may_ask_registries(workspace))


@router.post("/lookup", dependencies=[Depends(_form)])
def ask(request: Request, workspace: CurrentWorkspace, user: Analyst, value: Annotated[str, Form()]) -> Response:
    if not _may_ask_registries(workspace):
        raise Refusal(f"asking registries is off; an administrator can enable [sources.{RDAP.name}] in threatres.toml")
    key = key_of(value)
    errors = ask_registry(workspace, key)
    notice = f"The registry gave no answer: {'; '.join(errors)}" if errors else "The registry's answer is included."
    return redirect(request, f"/lookup?{urlencode({'value': key.text})}", notice)
