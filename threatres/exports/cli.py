"""Exporting incidents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, printable, report
from threatres.exports.model import ExportFormat, ExportOptions
from threatres.incidents.cli.filters import EditionName, filtered
from threatres.incidents.model.filters import EventFilter
from threatres.model.access import User
from threatres.model.errors import Refusal
from threatres.model.wording import plural

if TYPE_CHECKING:
    from threatres.exports.service import ExportSummary

app = typer.Typer()


@app.command()
@filtered
def export(
    wanted: EventFilter,
    reader: User,
    out: Annotated[Path, typer.Option("--out", "--output", "-o", help="A file; for misp, a folder or a .tar.gz.")],
    text: Annotated[str, typer.Argument(help="A name, domain or actor, as for `search`.")] = "",
    form: Annotated[
        ExportFormat | None, typer.Option("--format", case_sensitive=False, help="By default, what OUT is named like.")
    ] = None,
    include_restricted: Annotated[
        bool, typer.Option("--include-restricted", help="stix, misp: keep what only a no-redistribution source said.")
    ] = False,
    tlp_version: Annotated[int, typer.Option(min=1, max=2, help="stix, misp: which set of TLP markings.")] = 2,
    shareable: Annotated[
        bool, typer.Option("--shareable", help="Other formats: leave out what only a no-redistribution source said.")
    ] = False,
    edition: EditionName = None,
    as_json: AsJson = False,
) -> None:
    """Export incidents as CSV, XLSX, JSON, Parquet, STIX 2.1 or a MISP feed."""
    from threatres.exports.service import export_to_path, format_named_by

    form = form or format_named_by(out)
    if not form:
        raise Refusal(f"the name {out} does not tell the format; add --format {'|'.join(ExportFormat)}")
    summary = export_to_path(
        open_workspace(), reader, form, wanted, ExportOptions(include_restricted, tlp_version, shareable, edition), out
    )
    report(summary, as_json, _print_summary)


def _print_summary(summary: "ExportSummary") -> None:
    # On standard error, so that `-o /dev/stdout` gives the export alone.
    incidents = plural(summary.events, "incident")
    typer.echo(f"Wrote {incidents} to {printable(summary.path)}, TLP:{summary.tlp.upper()}.", err=True)
    if summary.approximate:
        typer.echo("No name has those words, so these incidents mention them or have a similar name.", err=True)
    if summary.left_out.records:
        typer.echo(summary.left_out.sentence, err=True)
