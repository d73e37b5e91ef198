"""Finding an incident, and opening it up."""

from typing import Annotated, Any

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, report
from threatres.incidents.cli.details import print_details, with_stated_date
from threatres.incidents.cli.filters import filtered
from threatres.incidents.model.filters import EventFilter

app = typer.Typer()


@app.command()
@filtered
def search(
    wanted: EventFilter,
    text: Annotated[str, typer.Argument(help="A name, alias, domain or actor.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="The most incidents to list.")] = 25,
    as_json: AsJson = False,
) -> None:
    """Find incidents by name, domain or actor, and by filters."""
    from threatres.incidents.store.search import search_events

    with open_workspace().connect() as db:
        report(search_events(db, wanted, limit), as_json, _print_results)


@app.command()
def show(id: Annotated[str, typer.Argument(help="Of an entity or a record.")], as_json: AsJson = False) -> None:
    """Open up an id, down to its records and their payloads."""
    from threatres.incidents.store import details

    workspace = open_workspace()
    with workspace.connect() as db:
        found = details.show(db, id)
    for observation in found["observations"]:
        observation["payload_path"] = str(workspace.archive.path(observation["payload"]))
    report(found, as_json, print_details)


def _print_results(document: dict[str, Any]) -> None:
    results, total = document["results"], document["total"]
    if document["approximate"]:
        print("No name holds that text. These are similar:")
    if results:
        _print_events(results)
    else:
        print("No incident matches.")
    if total > len(results):
        print(f"The first {len(results):,} of {total:,}. Raise --limit, or add a filter.")
    if document["mentions"]:
        print("\nOthers that only mention it:")
        _print_events(document["mentions"])


def _print_events(events: list[dict[str, Any]]) -> None:
    print_table(map(with_stated_date, events), ("id", "date", "victim", "actor", "confidence", "sources"))
