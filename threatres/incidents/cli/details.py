"""Prints an entity or a record in full."""

from collections.abc import Callable, Iterable, Sequence

from threatres.cli.output import print_table, print_values, printable
from threatres.incidents.fields import UPPER_BOUND, Event
from threatres.incidents.model.details import (
    Details,
    EntityDetails,
    EventDetails,
    FamilyMember,
    SourcedObservation,
    VictimDetails,
)
from threatres.incidents.pages.story import story
from threatres.model.records import without_sensitive
from threatres.normalize.markup import without_markup

_NOT_IN_SUMMARY = (
    *("title", "type", "golden", "provenance", "observations"),
    *("links", "events", "conflicts", "corrections", "threat_entities", "family"),
    *("actor_name", "affected_unit", "affected_qualifier"),
)


def print_events(events: Iterable[Event], columns: Sequence[str]) -> None:
    print_table((vars(event) | _in_words(event) for event in events), columns)


def _in_words(event: Event) -> dict[str, object]:
    date = f"by {event.stated_date}" if event.date_meaning == UPPER_BOUND else event.stated_date
    return {"date": date, "actor": event.actor_name, "type": event.incident_type, "affected": event.affected_in_words}


def print_details(
    found: Details, payload_path: Callable[[str], object] = str, redirected_from: str | None = None
) -> None:
    """`payload_path` gives the file of a payload from its SHA-256."""
    print(f"{found.type}: {printable(found.title)}")
    if isinstance(found, EventDetails):
        print(f"\n{printable(story(found))}\n")
    summary = {name: value for name, value in vars(found).items() if name not in _NOT_IN_SUMMARY}
    if isinstance(found, Event):
        summary |= {name: value for name, value in _in_words(found).items() if name != "type"}
    golden = found.golden if isinstance(found, EntityDetails) else {}
    print_values(golden | summary | {"redirected_from": redirected_from}, "  ")
    if isinstance(found, VictimDetails):
        print()
        print_events(found.events, ("id", "date", "type", "actor", "affected", "repeat_victim", "sources"))
        _print_family(found.family)
    if isinstance(found, EventDetails | VictimDetails) and found.corrections:
        print("\nCorrected by people. `threatres decisions undo ID` withdraws one:")
        print_table(found.corrections, ("id", "field", "value", "author", "reason"))
    if isinstance(found, EntityDetails) and found.conflicts:
        print("\nWhere sources disagree:")
        print_table(found.conflicts, ("attribute", "value", "sources"))
    for observation in found.observations:
        _print_observation(observation, payload_path(observation.payload))
    if isinstance(found, EntityDetails) and found.links:
        print()
        print_table(found.links, ("type", "id", "title", "reason"))


def _print_family(family: Sequence[FamilyMember]) -> None:
    if family:
        print("\nIts family:")
        rows = (vars(member) | {"incidents": len(member.events)} for member in family)
        print_table(rows, ("victim_id", "name", "incidents", "relation"))
    if events := [event for member in family for event in member.events]:
        print("\nIncidents in its family, which are not its own:")
        print_events(
            sorted(events, key=lambda event: event.stated_date or ""), ("id", "date", "victim", "actor", "sources")
        )


def _print_observation(observation: SourcedObservation, payload: object) -> None:
    """An attacker's own text is left out, because it can hold personal data. `--json` has it."""
    print(f"\n  {observation.source} record {observation.record_id}")
    seen = "its file was parsed again, and no longer gives this version" if observation.times_seen == 0 else None
    if observation.times_seen:
        seen = f"{observation.first_seen:%Y-%m-%d} to {observation.last_seen:%Y-%m-%d}"
    origin = {
        "placed_by": observation.rule and f"{observation.rule} ({observation.evidence})",
        "seen": seen,
        "from": observation.location,
        "payload": payload,
        "credit": f"{observation.credit}. {observation.licence}",
    }
    fields = without_sensitive(observation.fields, observation.kind)
    if "description" in fields:
        fields["description"] = without_markup(fields["description"])
    print_values(fields | origin, "    ")
