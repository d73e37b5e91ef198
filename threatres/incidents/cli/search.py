"""The `search` and `show` commands."""

from dataclasses import asdict
from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, report
from threatres.incidents.cli.filters import filtered
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.model.results import SearchResults
from threatres.model.access import User

app = typer.Typer()
_COLUMNS = ("id", "date", "victim", "type", "actor", "affected", "confidence", "sources")


@app.command()
@filtered
def search(
    wanted: EventFilter,
    reader: User,
    text: Annotated[str, typer.Argument(help="A name, alias, domain, actor or vendor.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="The most incidents to list.")] = 25,
    as_json: AsJson = False,
) -> None:
    """Find incidents by name, domain, actor or vendor, and by filters."""
    from threatres.incidents.store.search import search_events

    with open_workspace().connect(reader) as db:
        found = search_events(db, wanted, limit)
    # The JSON calls the text matches `mentions`, as the API does.
    document = {"mentions" if name == "text_matches" else name: value for name, value in vars(found).items()}
    report(document, as_json, lambda _: _print_results(found))


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="Of an entity or a record. Its first 8 characters will do.")],
    as_json: AsJson = False,
) -> None:
    """Open up an id, down to its records and their payloads."""
    from threatres.incidents.cli.details import print_details
    from threatres.incidents.model.details import RECORD
    from threatres.incidents.store import details
    from threatres.resolution.store.records import whole_id

    workspace = open_workspace()
    with workspace.connect() as db:
        found = details.show(db, asked := whole_id(db, id))
    redirected_from = asked if asked != found.id else None
    document = asdict(found)
    if redirected_from:
        document["redirected_from"] = redirected_from
    for observation in document["observations"]:
        observation["payload_path"] = str(workspace.archive.path(observation["payload"]))
        if found.type == RECORD:
            # These say how a record was placed in one entity.
            del observation["rule"], observation["matched"], observation["evidence"]
    report(document, as_json, lambda _: print_details(found, workspace.archive.path, redirected_from))


def _print_results(found: SearchResults) -> None:
    from threatres.incidents.cli.details import print_events

    if found.approximate:
        print("No name has those words. These mention it, or have a similar name:")
    if found.results:
        filled = (name for name in ("vendors", "family_tie") if any(getattr(event, name) for event in found.results))
        print_events(found.results, (*_COLUMNS[:-1], *filled, _COLUMNS[-1]))
    else:
        print("No incident matches.")
    if found.total > len(found.results):
        print(f"The first {len(found.results):,} of {found.total:,}. Raise --limit, or add a filter.")
    for sentence in found.unjudged:
        print(sentence)
    if found.text_matches:
        print("\nOthers that only mention it:")
        print_events(found.text_matches, _COLUMNS)
