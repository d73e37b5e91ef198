"""The unification rule, with a preview before it runs on existing data."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from threatres.collect.store.fetches import stored_sources
from threatres.model.access import Role
from threatres.model.groups import ACTORS
from threatres.model.markings import Reliability, Tlp
from threatres.model.validation import validated
from threatres.sources.registry import built_in
from threatres.store.clearance import hidden_sources
from threatres.threats.api import RuleEditor, RuleRunner
from threatres.threats.model.entity_types import TYPES
from threatres.threats.model.unification import Criterion, Mode, Rule
from threatres.threats.service import unification
from threatres.threats.store.unification import current_rule
from threatres.web.context import Db, Space
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Settings", "/settings", 90, Role.ADMIN)
router = APIRouter(prefix="/settings")
_LISTS = ("types", "sources")


async def _submitted(request: Request) -> Rule:
    """Each criterion that is in use sends its number as `criterion`, and its fields as `NUMBER.name`."""
    form = await request.form()
    criteria = [
        {
            name: form.getlist(field) if name in _LISTS else form[field]
            for name in Criterion.model_fields
            if form.get(field := f"{number}.{name}")
        }
        for number in form.getlist("criterion")
    ]
    terms = {name: form.get(name) for name in ("owning_group", "reliability")}
    return validated(Rule, terms | {"enabled": "enabled" in form, "criteria": criteria})


Submitted = Annotated[Rule, Depends(_submitted)]


@router.get("")
def form(request: Request, db: Db, user: RuleEditor) -> Response:
    return _page(request, db, current_rule(db))


@router.post("")
def save(request: Request, db: Db, user: RuleEditor, rule: Submitted) -> Response:
    unification.save_rule(db, rule, user.name)
    return redirect(request, "/settings", "Saved. The rule governs what arrives from now on.")


@router.post("/preview")
def preview(request: Request, db: Db, workspace: Space, user: RuleRunner, rule: Submitted) -> Response:
    return _page(request, db, rule, unification.preview_rule(workspace, rule)["types"])


@router.post("/run")
def run(request: Request, db: Db, workspace: Space, user: RuleRunner, rule: Submitted) -> Response:
    unification.save_rule(db, rule, user.name)
    unification.run_on_existing(workspace, user.name)
    return redirect(request, "/settings", "The rule is saved, and has run on existing data.")


def _page(request: Request, db: Db, rule: Rule, previewed: object = None) -> Response:
    sources = {name for name, one in stored_sources(db).items() if one["asset_group"] == ACTORS}
    sources |= {name for name, one in built_in().items() if one.group == ACTORS}
    choices = {
        "types": TYPES,
        "sources": sorted(sources.difference(hidden_sources(db, request.state.user.clearance))),
        "modes": get_args(Mode),
        "markings": list(Tlp),
        "reliabilities": get_args(Reliability),
    }
    return render(request, "settings.html", rule=rule, blank=Criterion(), previewed=previewed, **choices)
