"""A message, whatever the channel, and making outside text harmless in one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from threatres.model.markings import Tlp

_HIDDEN_SERVICE = re.compile(r"\w(?:\.|\[\.\]|\(\.\))(?:onion|i2p)\b|[a-z2-7]{55}d\b", re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://([^\s/?#]*)\S*", re.IGNORECASE)
_DOT_IN_HOST = re.compile(r"(?<=\w)[.。．｡](?=[^\W\d_]{2})|(?<=\d)\.(?=\d{1,3}\.\d)")
_SCHEME = re.compile(r"(?<=[^\W\d]):(?=\S)")
_LONGEST_LINE = 600
REMOVED = "[address removed]"


class Message(NamedTuple):
    """Plain text throughout: each channel's format escapes it."""

    title: str
    lines: Sequence[str] = ()
    # incident, update, correction, digest, withheld, operations or test
    kind: str = "operations"
    tlp: Tlp = Tlp.CLEAR
    # For programs. Only the generic webhook carries it.
    data: Mapping[str, Any] | None = None


def one_line(text: str, longest: int = _LONGEST_LINE) -> str:
    """Without control, direction or zero-width characters, hidden services or the paths of URLs."""
    spaced = " ".join(text[: 4 * longest].split())
    line = spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))
    line = " ".join(REMOVED if _HIDDEN_SERVICE.search(word) else word for word in line.split(" "))
    line = _URL.sub(r"\1", line) if "://" in line else line
    return line if len(line) <= longest else line[: longest - 1] + "…"


def inert(text: str, longest: int = _LONGEST_LINE) -> str:
    """One line in which no client finds a link or a mention."""
    return _SCHEME.sub("[:]", _DOT_IN_HOST.sub("[.]", one_line(text, longest))).replace("@", "[at]")
