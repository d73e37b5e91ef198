"""Reads people's corrections and aliases, which are stored as decisions."""

from typing import NamedTuple

from threatres.incidents.model.corrections import Correction, from_decided
from threatres.incidents.store.normalized import current_versions
from threatres.model.decisions import Verdict
from threatres.model.groups import INCIDENTS
from threatres.normalize.names import Name, parse_name
from threatres.store.database import Database, value
from threatres.store.visibility import own_marking

_OF_ENTITY = "(left_record, entity_type) in (select record_id, entity_type from members where entity_id = %s)"


class DecidedName(NamedTuple):
    record_id: str
    # The record's current version.
    observation: int
    name: Name


def decided_names(db: Database) -> list[DecidedName]:
    """The aliases and the corrected names. Searches and screening find a record by these too."""
    query = f"select left_record, value from decisions_in_force where scope = %s and verdict = '{Verdict.ALIAS}'"
    named = set(db.execute(query, [INCIDENTS]))
    named |= {(made.record_id, made.value) for made in corrections_in_force(db) if made.field == "name"}
    if not named:
        return []
    current = current_versions(db, {record_id for record_id, _ in named})
    parsed = ((record_id, parse_name(text or "")) for record_id, text in sorted(named) if record_id in current)
    return [DecidedName(record_id, current[record_id], name) for record_id, name in parsed if name.key]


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
    query = f"""select m.record_id from members m join observations o on o.seq = m.observation
        join sources s on s.name = o.source where m.entity_id = %s
        order by greatest(s.tlp, {own_marking("o")}) desc, o.seq limit 1"""
    return str(value(db, query, [entity_id]))
