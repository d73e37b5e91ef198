"""The unification rule, with a preview before it runs on existing data."""

import re
from dataclasses import dataclass
from hashlib import sha256
from http import HTTPStatus
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from threatres.model.access import Role
from threatres.model.errors import Refusal
from threatres.model.markings import Reliability, Tlp
from threatres.model.validation import validated
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database
from threatres.threats.api import RuleEditor, RuleRunner
from threatres.threats.model.entity_types import TYPES
from threatres.threats.model.unification import Criterion, Mode, UnificationRule
from threatres.threats.service import unification
from threatres.threats.store.unification import current_rule
from threatres.web.context import CurrentWorkspace, Db
from threatres.web.rendering import FormPage, Nav, redirect, show_mistakes_on

NAV = Nav("Settings", "/settings", 90, Role.ADMIN)
router = APIRouter(prefix="/settings")
_LIST_FIELDS = ("types", "sources")
_LABELS = {
    "owning_group": "Owning group",
    "preferred_source": "Preferred source",
    "tlp_mode": "Marking",
    "custom_tlp": "Custom marking",
    "half_life_mode": "Half-life",
    "custom_half_life": "Custom half-life",
}


@dataclass(frozen=True)
class RuleForm:
    """What the form holds. It may be no valid rule."""

    values: dict[str, Any]
    # The digests of the rule that was saved when the form was drawn, and of the rule that its preview showed.
    based_on: str = ""
    previewed: str = ""


async def _submitted_form(request: Request) -> RuleForm:
    """Each criterion sends its number as `criterion`, and its fields as `NUMBER.name`."""
    form = await request.form()
    criteria = [
        {
            name: form.getlist(field) if name in _LIST_FIELDS else form[field]
            for name in Criterion.model_fields
            if form.get(field := f"{number}.{name}")
        }
        for number in form.getlist("criterion")
        if f"{number}.remove" not in form
    ]
    terms = {name: form.get(name) for name in ("owning_group", "reliability")}
    values = terms | {"enabled": "enabled" in form, "criteria": criteria}
    return RuleForm(values, str(form.get("based_on", "")), str(form.get("previewed", "")))


Submitted = Annotated[RuleForm, Depends(_submitted_form)]


@router.get("")
def show(request: Request, db: Db, user: RuleEditor) -> Response:
    rule = current_rule(db)
    return _page(request, db, RuleForm(rule.model_dump(), _digest(rule)))()


@router.post("/add")
def add_criterion(request: Request, db: Db, user: RuleEditor, form: Submitted) -> Response:
    form.values["criteria"].append({})
    return _page(request, db, form)(is_unsaved=True)


@router.post("")
def save(request: Request, db: Db, user: RuleEditor, form: Submitted) -> Response:
    page, rule = _page(request, db, form), _rule(db, form)
    if conflict := _conflict(db, page, form, rule):
        return conflict
    if rule == current_rule(db):
        return redirect(request, "/settings", "This rule is the saved one, so nothing changed.")
    unification.save_rule(db, rule, user.name)
    return redirect(request, "/settings", "Saved. The rule governs what arrives from now on.")


@router.post("/preview")
def preview(request: Request, db: Db, workspace: CurrentWorkspace, user: RuleRunner, form: Submitted) -> Response:
    page, rule = _page(request, db, form), _rule(db, form)
    return page(preview=unification.preview_rule(workspace, rule), previewed=_digest(rule))


@router.post("/run")
def run(request: Request, db: Db, workspace: CurrentWorkspace, user: RuleRunner, form: Submitted) -> Response:
    page, rule = _page(request, db, form), _rule(db, form)
    if form.previewed != _digest(rule):
        return page(preview=unification.preview_rule(workspace, rule), previewed=_digest(rule), was_edited=True)
    if conflict := _conflict(db, page, form, rule):
        return conflict
    unification.save_rule(db, rule, user.name)
    unification.run_on_existing(workspace, user.name)
    return redirect(request, "/settings", "The rule is saved, and has run on existing data.")


def _page(request: Request, db: Database, form: RuleForm) -> FormPage:
    return show_mistakes_on(
        request,
        "settings.html",
        rule=form.values,
        based_on=form.based_on,
        labels=_LABELS,
        groups=unification.known_groups(db),
        types=TYPES,
        sources=sorted(unification.threat_sources(db) - hidden_sources(db)),
        modes=get_args(Mode),
        markings=list(Tlp),
        reliabilities=get_args(Reliability),
    )


def _rule(db: Database, form: RuleForm) -> UnificationRule:
    """A mistake is reported in the words of the form."""
    try:
        rule = validated(UnificationRule, form.values)
    except Refusal as refusal:
        message = re.sub(r"criteria\.(\d+)[.:] ?", lambda found: f"criterion {int(found[1]) + 1}: ", str(refusal))
        raise Refusal(re.sub("|".join(_LABELS), lambda found: f"“{_LABELS[found[0]]}”", message)) from None
    unification.refuse_unknown_group(db, rule)
    return rule


def _conflict(db: Database, page: FormPage, form: RuleForm, rule: UnificationRule) -> Response | None:
    """The form again, if saving it would undo a change that was made after it was drawn."""
    saved = _digest(current_rule(db))
    if not form.based_on or saved in (form.based_on, _digest(rule)):
        return None
    mistake = "the rule was changed after you opened this page; save again to replace it with yours"
    return page(HTTPStatus.CONFLICT, mistake=mistake, based_on=saved)


def _digest(rule: UnificationRule) -> str:
    return sha256(rule.model_dump_json().encode()).hexdigest()
