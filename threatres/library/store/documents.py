"""Reads the input of the library's resolvers: its records, the texts of its documents, and the names to look for."""

from typing import NamedTuple

from threatres.library.model.entity_types import CONCEPT, MENTIONS, PERSON, PLACE, TEXT, WORK, WRITTEN_BY
from threatres.model.entities import VICTIM
from threatres.model.groups import LIBRARY
from threatres.model.ids import record_id
from threatres.model.records import Observation
from threatres.store.database import Database, fetch_all, value
from threatres.threats.model.entity_types import ALIASED_TYPES, TOOL

# Tools are left out, because many have everyday names such as Net, Ping and At.
_NAMED_TYPES = [PERSON, PLACE, CONCEPT, *(entity_type for entity_type in ALIASED_TYPES if entity_type != TOOL)]
_FROM_DOCUMENTS = f"""from members m join observations o on o.seq = m.observation
    where m.entity_type = '{WORK}' and o.fields ? 'file'"""


class StoredDocument(NamedTuple):
    work_id: str
    record_id: str
    work_key: str
    document_type: str
    author_ids: list[str]


class VictimName(NamedTuple):
    victim_id: str
    # None if the record does not give the victim's whole name.
    name: str | None
    name_key: str
    # The words of the name, separated by spaces.
    tokens: str
    domain: str | None


class EntityName(NamedTuple):
    id: str
    type: str
    name: str


def library_observations(db: Database) -> list[Observation]:
    """The current version of every record. Those that hold a document's text come without their fields."""
    query = f"""select seq, record_id, source, type, case when type = '{TEXT}' then '{{}}' else fields end as fields
        from current_observations where source = any(array(select name from sources where asset_group = %s))"""
    return fetch_all(db, Observation, query, [LIBRARY])


def stored_documents(db: Database) -> list[StoredDocument]:
    query = f"""select m.entity_id as work_id, m.record_id, o.fields ->> 'work_key' as work_key,
            o.fields ->> 'document_type' as document_type,
            array(select to_id::text from links where from_id = m.entity_id and type = '{WRITTEN_BY}') as author_ids
        {_FROM_DOCUMENTS} order by m.record_id"""
    return fetch_all(db, StoredDocument, query)


def text_of(db: Database, work_key: str) -> str:
    query = "select fields ->> 'text' from current_observations where record_id = %s"
    return value(db, query, [record_id(LIBRARY, f"{TEXT}:{work_key}")]) or ""


def other_groups_inputs(db: Database) -> list[tuple[str, str]]:
    """Each other group, with the digest of the inputs that it last published. Mentions depend on all of them.

    The list is empty while the library has no documents, so that changes elsewhere then cause no search.
    """
    query = f"""select distinct on (scope) scope, inputs from resolves
        where held_because is null and scope <> '{MENTIONS}' and exists (select {_FROM_DOCUMENTS})
        order by scope, id desc"""
    return db.execute(query).fetchall()


def victim_names(db: Database) -> list[VictimName]:
    query = f"""select distinct m.entity_id as victim_id, name_key, tokens, domain,
            case when not (masked or cut or descriptive or is_address) then name end as name
        from normalized n join members m on m.record_id = n.record_id and m.entity_type = '{VICTIM}'"""
    return fetch_all(db, VictimName, query)


def entity_names(db: Database) -> list[EntityName]:
    """The title and aliases of every person, place, concept, actor and malware."""
    query = """select id, type, name from entities,
        jsonb_array_elements_text(to_jsonb(array[title]) || coalesce(golden -> 'aliases', '[]')) name
        where type = any(%s)"""
    return fetch_all(db, EntityName, query, [_NAMED_TYPES])
