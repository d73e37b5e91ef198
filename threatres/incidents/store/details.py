"""Reads the entity or record that an id names, with its observations, links and conflicts."""

from collections.abc import Sequence
from datetime import date

from threatres.incidents.families.store.details import family_of_victim
from threatres.incidents.fields import Event
from threatres.incidents.model.details import (
    ConflictingValue,
    Details,
    EntityDetails,
    EventDetails,
    LinkedEntity,
    RecordDetails,
    SourcedObservation,
    ThreatEntityDetails,
    ThreatReference,
    VictimDetails,
)
from threatres.incidents.store.corrections import corrections_of
from threatres.incidents.store.events import NEWEST_FIRST, marking_of_records, with_fields
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound
from threatres.resolution.store.records import CURRENT_FIRST, current_id, whole_id
from threatres.store.clearance import current_reader
from threatres.store.database import Database, array, fetch_all, fetch_first, snapshot, value
from threatres.threats.model.entity_types import TYPES as THREAT_TYPES
from threatres.threats.store.threats import threat_details

_MOST_LINKS = 200

_MARKING = marking_of_records("coalesce((select victim_id from events where id = %(id)s), %(id)s)")
_ENTITY = f"""select id, type, title, greatest(tlp, {_MARKING}) as tlp, sources, records, golden, provenance, changed_at
    from entities where id = %(id)s"""
_OBSERVATIONS = """select o.seq, o.record_id, o.source, s.title as source_title, s.kind, s.licence, s.credit,
        s.reliability, o.fields, o.collected_at, o.payload, seen.first_seen, seen.last_seen, seen.times_seen,
        (select location from threatres.fetches f where (f.source, f.payload) = (o.source, o.payload)
            order by id limit 1)
    from observations o join sources s on s.name = o.source join sightings seen on seen.seq = o.seq"""
_BY_DATE = "order by coalesce(o.fields ->> 'reported', o.fields ->> 'occurred'), o.record_id"
_MEMBERS = f"""select o.*, m.rule, m.matched, m.evidence from (
        select m.* from members m join observations o on o.seq = m.observation
        where m.entity_id = %(id)s {_BY_DATE} limit %(most)s
    ) m join ({_OBSERVATIONS}) o on o.seq = m.observation {_BY_DATE}"""
_LINKS = f"""select l.type, l.reason, l.evidence, l.confidence, l.from_id = %(id)s as outgoing, e.id,
        e.type as entity_type, e.title, v.date, v.date_precision, v.actor
    from record_links l join entities e on e.id = case when l.from_id = %(id)s then l.to_id else l.from_id end
    left join events v on v.id = e.id
    where %(id)s in (l.from_id, l.to_id) order by l.confidence desc, e.id limit {_MOST_LINKS}"""
_CONFLICTS = """select attribute, fact -> 'value' as value,
        array_agg(fact ->> 'source' order by fact ->> 'source') as sources
    from conflicts, jsonb_array_elements(stated) fact where entity_id = %(id)s group by 1, 2 order by 1, 2"""
_THREATS = """select distinct e.id, e.type, e.title from event_entities x join entities e on e.id = x.entity_id
    where x.event_id = %s order by e.type, e.title, e.id"""
_VERSIONS = f"{_OBSERVATIONS} where o.record_id = %s {CURRENT_FIRST}"
_HOLDERS = "select e.type, e.id from members m join entities e on e.id = m.entity_id where m.record_id = %s order by 1"


def show(db: Database, text: str, most_records: int | None = None) -> Details:
    """Follows a retired id to its entity. A hidden id raises the same NotFound as one that does not exist."""
    with snapshot(db):
        asked = whole_id(db, text)
        wanted = current_id(db, asked)
        if found := _entity(db, wanted, most_records) or _record(db, wanted):
            return found
        if current_reader(db).groups is None and value(db, "select true from retired_ids where id = %s", [asked]):
            raise NotFound(f"{asked} is retired: none of its records counts any more")
    raise NotFound(f"nothing has the id {asked}")


def _entity(db: Database, entity_id: str, most_records: int | None) -> EntityDetails | None:
    parameters = {"id": entity_id, "most": most_records}
    if not (entity := fetch_first(db, EntityDetails, _ENTITY, parameters)):
        return None
    entity.observations = fetch_all(db, SourcedObservation, _MEMBERS, parameters)
    entity.links = fetch_all(db, LinkedEntity, _LINKS, parameters)
    entity.conflicts = fetch_all(db, ConflictingValue, _CONFLICTS, parameters)
    if entity.type == EVENT:
        (event,) = _events(db, "id", entity_id)
        corrections = corrections_of(db, event.victim_id, entity_id)
        threats = fetch_all(db, ThreatReference, _THREATS, [entity_id])
        return EventDetails(**vars(entity) | vars(event), threat_entities=threats, corrections=corrections)
    if entity.type == VICTIM:
        return VictimDetails(
            **vars(entity),
            events=_events(db, "victim_id", entity_id),
            family=family_of_victim(db, entity_id),
            corrections=corrections_of(db, entity_id),
        )
    if entity.type in THREAT_TYPES:
        threat = threat_details(db, entity_id)
        return ThreatEntityDetails(
            **vars(entity),
            status=threat.status,
            owning_group=threat.owning_group,
            reliability=threat.reliability,
            half_life=threat.half_life,
            claims=threat.claims,
        )
    return entity


def other_events(db: Database, event: Event) -> list[Event]:
    """The victim's other incidents, the nearest in time first."""
    others = [other for other in _events(db, "victim_id", event.victim_id) if other.id != event.id]
    return sorted(others, key=lambda other: abs((other.date or date.min) - (event.date or date.max)))


def events_of_actors(db: Database, actors: Sequence[str], limit: int) -> list[Event]:
    """The latest incidents of any of these groups."""
    events = f"select * from events e where actor = any(%s) order by {NEWEST_FIRST} limit %s"
    return fetch_all(db, Event, f"{with_fields(events)} order by {NEWEST_FIRST}", [actors, limit]) if actors else []


def events_of_victims(db: Database, victim_ids: Sequence[str]) -> list[Event]:
    events = "select * from events where victim_id = any(%s::uuid[])"
    return fetch_all(db, Event, f"{with_fields(events)} order by {NEWEST_FIRST}", [array(victim_ids)])


def _events(db: Database, id_column: str, wanted: str) -> list[Event]:
    events = f"select * from events where {id_column} = %s"
    return fetch_all(db, Event, f"{with_fields(events)} order by e.date, e.id", [wanted])


def _record(db: Database, record_id: str) -> RecordDetails | None:
    if not (versions := fetch_all(db, SourcedObservation, _VERSIONS, [record_id])):
        return None
    fields = versions[0].fields
    return RecordDetails(
        id=record_id,
        title=str(fields.get("name") or fields.get("title") or record_id),
        entities=dict(db.execute(_HOLDERS, [record_id]).fetchall()),
        skipped=value(db, "select reason from skips where id = %s", [record_id]),
        observations=versions,
    )
