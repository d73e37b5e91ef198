"""Shared by the commands that store a decision."""

from collections.abc import Callable
from getpass import getuser
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import fail_if, open_workspace, print_table, report
from threatres.model.decisions import Decider

if TYPE_CHECKING:
    from threatres.review.service.decide import Action
    from threatres.store.database import Database

Reason = Annotated[str, typer.Option("--reason", help="Why. It is kept with the decision.")]
Author = Annotated[str | None, typer.Option("--author", help="By default, your login name.")]


def decider(author: str | None, reason: str = "") -> Decider:
    try:
        return Decider(author or getuser(), reason)
    except (KeyError, OSError):
        # A container's user can have no name.
        return Decider("owner", reason)


def decide_and_report(act: Callable[["Database"], "Action"], as_json: bool) -> None:
    """Store a decision, resolve again, and report the resulting entities."""
    from threatres.resolution.store.decisions import entities_decided
    from threatres.review.service.applying import apply

    workspace = open_workspace()
    with workspace.connect() as db:
        action = act(db)
        held = apply(workspace, action.scope)
        entities = entities_decided(db, action.id)
    if as_json:
        report({"decision": action.id, "published": not held, "entities": entities}, as_json)
    else:
        if entities:
            print_table(entities, ("id", "type", "records", "title"))
        print(f"Decision {action.id}")
    fail_if_held(held)


def fail_if_held(held: str | None) -> None:
    fail_if([f"it is stored, and shows once the result that is waiting is accepted: {held}"] if held else [])
