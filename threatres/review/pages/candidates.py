"""Finds the other side of a comparison by its name."""

from typing import NamedTuple

from threatres.incidents.fields import Event
from threatres.incidents.model.details import Details
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.pages.wording import country
from threatres.incidents.store.search import search_events
from threatres.model.entities import EVENT, VICTIM
from threatres.review.store.review_queue import entities_named
from threatres.store.database import Database
from threatres.web.wording import day, plural

_MOST_LISTED, _MOST_SEARCHED = 30, 300


class Candidate(NamedTuple):
    id: str
    title: str
    about: str


def candidates(db: Database, left: Details, text: str) -> list[Candidate]:
    """Entities of the same type, the best match first."""
    if left.type in (EVENT, VICTIM):
        events = search_events(db, EventFilter(text), _MOST_SEARCHED).results
        found = [_incident(event) if left.type == EVENT else _victim(event) for event in events]
    else:
        named = entities_named(db, left.type, text, _MOST_SEARCHED)
        found = [Candidate(id, title, plural(records, "record")) for id, title, records in named]
    first_by_id = {candidate.id: candidate for candidate in reversed(found)}
    ids = dict.fromkeys(candidate.id for candidate in found if candidate.id != left.id)
    return [first_by_id[id] for id in ids][:_MOST_LISTED]


def _incident(event: Event) -> Candidate:
    about = (day(event.date, event.date_precision), event.actor_name, event.affected_in_words, country(event.country))
    return Candidate(event.id, event.victim, " · ".join(filter(None, about)))


def _victim(event: Event) -> Candidate:
    about = (event.sector, country(event.country), f"an incident of {day(event.date, event.date_precision)}")
    return Candidate(event.victim_id, event.victim, " · ".join(filter(None, about)))
