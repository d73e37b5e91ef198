"""The supplier report."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from threatres.alerts.cli.watchlist import Clearance
from threatres.cli.output import AsJson, open_workspace, report
from threatres.incidents.cli.filters import parse_day
from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp

app = typer.Typer()


@app.command("report")
def write_report(
    name: Annotated[str, typer.Argument(metavar="WATCHLIST")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .html file; or .xlsx or .csv, with a row for each incident.")
    ],
    since: Annotated[
        date | None,
        typer.Option(parser=parse_day, metavar="DAY", help="What counts as new. Default: the first of last month."),
    ] = None,
    clearance: Clearance = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """Write a report on a watchlist's suppliers, with a first page for a board."""
    from threatres.alerts.service.report import supplier_report
    from threatres.alerts.wording.report import sheet_header, sheet_notes, sheet_rows
    from threatres.tables.streams import write_file
    from threatres.tables.writer import write_sheet

    suffix = output.suffix.lower()
    if suffix not in (".html", ".htm", ".xlsx", ".csv"):
        advice = "; for a PDF, print the .html file from a browser" if suffix == ".pdf" else ""
        raise Refusal(f"cannot write {output}: name a .html, .xlsx or .csv file{advice}")
    made = supplier_report(open_workspace().for_reader(owner_at(clearance)), name, since)
    if suffix in (".html", ".htm"):
        from threatres.alerts.pages.report_file import report_html

        write_file(output, [report_html(made).encode()])
    else:
        write_sheet(output, sheet_header(made), sheet_rows(made), sheet_notes(made))
    counts = made.standing.counts
    figures = {"suppliers": sum(counts.values()), **counts, "since": made.since, "new": len(made.summary.new)}
    report({"watchlist": made.name, **figures, "tlp": made.marking, "output": output}, as_json)
