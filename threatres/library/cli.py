"""The research library."""

from pathlib import Path
from typing import Annotated, Any

import typer

from threatres.cli.outcomes import finish
from threatres.cli.output import AsJson, open_workspace, print_table, print_values, report
from threatres.model.access import User
from threatres.model.ids import parse_id
from threatres.progress import say

library = typer.Typer(
    help="Reports, books and catalogues, with their authors and what they mention.", no_args_is_help=True
)
app = typer.Typer()
app.add_typer(library, name="library")


@library.command()
def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of files.")],
    as_json: AsJson = False,
) -> None:
    """Add documents (text, Markdown, HTML, PDF, EPUB), catalogue tables, or Open Library and Wikidata files."""
    from threatres.library.service.file_routing import files_by_source

    files = files_by_source(paths)

    from threatres.library.assets.runs import add_to_library

    finish(add_to_library(open_workspace(), files), as_json)
    say("Next: threatres library list")


@library.command("list")
def list_works(
    text: Annotated[str, typer.Argument(help="Words of a title, an author, an ISBN or a file name.")] = "",
    linked_to: Annotated[
        str | None, typer.Option(metavar="ID", help="Only works that this entity wrote or is mentioned in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the works, each with its title and authors."""
    from threatres.library.store import works as store

    with open_workspace().connect() as db:
        works, _ = store.list_works(db, User("owner"), text, linked_to and parse_id(linked_to))
    report(works, as_json, _print_works)


@library.command()
def show(work: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Show one work: its files, the evidence for each author, and what it mentions."""
    from threatres.library.store.works import work_details

    with open_workspace().connect() as db:
        report(work_details(db, parse_id(work), User("owner")), as_json, _print_work)


def _print_works(works: list[dict[str, Any]]) -> None:
    if works:
        print_table(works, ("title", "authors", "document_type", "mentions", "id", "files"))
    else:
        say("No work found. Add some with `threatres library add PATH`.")


def _print_work(work: dict[str, Any]) -> None:
    tables = {
        "credits": ("name", "reason", "id"),
        "proposed_authors": ("name", "reason", "item"),
        "mentioned": ("type", "title", "confidence", "evidence", "id"),
    }
    print_values(
        {name: str(value) if name == "year" and value else value for name, value in work.items() if name not in tables}
    )
    for name, columns in tables.items():
        if work[name]:
            print(f"\n{name.replace('_', ' ').capitalize()}")
            print_table(work[name], columns)
