"""The unification rule, with a preview before it runs on existing data."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from threatres.model.access import Role
from threatres.model.markings import Reliability, Tlp
from threatres.model.validation import validated
from threatres.store.clearance import hidden_sources
from threatres.threats.api import RuleEditor, RuleRunner
from threatres.threats.model.entity_types import TYPES
from threatres.threats.model.unification import Criterion, Mode, UnificationRule
from threatres.threats.service import unification
from threatres.threats.store.unification import current_rule
from threatres.web.context import CurrentWorkspace, Db
from threatres.web.rendering import Nav, redirect, render

NAV = Nav("Settings", "/settings", 90, Role.ADMIN)
router = APIRouter(prefix="/settings")
_LIST_FIELDS = ("types", "sources")


async def _submitted_rule(request: Request) -> UnificationRule:
    """Each criterion that is in use sends its number as `criterion`, and its fields as `NUMBER.name`."""
    form = await request.form()
    criteria = [
        {
            name: form.getlist(field) if name in _LIST_FIELDS else form[field]
            for name in Criterion.model_fields
            if form.get(field := f"{number}.{name}")
        }
        for number in form.getlist("criterion")
    ]
    terms = {name: form.get(name) for name in ("owning_group", "reliability")}
    return validated(UnificationRule, terms | {"enabled": "enabled" in form, "criteria": criteria})


SubmittedRule = Annotated[UnificationRule, Depends(_submitted_rule)]


@router.get("")
def form(request: Request, db: Db, user: RuleEditor) -> Response:
    return _page(request, db, current_rule(db))


@router.post("")
def save(request: Request, db: Db, user: RuleEditor, rule: SubmittedRule) -> Response:
    unification.save_rule(db, rule, user.name)
    return redirect(request, "/settings", "Saved. The rule governs what arrives from now on.")


@router.post("/preview")
def preview(request: Request, db: Db, workspace: CurrentWorkspace, user: RuleRunner, rule: SubmittedRule) -> Response:
    return _page(request, db, rule, unification.preview_rule(workspace, rule).types)


@router.post("/run")
def run(request: Request, db: Db, workspace: CurrentWorkspace, user: RuleRunner, rule: SubmittedRule) -> Response:
    unification.save_rule(db, rule, user.name)
    unification.run_on_existing(workspace, user.name)
    return redirect(request, "/settings", "The rule is saved, and has run on existing data.")


def _page(request: Request, db: Db, rule: UnificationRule, previewed: object = None) -> Response:
    choices = {
        "types": TYPES,
        "sources": sorted(unification.threat_sources(db) - hidden_sources(db)),
        "modes": get_args(Mode),
        "markings": list(Tlp),
        "reliabilities": get_args(Reliability),
    }
    return render(request, "settings.html", rule=rule, blank=Criterion(), previewed=previewed, **choices)
