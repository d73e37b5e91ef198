from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from threatres.incidents.model.filters import LONGEST_TEXT
from threatres.model.access import Forbidden, User
from threatres.model.groups import ACTORS
from threatres.model.markings import Tlp
from threatres.store.clearance import hidden_sources, sees_whole_group
from threatres.store.cursors import offset_of, page_at
from threatres.threats.model.unification import Rule
from threatres.threats.service import unification
from threatres.threats.store import threats
from threatres.threats.store.unification import current_rule
from threatres.web.context import Admin, CurrentUser, CurrentWorkspace, Db
from threatres.web.paging import Cursor, Limit

router = APIRouter(tags=["threat entities"])


def _rule_editor(db: Db, user: Admin) -> User:
    named = {name for one in current_rule(db).criteria for name in (*one.sources, one.preferred_source)}
    if named.intersection(hidden_sources(db, user.clearance)):
        raise Forbidden("the rule names a source above your clearance")
    return user


def _rule_runner(db: Db, user: Admin) -> User:
    if not sees_whole_group(db, user, ACTORS):
        raise Forbidden("a preview or a run covers every threat entity, and your clearance and groups do not")
    return user


RuleEditor = Annotated[User, Depends(_rule_editor)]
RuleRunner = Annotated[User, Depends(_rule_runner)]


class Listed(BaseModel):
    id: str
    type: str
    title: str
    aliases: list[str]
    status: str = Field(description="standalone or unified.")
    tlp: Tlp
    sources: list[str]
    relevance: float


class Listing(BaseModel):
    next_cursor: str | None
    results: list[Listed]


class Preview(BaseModel):
    types: dict[str, dict[str, Any]] = Field(description="By entity type: what would merge and split, and a sample.")


class Ran(BaseModel):
    figures: dict[str, Any]


@router.get("/entities", response_model=Listing)
def list_entities(
    db: Db,
    user: CurrentUser,
    q: Annotated[str, Query(max_length=LONGEST_TEXT, description="A name or an alias.")] = "",
    type: str = "",
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Any:
    """Threat actors, malware, tools and other threat entities."""
    start = offset_of(cursor)
    return page_at(start, limit, threats.find(db, user, q, type or None, limit + 1, start))


@router.get("/rule")
def get_rule(db: Db, user: RuleEditor) -> Rule:
    """The unification rule."""
    return current_rule(db)


@router.put("/rule")
def save_rule(db: Db, user: RuleEditor, rule: Rule) -> Rule:
    """Save the rule. It governs what arrives from now on."""
    unification.save_rule(db, rule, user.name)
    return rule


@router.post("/rule/preview", response_model=Preview)
def preview_rule(workspace: CurrentWorkspace, user: RuleRunner, rule: Rule | None = None) -> Any:
    """What this rule, or else the saved one, would change in existing data. Nothing is kept."""
    return unification.preview_rule(workspace, rule)


@router.post("/rule/run")
def run_rule(workspace: CurrentWorkspace, user: RuleRunner) -> Ran:
    """Run the saved rule on existing data."""
    return Ran(figures=unification.run_on_existing(workspace, user.name).figures)
