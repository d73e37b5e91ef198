"""The `search` and `show` commands."""

from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, report
from threatres.incidents.cli.details import print_details, print_events
from threatres.incidents.cli.filters import filtered
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.model.results import SearchResults

app = typer.Typer()
_COLUMNS = ("id", "date", "victim", "actor", "confidence", "sources")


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
        found = search_events(db, wanted, limit)
    # The JSON calls the text matches `mentions`, as the API does.
    document = {"mentions" if name == "text_matches" else name: value for name, value in vars(found).items()}
    report(document, as_json, lambda _: _print_results(found))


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


def _print_results(found: SearchResults) -> None:
    if found.approximate:
        print("No name holds that text. These are similar:")
    if found.results:
        print_events(found.results, _COLUMNS)
    else:
        print("No incident matches.")
    if found.total > len(found.results):
        print(f"The first {len(found.results):,} of {found.total:,}. Raise --limit, or add a filter.")
    if found.text_matches:
        print("\nOthers that only mention it:")
        print_events(found.text_matches, _COLUMNS)
