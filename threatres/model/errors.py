"""Errors that a user can act on. Front ends show their message, as one line, and no traceback."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

_LONGEST_QUOTE = 80
# A longer list of the possible values is not shown.
_MOST_LISTED = 60
_LEAST_SIMILARITY = 0.7


class Refusal(Exception):
    """Something threatres will not or cannot do. The message names the cause."""


class BadPayload(Refusal):
    """Bytes that are not the data they were meant to be."""


class NotFound(Refusal):
    """An id or name that the store does not hold."""


def error_text(error: Exception, named_file: str | None = None) -> str:
    """An error's message. One from the operating system names its file, unless the caller has named that already."""
    if not isinstance(error, OSError):
        return str(error)
    return os_reason(error) if error.filename in (None, named_file) else f"{error.filename}: {os_reason(error)}"


def os_reason(error: OSError) -> str:
    """In plain words, without the error's number or its file."""
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "no such file"
    if isinstance(error, IsADirectoryError):
        return "it is a folder; name a file"
    return error.strerror.lower() if error.strerror else str(error)


def unknown_value(what: str, text: str, known: Collection[str], otherwise: str = "") -> Refusal:
    """A refusal that suggests the nearest of the `known` values, and lists them all if they are few.

    `known` can map other spellings to the value to suggest. `otherwise` is the advice when there are too many to list.
    """
    spellings = known.items() if isinstance(known, Mapping) else zip(known, known, strict=True)
    values = {spelling.lower(): value for spelling, value in spellings}
    text = text[:_LONGEST_QUOTE]
    near = get_close_matches(text.lower(), values, n=1, cutoff=_LEAST_SIMILARITY)
    listed = dict.fromkeys(values.values())
    advice = [f"did you mean {values[near[0]]}?"] if near else []
    if len(listed) <= _MOST_LISTED:
        advice.insert(0, f"choose from {', '.join(listed)}" if listed else "there is none to choose from")
    elif otherwise and not near:
        advice.append(otherwise)
    return Refusal("; ".join([f"no {what} {text!r}", *advice]))


def among(what: str, text: str, known: Collection[str]) -> str:
    """The known value that the text names, whatever its letter case, and with spaces or hyphens for underscores."""

    def key(spelling: str) -> str:
        return spelling.strip().lower().replace(" ", "_").replace("-", "_")

    if found := text if text in known else next((name for name in known if key(name) == key(text)), None):
        return found
    raise unknown_value(what, text, known)
