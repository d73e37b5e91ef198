"""Prints an opened-up entity or record."""

from collections.abc import Iterable, Sequence
from typing import Any

from threatres.cli.output import print_table, print_values, printable
from threatres.incidents.fields import Event

_OWN_SECTION = (
    "title",
    "type",
    "golden",
    "provenance",
    "observations",
    "links",
    "events",
    "conflicts",
    "threat_entities",
)


def print_events(events: Iterable[Event], columns: Sequence[str]) -> None:
    print_table((vars(event) | {"date": event.stated_date} for event in events), columns)


def with_stated_date(event: dict[str, Any]) -> dict[str, Any]:
    """A date known only to the month or year is not printed as its first day."""
    length = {"year": 4, "month": 7}.get(event["date_precision"])
    return event | {"date": event["date"] and str(event["date"])[:length]}


def print_details(found: dict[str, Any]) -> None:
    found = with_stated_date(found) if "date" in found else found
    print(f"{found['type']}: {printable(found['title'])}")
    print_values(found.get("golden", {}) | {n: v for n, v in found.items() if n not in _OWN_SECTION}, "  ")
    if found.get("events"):
        print()
        print_table(map(with_stated_date, found["events"]), ("id", "date", "actor", "repeat_victim", "sources"))
    if found.get("conflicts"):
        print("\nWhere sources disagree:")
        print_table(found["conflicts"], ("attribute", "value", "sources"))
    for observation in found["observations"]:
        print(f"\n  {observation['source']} record {observation['record_id']}")
        # A claim's description is the attacker's own text, and can hold personal data. `--json` has it.
        stated = {
            n: v for n, v in observation["fields"].items() if n != "description" or observation["kind"] != "claim"
        }
        trail = {
            "placed_by": observation.get("rule") and f"{observation['rule']} ({observation['evidence']})",
            "seen": f"{observation['first_seen']:%Y-%m-%d} to {observation['last_seen']:%Y-%m-%d}"
            if observation["times_seen"]
            else "withdrawn by a parser fix",
            "from": observation["location"],
            "payload": observation.get("payload_path", observation["payload"]),
            "credit": f"{observation['credit']}. {observation['licence']}",
        }
        print_values(stated | trail, "    ")
    if found.get("links"):
        print()
        print_table(found["links"], ("type", "id", "title", "reason"))
