"""Reads people's corrections, which are stored as decisions."""

from threatres.incidents.model.corrections import Correction, from_decided
from threatres.model.decisions import Verdict
from threatres.store.database import Database, value

_OF_ENTITY = "(left_record, entity_type) in (select record_id, entity_type from members where entity_id = %s)"


def corrections_in_force(db: Database, entity_id: str | None = None) -> list[Correction]:
    """All of them, or those of one entity, oldest first."""
    query = f"""select action, entity_type, left_record, value, author, reason, decided_at from decisions_in_force
        where verdict = '{Verdict.CORRECTED}' and {_OF_ENTITY if entity_id else "true"} order by decided_at, id"""
    found = db.execute(query, [entity_id] if entity_id else None)
    return [
        Correction(action, entity_type, record, *from_decided(decided), author, reason, decided_at)
        for action, entity_type, record, decided, author, reason, decided_at in found
    ]


def corrections_of(db: Database, *entity_ids: str) -> list[Correction]:
    """The latest correction of each field of these entities. For one field, that of a later entity wins."""
    found = (correction for entity_id in entity_ids for correction in corrections_in_force(db, entity_id))
    return list({correction.field: correction for correction in found}.values())


def record_to_follow(db: Database, entity_id: str) -> str:
    """The oldest of an entity's most highly marked records, since a correction may repeat what those say."""
    query = """select m.record_id from members m join observations o on o.seq = m.observation
        join sources s on s.name = o.source where m.entity_id = %s order by s.tlp desc, o.seq limit 1"""
    return str(value(db, query, [entity_id]))
