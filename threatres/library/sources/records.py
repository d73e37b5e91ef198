"""Builds the records that the library's parsers return."""

from collections.abc import Iterator

from threatres.library.model.entity_types import PERSON, WORK
from threatres.library.text.person_names import is_person
from threatres.model.errors import BadPayload
from threatres.model.records import Fields, Record


def non_empty(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value}


def type_checked(record: Record) -> Record:
    """Refuse a record whose fields have the wrong types. Once stored, it would make every resolve fail."""
    required = "title" if record.type == WORK else "name"
    if not (isinstance(record.key, str) and isinstance(record.fields.get(required), str)):
        raise BadPayload(f"it has no id or no {required}")
    for name, value in record.fields.items():
        is_text = all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))
        if not (isinstance(value, str) if name.endswith("_id") else is_text or isinstance(value, int)):
            raise BadPayload(f"its {name} is not text")
    return record


def work_records(key: str, work_key: str, fields: Fields) -> Iterator[Record]:
    """A work and its people. Each work has its own record of a name, so that a decision can separate namesakes."""
    yield Record(f"{WORK}:{key}", {**fields, "work_key": work_key}, WORK)
    marking = non_empty(tlp=fields.get("tlp"))
    for name in filter(is_person, [*fields.get("authors", ()), *fields.get("proposed_authors", ())]):
        yield Record(f"{PERSON}:{work_key}:{name}", {"name": name, "work_key": work_key, **marking}, PERSON)
