"""A person's correction of one value of a victim or an incident, and how what they type is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import Refusal, among
from threatres.normalize.actors import canonical_actor
from threatres.normalize.dates import parse_date
from threatres.normalize.incident_types import AFFECTED_UNITS, DATA_TYPES, INCIDENT_TYPES
from threatres.normalize.intervals import DAY_LENGTH, YEAR_LENGTH, interval
from threatres.normalize.places import known_country
from threatres.normalize.sectors import SECTORS, canonical_sector
from threatres.sources import cells

MAX_VALUE_LENGTH = 300


@dataclass(frozen=True)
class Correction:
    """A correction that is in force. It follows one record, whose id never changes."""

    # Undo it by this id, together with any others that were made with it.
    id: str
    entity_type: str
    record_id: str
    field: str
    # None or an empty list says that the value is not known.
    value: Any
    author: str
    reason: str
    decided_at: datetime


def _name(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise Refusal("a name needs a letter or a digit")
    return text


def _date(text: str) -> str:
    """The order of day and month in 03/04/2024 is not guessed."""
    stated = parse_date(text, False)[:DAY_LENGTH]
    is_clear = text[:YEAR_LENGTH].isdigit() or stated == parse_date(text, True)[:DAY_LENGTH]
    # A mistyped day would otherwise be read as its month or year.
    is_whole = not text[:YEAR_LENGTH].isdigit() or len(stated) >= len(text[:DAY_LENGTH]) - 2
    if not (is_clear and is_whole and (days := interval(stated))):
        raise Refusal(f"{text!r} is not a clear date; write YYYY-MM-DD, YYYY-MM or YYYY")
    if days.first > datetime.now(UTC).toordinal() + 1:
        raise Refusal(f"{text} is in the future")
    return stated


def _actor(text: str) -> str:
    if not canonical_actor(text):
        raise Refusal(f"{text!r} names no group; give no value to clear the actor")
    return text


def _count(text: str) -> int:
    if isinstance(count := cells.count(text), int) and count:
        return count
    raise Refusal(f"{text!r} is not a count above zero, such as 12000 or 1.2m")


def _data_types(text: str) -> list[str]:
    return sorted({among("type of data", item, DATA_TYPES) for item in cells.items(text)})


_READERS: dict[str, Callable[[str], object]] = {
    "name": _name,
    "country": known_country,
    "sector": lambda text: among("sector", canonical_sector(text) or text, SECTORS),
    "date": _date,
    "actor": _actor,
    "incident_type": lambda text: among("incident type", text, INCIDENT_TYPES),
    "affected": _count,
    "affected_unit": lambda text: among("unit", text, AFFECTED_UNITS),
    "data_types": _data_types,
}
CORRECTABLE = {VICTIM: ("name", "country", "sector"), EVENT: tuple(name for name in _READERS if name != "name")}
# What exports and filters call some of the fields.
_OTHER_NAMES = {"victim": "name", "title": "name", "type": "incident_type", "data": "data_types"}


def read_values(typed: Iterable[tuple[str, str]]) -> dict[str, object]:
    """The field and the value that each typed pair means. An empty text clears any value but a name."""
    values: dict[str, object] = {}
    for given, text in typed:
        field = _OTHER_NAMES.get(given.strip().lower()) or among("field", given, _READERS.keys())
        if field in values:
            raise Refusal(f"{field} is given twice")
        if len(text) > MAX_VALUE_LENGTH:
            raise Refusal(f"the {field} is longer than {MAX_VALUE_LENGTH} characters")
        text = cells.tidy(text)
        values[field] = _READERS[field](text) if text or field in ("name", "data_types") else None
    return values


def as_decided(field: str, value: object) -> str:
    """The `value` of the decision that stores a correction, such as `country=DE`."""
    return f"{field}={', '.join(value) if isinstance(value, list) else value or ''}"


def from_decided(decided: str) -> tuple[str, object]:
    """The field and the value. It refuses nothing, since a redaction may have replaced part of the text."""
    field, _, text = decided.partition("=")
    if field == "affected":
        return field, int(text) if text.isdecimal() else None
    return field, list(cells.items(text)) if field == "data_types" else text or None


def check_decided(entity_type: str, decided: str) -> None:
    """Refuse the `value` of an imported decision, unless `threatres correct` could have stored it."""
    field, _, text = decided.partition("=")
    among("field", field, CORRECTABLE.get(entity_type, ()))
    if as_decided(field, read_values([(field, text)]).get(field)) != decided:
        raise Refusal(f"{decided!r} is not a correction")
