"""What the page of an actor, a malware, a person or another entity shows beside its own records."""

from dataclasses import dataclass

from threatres.incidents.fields import Event
from threatres.incidents.model.details import Details, ThreatEntityDetails
from threatres.incidents.store.details import events_of_actors
from threatres.library.model.works import WorkPage
from threatres.library.store.works import list_works
from threatres.store.database import Database

_INCIDENTS_SHOWN, _WORKS_SHOWN = 10, 10


@dataclass(frozen=True)
class EntityActivity:
    latest_incidents: list[Event]
    # Those that it wrote or is mentioned in.
    library: WorkPage


def activity_of(db: Database, found: Details) -> EntityActivity:
    actors = [claim.actor for claim in found.claims] if isinstance(found, ThreatEntityDetails) else []
    return EntityActivity(
        latest_incidents=events_of_actors(db, actors, _INCIDENTS_SHOWN),
        library=list_works(db, linked_to=found.id, limit=_WORKS_SHOWN),
    )
