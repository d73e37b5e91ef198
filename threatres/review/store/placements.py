"""Where the last resolve put a record, and by which rule."""

from dataclasses import dataclass, field, replace

from threatres.model.records import Fields, Observation
from threatres.review.model import ExplanationStep
from threatres.store.database import Database, fetch_all, fetch_first


@dataclass(frozen=True)
class PlacedRecord:
    seq: int
    record_id: str
    source: str
    type: str
    fields: Fields
    # The type of the entity whose id was given; None when the record's own id was given.
    asked_as: str | None
    skipped: str | None
    # The ids of the entities that hold it, by entity type.
    entities: dict[str, str] = field(default_factory=dict)

    @property
    def observation(self) -> Observation:
        return Observation(
            seq=self.seq, record_id=self.record_id, source=self.source, type=self.type, fields=self.fields
        )


@dataclass(frozen=True)
class LinkBetween:
    type: str
    reason: str
    evidence: str
    from_record: str | None
    to_record: str | None


def representative_record(db: Database, any_id: str) -> PlacedRecord | None:
    """The record with this id, or else the oldest record of the entity with this id."""
    query = """select o.seq, o.record_id, o.source, o.type, o.fields, e.type as asked_as,
            (select reason from skips where id = o.record_id) as skipped
        from (select %(id)s::uuid as record_id, null::uuid as entity_id
            union all select record_id, entity_id from members where entity_id = %(id)s) m
        join current_observations o using (record_id) left join entities e on e.id = m.entity_id
        where m.entity_id is null or e.id is not null
        order by o.record_id <> e.anchor, o.seq limit 1"""
    if not (record := fetch_first(db, PlacedRecord, query, {"id": any_id})):
        return None
    query = (
        "select m.entity_type, m.entity_id from members m join entities e on e.id = m.entity_id where record_id = %s"
    )
    return replace(record, entities=dict(db.execute(query, [record.record_id]).fetchall()))


def merge_steps(db: Database, entity_id: str) -> list[ExplanationStep]:
    """For each record of an entity, the rule that first joined it to another."""
    query = """with own as (select * from members where entity_id = %s)
        select record_id as left, matched as right, rule, evidence from own
        where matched in (select record_id from own) order by record_id"""
    return fetch_all(db, ExplanationStep, query, [entity_id])


def links_between(db: Database, left_id: str, right_id: str) -> list[LinkBetween]:
    query = """select type, reason, evidence, from_record, to_record from record_links
        where (from_id, to_id) in ((%(left)s, %(right)s), (%(right)s, %(left)s)) order by confidence desc, id"""
    return fetch_all(db, LinkBetween, query, {"left": left_id, "right": right_id})
