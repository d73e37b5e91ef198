"""The whole pipeline, offline, on invented catalogues."""

from typing import Annotated

import typer

from threatres.cli.outcomes import summary
from threatres.cli.output import AsJson, fail_if, open_workspace, report
from threatres.progress import say

app = typer.Typer()


@app.command()
def demo(
    records: Annotated[int, typer.Option(min=1, max=10_000_000, help="How many records to invent.")] = 5000,
    as_json: AsJson = False,
) -> None:
    """Run the whole pipeline on invented catalogues, in a store of its own."""
    from threatres.alerts.store.alerts import alerts
    from threatres.demo import service
    from threatres.demo.cli.closing_screen import closing_screen
    from threatres.demo.store import most_reported_event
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
            home, measured = workspace.settings.home, files.accuracy(db)
            if as_json:
                example = show(db, event) if (event := most_reported_event(db)) else None
                results = {"against_the_known_truth": measured, "example": example, "alerts": alerts(db)[::-1]}
                report({**summary(outcome), **results, "home": str(home)}, as_json)
            else:
                print(f"\n{closing_screen(db, outcome, measured, home)}")
    finally:
        workspace.server.stop()
    fail_if(outcome.errors)
