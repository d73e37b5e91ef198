"""The `edition` commands."""

from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, report
from threatres.exports.editions.model import EditionDiff
from threatres.incidents.cli.filters import Clearance, filtered
from threatres.incidents.model.filters import EventFilter
from threatres.model.access import User, owner_at
from threatres.model.markings import Tlp

app = typer.Typer(name="edition", help="Freeze the answers under a name, to cite and compare.", no_args_is_help=True)

_MOST_PRINTED = 25


@app.command()
def create(name: Annotated[str, typer.Argument(help="Such as 2027-q1.")], as_json: AsJson = False) -> None:
    """Freeze today's answers. `count` and `export` then take `--edition NAME`."""
    from threatres.exports.editions.service import create_edition

    with open_workspace().connect() as db:
        report(create_edition(db, name), as_json)


@app.command("list")
def list_all(clearance: Clearance = Tlp.RED, as_json: AsJson = False) -> None:
    """List the editions, the oldest first."""
    from threatres.exports.editions.service import list_editions

    with open_workspace().connect(owner_at(clearance)) as db:
        editions = list_editions(db)
    report({"editions": editions}, as_json, lambda _: print_table(editions, ("name", "created_at", "incidents")))


@app.command()
@filtered
def diff(
    wanted: EventFilter,
    reader: User,
    earlier: Annotated[str, typer.Argument(help="An edition.")],
    later: Annotated[str, typer.Argument(help="A later edition.")] = "now",
    text: Annotated[str, typer.Option(help="A name, domain or actor, as for `search`.")] = "",
    as_json: AsJson = False,
) -> None:
    """Explain why a count differs between two editions, incident by incident."""
    from threatres.exports.editions.service import diff_editions

    with open_workspace().connect(reader) as db:
        report(diff_editions(db, wanted, earlier, later), as_json, _print_diff)


def _print_diff(found: EditionDiff) -> None:
    difference = found.later_count - found.earlier_count
    later = f"{found.later_count:,} {'' if found.later == 'now' else 'in '}{found.later}"
    print(f"Incidents: {found.earlier_count:,} in {found.earlier}, {later} ({difference:+,}).")
    if found.changes:
        print()
        print_table((total for total in found.causes if total.added or total.removed), ("cause", "added", "removed"))
        print()
        print_table(found.changes[:_MOST_PRINTED], ("change", "cause", "victim", "date", "event_id"))
    if len(found.changes) > _MOST_PRINTED:
        print(f"These are {_MOST_PRINTED} of {len(found.changes):,} changes. --json lists them all.")
