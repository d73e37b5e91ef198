"""Model judges: a dry run over the review queue, applying it, and calibration."""

from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.outcomes import finish
from threatres.cli.output import AsJson, fail_if, open_workspace, print_table, print_values, report

if TYPE_CHECKING:
    from threatres.orchestration.runner import RunOutcome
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
    from threatres.review.judges.service import proposed_verdicts, required_judges

    workspace = open_workspace()
    panel = required_judges(workspace)
    figures = _materialize(workspace, "judge_answers", limit=limit, types=types or []).assets["judge_answers"]
    with workspace.connect() as db:
        cases = proposed_verdicts(db, panel, types or ()).cases
    if as_json:
        report(figures | {"dry_run": True, "cases": cases}, as_json)
        return
    if cases:
        rows = (vars(case) | {"verdict": case.verdict or "review"} for case in cases)
        print_table(rows, ("verdict", "entity_type", "left_name", "right_name", "answers"), widest=36)
        print()
    print_values(figures)
    print(f"Nothing was decided.{' Next: threatres judges apply' if figures['would_apply'] else ''}")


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
    figures = outcome.assets["judge_calibration"]
    if as_json:
        report(figures, as_json)
    else:
        print_table(figures["scores"], _SCORES)
        print_values(figures | {"scores": None})


def _materialize(workspace: "Workspace", asset: str, **config: object) -> "RunOutcome":
    from threatres.review.judges.assets import run_judges

    outcome = run_judges(workspace, asset, config)
    fail_if(outcome.errors)
    return outcome
