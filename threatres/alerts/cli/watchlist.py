"""Keeping watch on lists of suppliers."""

import shlex
from collections.abc import Callable, Sequence
from datetime import datetime
from getpass import getuser
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import AsJson, named_values, open_workspace, print_table, print_values, printable, report
from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.progress import say
from threatres.screening.cli.sheet_options import DomainColumns, NameColumns, SupplierFile, chosen_columns, reading

if TYPE_CHECKING:
    from threatres.alerts.model import ImportedWatchlist

app = typer.Typer()
watchlist = typer.Typer(help="Keep watching lists of suppliers.", no_args_is_help=True)
app.add_typer(watchlist, name="watchlist")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The watchlist.")]
Clearance = Annotated[Tlp, typer.Option(case_sensitive=False, help="Leave out what is marked higher.")]
Group = Annotated[
    str | None, typer.Option(help="Only accounts in this group see it. A new list is for `everyone` by default.")
]
_MOST_UNCHECKED_SHOWN = 10


@watchlist.command("import")
def import_sheet(
    name: Name,
    file: SupplierFile,
    channel: Annotated[
        list[str] | None, typer.Option(help="A channel in threatres.toml. Repeat for several. Default: as before.")
    ] = None,
    name_column: NameColumns = None,
    domain_column: DomainColumns = None,
    group: Group = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create a watchlist from a supplier sheet, or replace its suppliers."""
    from threatres.alerts.service.watchlists import import_watchlist, preview_import

    with reading(file) as data:
        columns = chosen_columns(name_column, domain_column)
        if dry_run:
            preview = preview_import(open_workspace(), name, data, columns)
            report(vars(preview.changes) | {"lost_hits": preview.lost_hits}, as_json)
            return
        summary = import_watchlist(open_workspace(), name, data, columns, channel, group)
    report(summary, as_json, _print_import)
    if summary.removed or summary.lost_hits:
        say(f"To bring back the list as it was: threatres watchlist undo {shlex.quote(name)}")
    say("Next: threatres alert" + ("" if summary.channels else " (with no channel, alerts are recorded and not sent)"))


@watchlist.command()
def undo(name: Name, as_json: AsJson = False) -> None:
    """Bring back a watchlist's suppliers as they were before its last change."""
    from threatres.alerts.service.supplier_lists import undo_change

    report(undo_change(open_workspace(), name), as_json)


@watchlist.command("list")
def list_watchlists(clearance: Clearance = Tlp.RED, as_json: AsJson = False) -> None:
    """List the watchlists."""
    from threatres.alerts.store.watchlists import watchlists

    with open_workspace().connect(owner_at(clearance)) as db:
        report(watchlists(db), as_json, _table("name", "suppliers", "hits", "possible", "group", "channels"))


@watchlist.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """List a watchlist's suppliers, as they were read."""
    from threatres.alerts.store import suppliers, watchlists
    from threatres.screening.rules.matching import why_unwatchable

    with open_workspace().connect() as db:
        listed = suppliers.listed(db, watchlists.find(db, name).name).values()
    found = [entry.supplier._asdict() | {"unchecked": why_unwatchable(entry.supplier)} for entry in listed]
    report(found, as_json, _table("names", "domains", "unchecked"))


@watchlist.command()
def matches(name: Name, clearance: Clearance = Tlp.RED, as_json: AsJson = False) -> None:
    """List the victims that a watchlist's suppliers match."""
    from threatres.alerts.store import watchlists

    with open_workspace().connect(owner_at(clearance)) as db:
        found = watchlists.matches(db, name)
    report(found, as_json, _table("supplier", "status", "relation", "events", "latest_event", "id", "reason"))


@watchlist.command()
def dismiss(
    name: Name,
    victim: Annotated[str, typer.Argument(metavar="ID", help="Of the victim, or of one of its events or records.")],
    supplier: Annotated[str | None, typer.Option(help="Which supplier it is not, when it matches several.")] = None,
    reason: Annotated[str, typer.Option(help="Kept with the dismissal.")] = "",
    as_json: AsJson = False,
) -> None:
    """Say "not my supplier" of a match. It lasts through rebuilds and imports."""
    from threatres.alerts.service.dismissals import dismiss_match

    report(dismiss_match(open_workspace(), name, victim, supplier, getuser(), reason), as_json)


@watchlist.command()
def dismissed(name: Name, clearance: Clearance = Tlp.RED, as_json: AsJson = False) -> None:
    """List a watchlist's dismissals."""
    from threatres.alerts.store.dismissals import dismissals

    with open_workspace().connect(owner_at(clearance)) as db:
        found = dismissals(db, name)
    report(found, as_json, _table("id", "supplier", "victim", "author", "reason"))


@watchlist.command()
def restore(name: Name, dismissal: Annotated[int, typer.Argument(help="Its id, from `dismissed`.")]) -> None:
    """Take a dismissal back."""
    from threatres.alerts.service.dismissals import restore_match

    restore_match(open_workspace(), name, dismissal)
    say("The match counts again.")


@watchlist.command()
def channels(
    name: Name,
    channel: Annotated[list[str] | None, typer.Argument(metavar="[CHANNEL]...", help="From threatres.toml.")] = None,
    none: Annotated[bool, typer.Option("--none", help="Record its alerts and send them nowhere.")] = False,
) -> None:
    """Set where a watchlist's alerts go."""
    from threatres.alerts.service.watchlists import set_channels

    if none == bool(channel):
        raise typer.BadParameter("name one or more channels, or give --none")
    set_channels(open_workspace(), name, channel or ())
    say(f"Its alerts now go to: {printable(channel) or 'no channel'}")


@watchlist.command()
def edit(
    name: Name,
    group: Group = None,
    family_alerts: Annotated[
        bool | None, typer.Option(help="Whether incidents at a supplier's parents and subsidiaries raise alerts.")
    ] = None,
    monthly_report: Annotated[
        list[str] | None, typer.Option(metavar="CHANNEL", help="Send the supplier report there. Repeat for several.")
    ] = None,
    no_monthly_report: Annotated[bool, typer.Option("--no-monthly-report", help="Stop sending it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set which group sees a watchlist, whether its suppliers' families raise alerts, or who gets its report."""
    from threatres.alerts.service.watchlists import edit_watchlist

    if monthly_report and no_monthly_report:
        raise typer.BadParameter("give --monthly-report or --no-monthly-report, and not both")
    report_channels = [] if no_monthly_report else monthly_report or None
    if (group, family_alerts, report_channels) == (None, None, None):
        raise typer.BadParameter("give an option that says what to change")
    report(edit_watchlist(open_workspace(), name, group, family_alerts, report_channels), as_json)


@watchlist.command()
def remove(name: Name) -> None:
    """Delete a watchlist, with its dismissals. The alerts that it raised stay."""
    from threatres.alerts.service.watchlists import remove_watchlist

    remove_watchlist(open_workspace(), name)
    say("Removed.")


@watchlist.command("alerts")
def list_alerts(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="By default, every watchlist.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    clearance: Clearance = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """List the alerts that were raised, newest first."""
    from threatres.alerts.store.alerts import alerts

    with open_workspace().connect(owner_at(clearance)) as db:
        report(alerts(db, name, limit), as_json, _table("raised_at", "watchlist", "kind", "title"))


@watchlist.command()
def deliveries(
    limit: Annotated[int, typer.Option(min=1)] = 50, clearance: Clearance = Tlp.RED, as_json: AsJson = False
) -> None:
    """List the outbox: what is not yet sent, then the newest."""
    from threatres.channels.store import outbox

    with open_workspace().connect(owner_at(clearance)) as db:
        found = outbox.deliveries(db, limit)
    report(found, as_json, _table("queued_at", "channel", "state", "attempts", "error", "title"))


def _table(*columns: str) -> Callable[[Sequence[object]], None]:
    """A function that prints these columns, with times to the minute."""

    def cells(row: object) -> dict[str, object]:
        return {
            name: f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else cell
            for name, cell in named_values(row).items()
        }

    return lambda rows: print_table(map(cells, rows), columns)


def _print_import(summary: "ImportedWatchlist") -> None:
    print_values(vars(summary) | {"imported_at": None, "unchecked": len(summary.unchecked)})
    for line in summary.unchecked[:_MOST_UNCHECKED_SHOWN]:
        print(f"  {printable(line)}")
