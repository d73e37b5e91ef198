"""Explaining a merge or a split."""

from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, printable, report

if TYPE_CHECKING:
    from threatres.review.model import Explanation

app = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="A record, an event or a victim.")]


@app.command()
def explain(left: Id, right: Id, as_json: AsJson = False) -> None:
    """Say why two records were or were not merged."""
    from threatres.review.service.explain import explain

    workspace = open_workspace()
    with workspace.connect() as db:
        report(explain(workspace, db, left, right), as_json, _print)


def _print(explanation: "Explanation") -> None:
    for record in explanation.records:
        print(f"{record.id}  {printable(record.source)}  {printable(record.name)}")
    for verdict in explanation.verdicts:
        print(f"\n{'Same' if verdict.merged else 'Not the same'} {verdict.type}: {printable(verdict.reason)}")
        for step in verdict.steps:
            print(f"  {step.left} - {step.right}  {step.rule}: {printable(step.evidence)}")
