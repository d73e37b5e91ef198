"""The `vendors` commands."""

from datetime import date
from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, printable, report
from threatres.incidents.cli.filters import Clearance, parse_day
from threatres.incidents.vendors.model.incidents import VendorDetails, VendorIncidentDetails, VendorIncidentPage
from threatres.incidents.vendors.model.mentions import Role
from threatres.incidents.vendors.wording import vendor_people, vendor_reach, vendor_title
from threatres.model.access import owner_at
from threatres.model.markings import Tlp

app = typer.Typer(
    name="vendors", help="Breaches at vendors, and the customers that they reached.", no_args_is_help=True
)

_HEADINGS = {Role.OWN: "Its own incident", Role.CUSTOMER: "Customers", Role.INFERRED: "Inferred customers"}


@app.command("list")
def list_incidents(
    since: Annotated[
        date | None,
        typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help="With a record from this day or later."),
    ] = None,
    min_customers: Annotated[int, typer.Option(min=0, help="With at least this many named customers.")] = 0,
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="The most to list.")] = 25,
    clearance: Clearance = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """Vendor incidents, with those that reached the most customers first."""
    from threatres.incidents.vendors.store.incidents import list_vendor_incidents

    with open_workspace().connect(owner_at(clearance)) as db:
        report(list_vendor_incidents(db, limit, None, since, min_customers), as_json, _print_list)


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="A vendor or a product, in any of its spellings.")],
    clearance: Clearance = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """A vendor's incidents, and each customer's incident with its evidence."""
    from threatres.incidents.vendors.store.incidents import show_vendor

    with open_workspace().connect(owner_at(clearance)) as db:
        report(show_vendor(db, name), as_json, _print_vendor)


def _print_list(page: VendorIncidentPage) -> None:
    if not page.results:
        print("No vendor incident matches.")
        return
    rows = (
        {
            "vendor": vendor_title(incident),
            "from": incident.first_day,
            "to": incident.last_day,
            "customers": incident.customers,
            "inferred": incident.inferred_customers or None,
            "people_stated": incident.affected,
        }
        for incident in page.results
    )
    print_table(rows, ("vendor", "from", "to", "customers", "inferred", "people_stated"))
    if page.total > len(page.results):
        print(f"The first {len(page.results):,} of {page.total:,}. Raise --limit, or add a filter.")


def _print_vendor(vendor: VendorDetails) -> None:
    from threatres.incidents.cli.details import print_events

    if not vendor.incidents:
        print(f"No record names {printable(vendor.name)} as the vendor that a breach came through.\n")
    for incident in vendor.incidents:
        _print_incident(incident)
    if vendor.other_incidents:
        print(f"Incidents at {printable(vendor.name)} to which no record ties a customer:")
        print_events(vendor.other_incidents, ("id", "date", "victim", "affected", "sources"))


def _print_incident(incident: VendorIncidentDetails) -> None:
    period = f"{incident.first_day} to {incident.last_day}" if incident.first_day else "dated to a year at best"
    print(f"{printable(vendor_title(incident))}, {period}", vendor_reach(incident), vendor_people(incident), sep="\n")
    for role, heading in _HEADINGS.items():
        if members := [member for member in incident.members if member.role is role]:
            # All that are inferred from one day have the same evidence, so it is printed once.
            shared = dict.fromkeys(member.evidence[0].text for member in members) if role is Role.INFERRED else {}
            print(f"\n{heading}:", *shared)
            rows = (vars(member) | {"id": member.event_id, "evidence": member.evidence[0].text} for member in members)
            print_table(rows, ("id", "date", "victim", "affected", *(() if shared else ("evidence",))))
    print()
