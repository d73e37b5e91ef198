"""The research library."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.outcomes import finish
from threatres.cli.output import AsJson, named_values, open_workspace, print_table, print_values, report
from threatres.model.ids import parse_id
from threatres.progress import say

if TYPE_CHECKING:
    from threatres.library.model.works import Work, WorkDetails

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

    # Check the paths before Dagster, which is slow to import.
    files = files_by_source(paths)

    from threatres.library.assets.runs import add_to_library

    finish(add_to_library(open_workspace(), files), as_json)
    say("Next: threatres library list")


@library.command("list")
def list_command(
    text: Annotated[
        str, typer.Argument(help="Words of a title, author, ISBN or file name, or any name of what is mentioned.")
    ] = "",
    linked_to: Annotated[
        str | None, typer.Option(metavar="ID", help="Only works that this entity wrote or is mentioned in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the works, each with its title and authors."""
    from threatres.library.store.works import list_works

    with open_workspace().connect() as db:
        works = list_works(db, text, linked_to and parse_id(linked_to)).works
    report(works, as_json, _print_works)


@library.command()
def show(work: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Show one work: its files, the evidence for each author, and what it mentions."""
    from threatres.library.store.works import work_details

    with open_workspace().connect() as db:
        report(work_details(db, parse_id(work)), as_json, _print_work)


def _print_works(works: list["Work"]) -> None:
    if works:
        print_table(works, ("title", "authors", "document_type", "mentions", "id", "files"))
    else:
        say("No work found. The text of a work is not searched. Add more with `threatres library add PATH`.")


def _print_work(work: "WorkDetails") -> None:
    tables = ("credits", "proposed_authors", "mentioned")
    values = {name: value for name, value in named_values(work).items() if name not in tables}
    # As a number, a year would be printed with a thousands separator.
    print_values(values | {"year": work.year and str(work.year)})
    _print_section("Credits", work.credits, ("name", "reason", "id"))
    _print_section("Proposed authors", work.proposed_authors, ("name", "reason", "item"))
    _print_section("Mentioned", work.mentioned, ("type", "title", "confidence", "evidence", "id"))


def _print_section(title: str, rows: Sequence[object], columns: Sequence[str]) -> None:
    if rows:
        print(f"\n{title}")
        print_table(rows, columns)
