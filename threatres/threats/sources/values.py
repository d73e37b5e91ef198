"""What the readers of threat feeds share: JSON values of uncertain shape, as fields."""

from collections.abc import Callable, Iterable
from typing import Any

from threatres.model.records import Fields, Parsed, Record, Rejected
from threatres.normalize.dates import parse_date
from threatres.tables.unpack import decode, read_json, unpack

MAX_NAME_LENGTH = 500
MAX_ALIASES = 500


def document(data: bytes) -> Any:
    return read_json(decode(unpack(data)))


def text(value: object) -> str:
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def texts(*values: object) -> list[str]:
    """The distinct texts among these values and lists of values."""
    flat = (one for value in values for one in (value if isinstance(value, list) else [value]))
    return sorted(set(filter(None, map(text, flat))))


def flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(text(value).lower())


def moment(value: object) -> str:
    return parse_date(text(value))


def number(value: object, highest: int) -> int | None:
    digits = text(value)
    return int(digits) if digits.isdecimal() and len(digits) < 10 and int(digits) <= highest else None


def record(key: str, record_type: str, fields: Fields) -> Record:
    """Raises ValueError for what belongs in quarantine."""
    names = [fields.get("name", ""), *fields.get("aliases", ())]
    if not key:
        raise ValueError("no id")
    if len(names) > MAX_ALIASES or max(map(len, names)) > MAX_NAME_LENGTH:
        raise ValueError(f"more than {MAX_ALIASES} aliases, or a name of more than {MAX_NAME_LENGTH} characters")
    return Record(key, {name: value for name, value in fields.items() if value not in ("", [], None)}, record_type)


def read_each(items: Iterable[object], read: Callable[[dict[str, Any]], Record]) -> Parsed:
    """A bad item is quarantined, and the rest load."""
    parsed = Parsed()
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise ValueError("not an object")
            parsed.records.append(read(item))
        except ValueError as error:
            parsed.rejected.append(Rejected(position, str(error), str(item)[:300]))
    return parsed
