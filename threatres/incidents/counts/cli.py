"""The `count` command."""

from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, report
from threatres.incidents.cli.filters import EditionName, filtered
from threatres.incidents.counts.model import CountBy, CountRow, Counts
from threatres.incidents.model.filters import EventFilter
from threatres.model.access import User

app = typer.Typer()

_PRINTED = ("incidents", "victims", "claims", "confirmed_later", "median_days_to_filing")


@app.command()
@filtered
def count(
    wanted: EventFilter,
    reader: User,
    text: Annotated[str, typer.Argument(help="A name, domain, actor or vendor, as for `search`.")] = "",
    by: Annotated[list[CountBy] | None, typer.Option(case_sensitive=False, help="Group by this. It repeats.")] = None,
    vendor_once: Annotated[bool, typer.Option("--vendor-once", help="Count a breach at a vendor as one.")] = False,
    edition: EditionName = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a .csv or .xlsx file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Count incidents under any filters, and how many claims a filing later confirms."""
    from threatres.incidents.counts.store import count_events
    from threatres.tables.writer import write_sheet

    with open_workspace().connect(reader) as db:
        counts = count_events(db, wanted, by or (), edition, vendor_once)
    if output:
        write_sheet(output, counts.header, counts.cells, counts.notes(wanted))
    report(counts, as_json, _print_counts)


def _print_counts(counts: Counts) -> None:
    def in_words(row: CountRow) -> dict[str, object]:
        share = "" if row.confirmed_later_percent is None else f" ({row.confirmed_later_percent}%)"
        group = {name: value or "not stated" for name, value in row.group.items()} or dict.fromkeys(
            counts.by[:1], "all"
        )
        if actor := row.group.get(CountBy.ACTOR):
            group[CountBy.ACTOR] = counts.actor_names[actor]
        return {**vars(row), **group, "confirmed_later": f"{row.confirmed_later:,}{share}"}

    print_table(map(in_words, [*counts.rows, counts.total]), (*counts.by, *_PRINTED))
    print("", *([f"Edition {counts.edition}."] if counts.edition else []), *counts.caveats, sep="\n")
