"""The `stats` command."""

from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, print_values, report
from threatres.incidents.model.counts import Stats
from threatres.model.access import owner_at
from threatres.model.markings import Tlp

app = typer.Typer()
_BULK_LOADS_SHOWN = 10


@app.command()
def stats(
    clearance: Annotated[Tlp, typer.Option(help="Leave out what is marked above this.")] = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """Counts, with their caveats."""
    from threatres.incidents.store.stats import stats

    with open_workspace().connect(owner_at(clearance)) as db:
        report(stats(db), as_json, _print)


def _print(figures: Stats) -> None:
    measured_at, loads = figures.measured_at.isoformat(" ", "seconds"), figures.bulk_loads
    print_values(vars(figures) | {"measured_at": measured_at, "bulk_loads": len(loads), "caveats": None})
    if loads:
        print("\nThe largest bulk loads (--json lists all):")
        print_table(loads[:_BULK_LOADS_SHOWN], ("day", "source", "actor", "names"))
    print("", *figures.caveats, sep="\n")
