"""Threat entities, and the unification rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from threatres.incidents.model.filters import LONGEST_TEXT
from threatres.model.access import Forbidden, User
from threatres.model.groups import ACTORS
from threatres.resolution.model import TypePreview
from threatres.store.clearance import hidden_sources, sees_whole_group
from threatres.store.cursors import cursor_after, offset_of
from threatres.threats.model.threats import Threat
from threatres.threats.model.unification import ChangedValue, UnificationRule
from threatres.threats.service import unification
from threatres.threats.service.unification import RulePreview
from threatres.threats.store.threats import DEFAULT_LIMIT, find_threats
from threatres.threats.store.unification import current_rule
from threatres.web.context import Admin, CurrentWorkspace, Db
from threatres.web.paging import Cursor, Limit

router = APIRouter(tags=["threat entities"])


def _rule_editor(db: Db, user: Admin) -> User:
    if current_rule(db).named_sources().intersection(hidden_sources(db)):
        raise Forbidden("the rule names a source above your clearance")
    return user


def _rule_runner(db: Db, user: Admin) -> User:
    if not sees_whole_group(db, ACTORS):
        raise Forbidden("a preview or a run covers every threat entity, and your clearance and groups do not")
    return user


RuleEditor = Annotated[User, Depends(_rule_editor)]
RuleRunner = Annotated[User, Depends(_rule_runner)]


@dataclass(frozen=True)
class ThreatPage:
    next_cursor: str | None
    results: list[Threat]


class Preview(BaseModel):
    types: dict[str, TypePreview] = Field(description="By entity type: what would merge and split, and a sample.")
    changed_values: list[ChangedValue] = Field(description="Each title, marking and owning group that would change.")


@dataclass(frozen=True)
class RuleRunResult:
    figures: Mapping[str, object]


@router.get("/entities", name="list_entities")
def list_threats(
    db: Db,
    q: Annotated[str, Query(max_length=LONGEST_TEXT, description="A name or an alias.")] = "",
    type: str = "",
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> ThreatPage:
    """Threat actors, malware, tools and other threat entities."""
    start = offset_of(cursor)
    found = find_threats(db, q, type or None, limit + 1, start)
    return ThreatPage(next_cursor=cursor_after(start, limit, found), results=found[:limit])


@router.get("/rule")
def get_rule(db: Db, user: RuleEditor) -> UnificationRule:
    """The unification rule."""
    return current_rule(db)


@router.put("/rule")
def save_rule(db: Db, user: RuleEditor, rule: UnificationRule) -> UnificationRule:
    """Save the rule. It governs what arrives from now on."""
    unification.save_rule(db, rule, user.name)
    return rule


@router.post("/rule/preview", response_model=Preview)
def preview_rule(workspace: CurrentWorkspace, user: RuleRunner, rule: UnificationRule | None = None) -> RulePreview:
    """What this rule, or else the saved one, would change in existing data. Nothing is kept."""
    return unification.preview_rule(workspace, rule)


@router.post("/rule/run")
def run_rule(workspace: CurrentWorkspace, user: RuleRunner) -> RuleRunResult:
    """Run the saved rule on existing data."""
    return RuleRunResult(figures=unification.run_on_existing(workspace, user.name).figures)
