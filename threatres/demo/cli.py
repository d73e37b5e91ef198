"""The whole pipeline, offline, on invented catalogues."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.outcomes import print_summary, summary
from threatres.cli.output import AsJson, fail_if, open_workspace, print_values, printable, report
from threatres.progress import say

if TYPE_CHECKING:
    from threatres.alerts.model import Alert

app = typer.Typer()


@app.command()
def demo(
    records: Annotated[int, typer.Option(min=1, max=10_000_000, help="How many records to invent.")] = 5000,
    as_json: AsJson = False,
) -> None:
    """Run the whole pipeline on invented catalogues, in a store of its own."""
    from threatres.alerts.store.alerts import alerts
    from threatres.demo import service
    from threatres.demo.store import most_reported_event
    from threatres.incidents.cli.details import print_details
    from threatres.incidents.fields import Event
    from threatres.incidents.store.details import show
    from threatres.orchestration import pipeline
    from threatres.orchestration.runner import RunOutcome

    workspace = service.fresh_demo_workspace(open_workspace())
    say(f"Inventing {records:,} records")
    files, outcome = service.DemoFiles(records, workspace.settings.folder("catalogues")), RunOutcome()
    try:
        service.watch_suppliers(workspace, files.watched)
        for name, paths in {"history": files.history, "news": files.news}.items():
            if paths:
                say(f"Loading and resolving the {name}")
                outcome.errors += pipeline.import_files(workspace, paths).errors
                outcome |= pipeline.resolve(workspace, alert=True)
        with workspace.connect() as db:
            measured, raised = files.accuracy(db), alerts(db)[::-1]
            example = show(db, event) if (event := most_reported_event(db)) else None
    finally:
        workspace.server.stop()
    home = str(workspace.settings.home)
    if as_json:
        results = {"against_the_known_truth": measured, "example": example, "alerts": raised, "home": home}
        report({**summary(outcome), **results}, as_json)
    else:
        print("\nEvery name below is invented. The figures are those of the last run, which added the news.\n")
        print_summary(outcome)
        print_values({"against the known truth": measured})
        if example:
            print("\nOne incident, opened up:\n")
            print_details(example)
        _print_alerts(raised)
        _print_next_steps(home, example.victim if isinstance(example, Event) else None)
    fail_if(outcome.errors)


def _print_alerts(alerts: list["Alert"]) -> None:
    print("\nAlerts raised for the watchlist:")
    for alert in alerts:
        print("", f"  {printable(alert.title)}", *(f"    {printable(line)}" for line in alert.lines), sep="\n")


def _print_next_steps(home: str, victim: str | None) -> None:
    print("\nWhat to type next:\n")
    program = shlex.quote(sys.argv[0])
    search = [f"search {shlex.quote(victim)}"] if victim else []
    for command in (
        *search,
        "vendors list",
        f"screen {shlex.quote(home)}/suppliers.csv -o screened.csv",
        "serve",
        "ui",
    ):
        print(f"  THREATRES_HOME={shlex.quote(home)} {program} {command}")
    print(f"\nFor real data, leave THREATRES_HOME out: {program} run")
