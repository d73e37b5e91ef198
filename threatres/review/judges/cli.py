"""Model judges: a dry run over the review queue, applying it, and calibration."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from threatres.cli.outcomes import finish
from threatres.cli.output import AsJson, fail_if, open_workspace, print_table, print_values, report

if TYPE_CHECKING:
    from threatres.orchestration.runner import Outcome
    from threatres.workspace import Workspace

app = typer.Typer()
judges = typer.Typer(help="Have language models work through the review queue.", no_args_is_help=True)
app.add_typer(judges, name="judges")

Limit = Annotated[int, typer.Option(min=0, help="The most cases to ask about. With 0, only report.")]
Types = Annotated[list[str] | None, typer.Option("--type", help="Only this entity type. Repeat for several.")]
_SCORES = ("judge", "cases", "right", "wrong", "false_merges", "false_junk", "accuracy_percent", "review_percent")


@judges.command()
def run(limit: Limit = 100, types: Types = None, as_json: AsJson = False) -> None:
    """The dry run: ask the judges, and list what `apply` would do. Nothing is decided."""
    from threatres.review.judges.service import required_judges, verdicts

    workspace = open_workspace()
    panel = required_judges(workspace)
    figures = _materialize(workspace, "judge_answers", limit=limit, types=types or []).assets["judge_answers"]
    with workspace.connect() as db:
        cases = verdicts(db, panel, types=types or ())["cases"]
    report(figures | {"dry_run": True, "cases": cases}, as_json, _print_dry_run)


@judges.command()
def apply(types: Types = None, as_json: AsJson = False) -> None:
    """Record the verdicts that the dry run listed, and resolve. No judge is asked."""
    from threatres.orchestration import pipeline
    from threatres.review.judges.service import required_judges

    workspace = open_workspace()
    required_judges(workspace)
    outcome = _materialize(workspace, "judge_decisions", types=types or [])
    if outcome.assets["judge_decisions"]["decisions_recorded"]:
        outcome |= pipeline.resolve(workspace)
    finish(outcome, as_json)


@judges.command()
def calibrate(limit: Limit = 100, types: Types = None, as_json: AsJson = False) -> None:
    """Score each judge, and all together, against the human decisions on file."""
    from threatres.review.judges.service import required_judges

    workspace = open_workspace()
    required_judges(workspace, least=1)
    outcome = _materialize(workspace, "judge_calibration", limit=limit, types=types or [])
    report(outcome.assets["judge_calibration"], as_json, _print_scores)


def _materialize(workspace: "Workspace", asset: str, **config: Any) -> "Outcome":
    from threatres.review.judges.assets import materialize_one

    outcome = materialize_one(workspace, asset, config)
    fail_if(outcome.errors)
    return outcome


def _print_dry_run(document: dict[str, Any]) -> None:
    if document["cases"]:
        rows = ({**one, "verdict": one["verdict"] or "review"} for one in document["cases"])
        print_table(rows, ("verdict", "entity_type", "left_name", "right_name", "answers"), widest=36)
        print()
    print_values({name: value for name, value in document.items() if name not in ("cases", "dry_run")})
    print(f"Nothing was decided.{' Next: threatres judges apply' if document['would_apply'] else ''}")


def _print_scores(document: dict[str, Any]) -> None:
    print_table(document["scores"], _SCORES)
    print_values({name: value for name, value in document.items() if name != "scores"})
