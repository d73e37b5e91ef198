"""The `dedupe` command."""

from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.output import AsJson, report
from threatres.model.rules import Rules

app = typer.Typer()


@app.command()
def dedupe(
    file: Annotated[Path, typer.Argument(help="CSV, Excel or JSON, plain or gzipped.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .csv or .xlsx file to write.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=HEADER", help="Say which column is a field.")
    ] = None,
    dayfirst: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For dates such as 03/04/2024.")
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Add each row's rule, evidence and confidence.")] = False,
    disable: Annotated[list[str] | None, typer.Option(metavar="RULE", help="Switch a rule off.")] = None,
    domain_window: Annotated[int, typer.Option(min=0, metavar="DAYS")] = Rules.domain_window_days,
    name_window: Annotated[int, typer.Option(min=0, metavar="DAYS")] = Rules.name_window_days,
    as_json: AsJson = False,
) -> None:
    """Add victim_id and event_id to any table. Needs no database."""
    from threatres.incidents.dedupe import DedupeOptions, dedupe_file

    if not all("=" in pair for pair in column or ()):
        raise typer.BadParameter("write it as FIELD=HEADER, for instance name=Firm", param_hint="--column")
    columns = dict(pair.split("=", 1) for pair in column or ())
    rules = Rules(domain_window, name_window, tuple(disable or ()))
    report(dedupe_file(file, output, DedupeOptions(rules, columns, dayfirst, details)), as_json)
