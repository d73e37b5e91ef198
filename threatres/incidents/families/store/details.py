"""A victim's family, with the incidents of each relative, as pages, `show` and the API give it."""

from threatres.incidents.families.model import Relative
from threatres.incidents.families.store.families import families_of
from threatres.incidents.fields import Event
from threatres.incidents.model.details import FamilyMember, FamilyTie
from threatres.incidents.store.events import with_fields
from threatres.organisations.model.ties import SourcedTie
from threatres.store.database import Database, array, fetch_all

_EVENTS = f"{with_fields('select * from events where victim_id = any(%s::uuid[])')} order by e.date, e.id"


def family_of_victim(db: Database, victim_id: str) -> list[FamilyMember]:
    """Closest first. A relative without an incident is listed only if it is tied to the victim directly."""
    relatives = families_of(db, [victim_id]).get(victim_id, [])
    victims = [relative.victim.id for relative in relatives if relative.victim]
    events: dict[str, list[Event]] = {}
    for event in fetch_all(db, Event, _EVENTS, [array(victims)]) if victims else ():
        events.setdefault(event.victim_id, []).append(event)
    members = (
        _member(relative, events.get(relative.victim.id, []) if relative.victim else []) for relative in relatives
    )
    return [member for member in members if member.events or len(member.ties) == 1]


def _member(relative: Relative, events: list[Event]) -> FamilyMember:
    return FamilyMember(
        victim_id=events[-1].victim_id if events else None,
        name=events[-1].victim if events else relative.name,
        relation=relative.label,
        ties=list(map(_tie, relative.path)),
        events=events,
    )


def _tie(stated: SourcedTie) -> FamilyTie:
    tie = stated.tie
    return FamilyTie(
        of=tie.left.name,
        relation=tie.relation,
        name=tie.right.name,
        since=tie.since or None,
        until=tie.until or None,
        source=stated.source or None,
        stated_in=stated.stated_in,
    )
