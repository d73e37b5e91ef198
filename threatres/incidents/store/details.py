"""Opens up any id: entity, to rule and evidence, to observations, to the bytes received."""

from dataclasses import asdict
from typing import Any

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.events import with_fields
from threatres.incidents.store.filters import select_events
from threatres.model.access import OWNER, User
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound
from threatres.model.ids import parse_id
from threatres.model.markings import strictest
from threatres.resolution.store.records import OBSERVATIONS, current_id, record
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader, reading_as
from threatres.store.database import Database, Row, row, rows, snapshot, value
from threatres.threats.model.entity_types import TYPES as THREAT_TYPES
from threatres.threats.store.threats import threat_details

_MOST_LINKS = 200


def show(db: Database, text: str, user: User = OWNER, most_records: int | None = None) -> Row:
    """What the user may not see is reported exactly as what is not there."""
    asked = parse_id(text)
    with snapshot(db):
        wanted = current_id(db, asked)
        found = entity(db, wanted, user, most_records) or record(db, wanted, user)
        if not found and user.groups is None and value(db, "select true from retired_ids where id = %s", [asked]):
            raise NotFound(f"{asked} is retired: none of its records counts any more")
    if not found:
        raise NotFound(f"nothing has the id {asked}")
    return found if found["id"] == asked else {**found, "redirected_from": asked}


def entity(db: Database, entity_id: str, user: User = OWNER, most_records: int | None = None) -> Row | None:
    parameters: Row = reader(db, user) | {"id": entity_id, "most": most_records}
    query = f"""select id, type, title, tlp, sources, records, golden, provenance, changed_at,
        {VISIBLE_ENTITY} as visible from entities e where id = %(id)s"""
    found = row(db, query, parameters)
    if not found or not (found.pop("visible") or found["type"] == VICTIM):
        return None
    members = "members m join observations o on o.seq = m.observation where m.entity_id = %(id)s"
    withheld = rows(db, f"select o.seq, o.record_id from {members} and not {VISIBLE_OBSERVATION}", parameters)
    parameters = parameters | {"withheld": [one["record_id"] for one in withheld]}
    order = "order by coalesce(o.fields ->> 'reported', o.fields ->> 'occurred'), o.record_id"
    found["observations"] = rows(
        db,
        f"""select o.*, m.rule, m.matched, m.evidence
        from (select m.* from {members} and {VISIBLE_OBSERVATION} {order} limit %(most)s) m
        join ({OBSERVATIONS}) o on o.seq = m.observation {order}""",
        parameters,
    )
    if found["type"] == EVENT:
        found |= _events(db, user, "id", found["id"])[0]
        found["threat_entities"] = rows(
            db,
            f"""select distinct e.id, e.type, e.title from event_entities x join entities e on e.id = x.entity_id
            where x.event_id = %(id)s and {VISIBLE_ENTITY} order by e.type, e.title, e.id""",
            parameters,
        )
    if found["type"] in THREAT_TYPES:
        with reading_as(db, user):
            threat = asdict(threat_details(db, entity_id))
        found |= {name: threat[name] for name in ("status", "owning_group", "reliability", "half_life", "claims")}
    if found["type"] == VICTIM:
        found["events"] = _events(db, user, "victim_id", found["id"])
        if not found["events"]:
            return None
    if withheld:
        _withhold(found, withheld, parameters["hidden"])
    return found | {"links": _links(db, parameters), "conflicts": _conflicts(db, parameters)}


def _conflicts(db: Database, parameters: Row) -> list[Row]:
    """One row for each value of an attribute on which sources disagree."""
    query = """select attribute, one -> 'value' as value,
            array_agg(one ->> 'source' order by one ->> 'source') as sources
        from conflicts, jsonb_array_elements(stated) one where entity_id = %(id)s and tlp <= %(clearance)s::tlp
        group by 1, 2 order by 1, 2"""
    return rows(db, query, parameters)


def _withhold(found: Row, withheld: list[Row], hidden: list[str]) -> None:
    """Take out of an entity all that rests on records above the reader's clearance."""
    seqs, records = {one["seq"] for one in withheld}, {one["record_id"] for one in withheld}
    golden: dict[str, Any] = {}
    provenance: dict[str, Any] = {}
    for attribute, stated_by in found["provenance"].items():
        if not isinstance(stated_by, list):
            if stated_by not in seqs:
                golden[attribute], provenance[attribute] = found["golden"][attribute], stated_by
        elif kept := [pair for pair in zip(found["golden"][attribute], stated_by, strict=True) if pair[1] not in seqs]:
            golden[attribute], provenance[attribute] = map(list, zip(*kept, strict=True))
    found |= {"golden": golden, "provenance": provenance, "records": found["records"] - len(withheld)}
    found["sources"] = [source for source in found["sources"] if source not in hidden]
    for observation in found["observations"]:
        if observation["matched"] in records:
            observation |= {"rule": None, "matched": None, "evidence": None}
    if events := found.get("events"):
        found["title"] = events[-1]["victim"]
        found["tlp"] = strictest(event["tlp"] for event in events)
        found["changed_at"] = max(event["changed_at"] for event in events)


def _links(db: Database, parameters: Row) -> list[Row]:
    return rows(
        db,
        f"""select l.type, l.reason, l.evidence, l.confidence, l.from_id = %(id)s as outgoing, e.id,
            e.type as entity_type, e.title, v.date, v.date_precision, v.actor
        from links l join entities e on e.id = case when l.from_id = %(id)s then l.to_id else l.from_id end
        left join events v on v.id = e.id
        where %(id)s in (l.from_id, l.to_id) and {VISIBLE_ENTITY}
            and not array[l.from_record, l.to_record] && %(withheld)s::uuid[]
        order by l.confidence desc, e.id limit {_MOST_LINKS}""",
        parameters,
    )


def _events(db: Database, user: User, column: str, wanted: str) -> list[Row]:
    selection = select_events(db, EventFilter(clearance=user.clearance))
    query = f"{with_fields(selection.sql)} where e.{column} = %(wanted)s order by e.date, e.id"
    return rows(db, query, selection.parameters | {"wanted": wanted})
