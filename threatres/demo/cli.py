"""The whole pipeline, offline, on invented catalogues."""

import shlex
import sys
from typing import Annotated, Any

import typer

from threatres.cli.outcomes import print_summary, summary
from threatres.cli.output import AsJson, fail_if, open_workspace, print_values, printable, report
from threatres.incidents.cli.details import print_details
from threatres.progress import say

app = typer.Typer()


@app.command()
def demo(
    records: Annotated[int, typer.Option(min=1, max=10_000_000, help="How many records to invent.")] = 5000,
    as_json: AsJson = False,
) -> None:
    """Run the whole pipeline on invented catalogues, in a store of its own."""
    from threatres.demo import service as demo
    from threatres.orchestration import pipeline
    from threatres.orchestration.runner import Outcome

    workspace = demo.fresh_demo_workspace(open_workspace())
    say(f"Inventing {records:,} records")
    catalogues, folder = demo.invent_until_today(records), workspace.settings.folder("catalogues")
    # The history comes first and the newest records after it, since only news raises single alerts.
    history, news = catalogues.split(0.02)
    outcome = Outcome()
    try:
        demo.watch_some_suppliers(workspace, history, news)
        for name, part in {"history": history, "news": news}.items():
            if part.entries:
                say(f"Loading and resolving the {name}")
                outcome.errors += pipeline.import_files(workspace, demo.write_files(part, folder / name)).errors
                outcome |= pipeline.resolve(workspace, alert=True)
        document = summary(outcome) | demo.findings(workspace, catalogues) | {"home": str(workspace.settings.home)}
    finally:
        workspace.server.stop()
    report(document, as_json, _print_tour)
    fail_if(outcome.errors)


def _print_tour(document: dict[str, Any]) -> None:
    print("\nEvery name below is invented. The figures are those of the last run, which added the news.\n")
    print_summary(document)
    print_values({"against the known truth": document["against_the_known_truth"]})
    example = document["example"]
    if example:
        print("\nOne incident, opened up:\n")
        print_details(example)
    print("\nAlerts raised for the watchlist:")
    for alert in document["alerts"]:
        print("", f"  {printable(alert.title)}", *(f"    {printable(line)}" for line in alert.lines), sep="\n")
    print("\nWhat to type next:\n")
    prefix = f"THREATRES_HOME={shlex.quote(document['home'])} {shlex.quote(sys.argv[0])}"
    search = [f"search {shlex.quote(example['victim'])}"] if example else []
    for command in (*search, f"screen {shlex.quote(document['home'])}/suppliers.csv -o screened.csv", "serve", "ui"):
        print(f"  {prefix} {command}")
    print(f"\nFor real data, leave THREATRES_HOME out: {shlex.quote(sys.argv[0])} run")
