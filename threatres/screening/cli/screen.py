"""Screening a supplier sheet once."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, print_values, report
from threatres.incidents.cli.filters import parse_day
from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.progress import say
from threatres.screening.cli.sheet_options import DomainColumns, NameColumns, SupplierFile, chosen_columns, reading

app = typer.Typer()


@app.command("screen")
def screen_file(
    file: SupplierFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv or .xlsx file. Without it, rows are printed.")
    ] = None,
    name_column: NameColumns = None,
    domain_column: DomainColumns = None,
    as_of: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="DAY", help="Accept sources that were current on this day.")
    ] = None,
    since: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="DAY", help="Only what happened or became known since.")
    ] = None,
    clearance: Annotated[Tlp, typer.Option(case_sensitive=False, help="Leave out what is marked higher.")] = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """Check each row of a supplier sheet: hit, possible, clear or unchecked."""
    from threatres.screening.service.screen import screen
    from threatres.tables.writer import sheet_format, write_sheet

    if output:
        sheet_format(output)
        if output.exists() and file.exists() and output.samefile(file):
            raise Refusal(f"{output} is the sheet being read; name another file for the result")
    with reading(file) as data:
        workspace = open_workspace().for_reader(owner_at(clearance))
        screening = screen(workspace, data, chosen_columns(name_column, domain_column), as_of, since)
    if output:
        write_sheet(output, screening.header, screening.rows, screening.notes, screening.original)
    summary = vars(screening.summary) | ({"output": output} if output else {})
    if as_json:
        report(summary if output else summary | {"results": screening.results}, as_json)
    else:
        if not output:
            print_table(screening.results, ("supplier", "status", "latest_event", "reason"))
            print()
        print_values(summary | {"warning": None})
    if screening.summary.warning:
        say(f"threatres: rows without a match are unchecked: {screening.summary.warning}")
