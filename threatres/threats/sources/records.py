"""The record that every feed of threats gives."""

from threatres.model.records import Fields, Record
from threatres.threats.model.entity_types import MAX_ALIASES, MAX_NAME_LENGTH


def threat_record(key: str, record_type: str, fields: Fields) -> Record:
    """A record without its empty fields. Raises ValueError for one that must be quarantined."""
    names = [fields.get("name", ""), *fields.get("aliases", ())]
    if not key:
        raise ValueError("no id")
    if len(names) > MAX_ALIASES or max(map(len, names)) > MAX_NAME_LENGTH:
        raise ValueError(f"more than {MAX_ALIASES} aliases, or a name of more than {MAX_NAME_LENGTH} characters")
    return Record(key, {name: value for name, value in fields.items() if value not in ("", [], None)}, record_type)
