"""Reads values from a feed's JSON, which may have any shape. A value of the wrong type counts as missing."""

from collections.abc import Callable, Iterable, Mapping

from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Record, Rejected
from threatres.normalize.dates import parse_date
from threatres.tables.unpack import decode, read_json, unpack

# `int` refuses a text of thousands of digits, so longer numbers are dropped before they reach it.
_MAX_DIGITS = 9


def read_document(data: bytes) -> object:
    return read_json(decode(unpack(data)))


def text(value: object) -> str:
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def texts(*values: object) -> list[str]:
    """The distinct texts among these values and lists of values, sorted."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return sorted(set(filter(None, map(text, items))))


def json_objects(value: object) -> list[Mapping[str, object]]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(text(value).lower())


def timestamp(value: object) -> str:
    return parse_date(text(value))


def whole_number(value: object, highest: int) -> int | None:
    digits = text(value)
    return int(digits) if digits.isdecimal() and len(digits) <= _MAX_DIGITS and int(digits) <= highest else None


def read_each(items: Iterable[object], read: Callable[[Mapping[str, object]], Record]) -> Parsed:
    """Read each item as a record. One that raises ValueError is quarantined, and the rest load."""
    parsed = Parsed()
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise ValueError("not an object")
            parsed.records.append(read(item))
        except ValueError as error:
            parsed.rejected.append(Rejected(position, str(error), str(item)[:MAX_EXCERPT_LENGTH]))
    return parsed
