"""The template filters that any page may use."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from threatres.model.wording import plural as plural

if TYPE_CHECKING:
    from starlette.datastructures import QueryParams

# Direction overrides would let a record reorder the text around it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DATE_FORMATS = {"year": "%Y", "month": "%b %Y"}
# The grades of the Admiralty scale.
_RELIABILITIES = {
    "A": "completely reliable",
    "B": "usually reliable",
    "C": "fairly reliable",
    "D": "not usually reliable",
    "E": "unreliable",
    "F": "cannot be judged",
}


def displayable(value: object) -> object:
    """Applied to everything that a template prints: None becomes empty, and control characters are removed."""
    if value is None:
        return ""
    return _UNPRINTABLE.sub("", value) if type(value) is str else value


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".rstrip("0").rstrip(".")


def day(value: date | str | None, precision: str | None = "day") -> str:
    """A date at its precision: `2021`, `Mar 2021` or `4 Mar 2021`."""
    if not value:
        return "undated"
    when = date.fromisoformat(value[:10]) if isinstance(value, str) else value
    return when.strftime(_DATE_FORMATS.get(precision or "", f"{when.day} %b %Y"))


def moment(value: datetime | str | None) -> str:
    if not value:
        return "never"
    when = (datetime.fromisoformat(value) if isinstance(value, str) else value).astimezone(UTC)
    return f"{day(when)}, {when:%H:%M} UTC"


def label(name: str) -> str:
    words = name.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def sentence(message: object) -> str:
    text = str(message)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def reliability(grade: str) -> str:
    return f"{grade}, {_RELIABILITIES[grade]}"


def plain(value: object) -> str:
    """Any stated value as one piece of text."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {plain(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return moment(value)
    return number(value) if isinstance(value, int | float) else "" if value is None else str(value)


def given_in(name: str, parameters: "QueryParams") -> list[str]:
    """The values that the address gives for a parameter, without the empty ones."""
    return list(filter(None, parameters.getlist(name)))


FILTERS = (given_in, number, plural, day, moment, label, sentence, reliability, plain)
