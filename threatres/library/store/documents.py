"""What the library's resolvers read: its records, the texts of its documents, and the names to find in them."""

from typing import Any

from threatres.library.model import CONCEPT, MENTIONS, PERSON, PLACE, TEXT, WORK, WRITTEN_BY
from threatres.model.groups import LIBRARY
from threatres.model.ids import record_id
from threatres.model.records import Observation
from threatres.store.database import Database, Row, rows, value
from threatres.threats.model.entity_types import ALIASED_TYPES, TOOL

# Tools are left out: too many are called Net, Ping or At.
_NAMED_TYPES = [PERSON, PLACE, CONCEPT, *(kind for kind in ALIASED_TYPES if kind != TOOL)]
_FILES = f"""from members m join observations o on o.seq = m.observation
    where m.entity_type = '{WORK}' and o.fields ? 'file'"""


def library_observations(db: Database) -> list[Observation]:
    """All current ones, with the texts left empty."""
    query = f"""select seq, record_id, source, type, case when type = '{TEXT}' then '{{}}' else fields end
        from current_observations where source = any(array(select name from sources where asset_group = %s))"""
    return list(map(Observation._make, db.execute(query, [LIBRARY]).fetchall()))


def files(db: Database) -> list[Row]:
    """Each document, with its work and that work's authors."""
    query = f"""select m.entity_id as work, m.record_id as record, o.fields ->> 'work_key' as work_key,
            o.fields ->> 'document_type' as document_type,
            array(select to_id::text from links where from_id = m.entity_id and type = '{WRITTEN_BY}') as authors
        {_FILES} order by m.record_id"""
    return rows(db, query)


def text_of(db: Database, work_key: str) -> str:
    query = "select fields ->> 'text' from current_observations where record_id = %s"
    return value(db, query, [record_id(LIBRARY, f"{TEXT}:{work_key}")]) or ""


def mention_inputs(db: Database) -> list[tuple[Any, ...]]:
    """What every other group last published. It is empty without documents, so that an unused library costs nothing."""
    query = f"""select distinct on (scope) scope, inputs from resolves
        where held_because is null and scope <> '{MENTIONS}' and exists (select {_FILES}) order by scope, id desc"""
    return db.execute(query).fetchall()


def victim_names(db: Database) -> list[tuple[Any, ...]]:
    """Victim id, name, name key, words and domain. The name is null where it is not the victim's whole name."""
    query = """select distinct m.entity_id, case when not (masked or cut or descriptive or is_address) then name end,
            name_key, tokens, domain
        from normalized n join members m on m.record_id = n.record_id and m.entity_type = 'victim'"""
    return db.execute(query).fetchall()


def entity_names(db: Database) -> list[tuple[Any, ...]]:
    """Id, type and each name of the people, places, concepts, actors and malware."""
    query = """select id, type, name from entities,
        jsonb_array_elements_text(to_jsonb(array[title]) || coalesce(golden -> 'aliases', '[]')) name
        where type = any(%s)"""
    return db.execute(query, [_NAMED_TYPES]).fetchall()
