"""A work with the people that it names, as records."""

from collections.abc import Iterator

from threatres.library.model import PERSON, WORK
from threatres.library.text.person_names import is_person
from threatres.model.errors import BadPayload
from threatres.model.records import Fields, Record


def filled(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value}


def checked(record: Record) -> Record:
    """For free-form JSON. A stored record stays, so one of the wrong shape would stop every resolve."""
    heading = "title" if record.type == WORK else "name"
    if not (isinstance(record.key, str) and isinstance(record.fields.get(heading), str)):
        raise BadPayload(f"it has no id or no {heading}")
    for name, value in record.fields.items():
        is_text = all(isinstance(one, str) for one in (value if isinstance(value, list) else [value]))
        if not (isinstance(value, str) if name.endswith("_id") else is_text or isinstance(value, int)):
            raise BadPayload(f"its {name} is not text")
    return record


def work_records(key: str, work_key: str, fields: Fields) -> Iterator[Record]:
    """A name is a record for each work that gives it, so that a decision can part two namesakes."""
    yield Record(f"{WORK}:{key}", {**fields, "work_key": work_key}, WORK)
    marking = filled(tlp=fields.get("tlp"))
    for name in filter(is_person, [*fields.get("authors", ()), *fields.get("proposed_authors", ())]):
        yield Record(f"{PERSON}:{work_key}:{name}", {"name": name, "work_key": work_key, **marking}, PERSON)
