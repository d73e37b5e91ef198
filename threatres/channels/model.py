"""Messages, their places in the outbox, and cleaning the outside text that they quote."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from threatres.model.markings import Tlp

_HIDDEN_SERVICE = re.compile(r"\w(?:\.|\[\.\]|\(\.\))(?:onion|i2p)\b|[a-z2-7]{55}d\b", re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://([^\s/?#]*)\S*", re.IGNORECASE)
_DOT_IN_HOST = re.compile(r"(?<=\w)[.。．｡](?=[^\W\d_]{2})|(?<=\d)\.(?=\d{1,3}\.\d)")
_SCHEME = re.compile(r"(?<=[^\W\d]):(?=\S)")
_LONGEST_LINE = 600
REMOVED = "[address removed]"


@dataclass(frozen=True)
class Message:
    """All of it is plain text. Each channel's format escapes it."""

    title: str
    lines: Sequence[str] = ()
    # incident, update, correction, digest, report, withheld, operations or test
    kind: str = "operations"
    tlp: Tlp = Tlp.CLEAR
    # A JSON object for programs. Only the generic webhook sends it.
    data: Mapping[str, object] | None = None
    # A page of the dashboard. It comes from the settings, so it is the one address that is sent as a link.
    link: str | None = None
    # The sources that it quotes. If one is later marked higher, the stored message is hidden with it.
    sources: Sequence[str] = ()
    # A page of HTML, which an e-mail carries as a file.
    attachment: str | None = None


@dataclass(frozen=True)
class QueuedMessage:
    """A message that waits in the outbox."""

    id: int
    delivery_id: str
    title: str
    lines: list[str]
    kind: str
    tlp: Tlp
    data: Mapping[str, object]
    link: str | None
    attachment: str | None
    attempts: int
    # The channel's fingerprint and the error at the last attempt. Both are None before the first.
    fingerprint: str | None
    error: str | None
    # None when no retry is planned.
    seconds_until_due: float | None
    # Since the last attempt to send anything to this channel; None if there was none.
    seconds_channel_idle: float | None

    @property
    def message(self) -> Message:
        return Message(self.title, self.lines, self.kind, self.tlp, self.data, self.link, attachment=self.attachment)

    def is_due(self, channel_fingerprint: str) -> bool:
        """Whether it is time to try it, or the channel's settings have changed since the last attempt."""
        is_time = self.seconds_until_due is not None and self.seconds_until_due <= 0
        return is_time or self.fingerprint != channel_fingerprint


@dataclass(frozen=True)
class UnsentCounts:
    waiting: int
    rejected: int


@dataclass(frozen=True)
class ChannelStatus:
    name: str
    # Messages that wait, or that it has rejected.
    unsent: int = 0
    # Why the oldest of those that were tried was not delivered, or what is wrong with its settings.
    error: str | None = None
    last_sent_at: datetime | None = None


@dataclass(frozen=True)
class Delivery:
    """The state of one message in the outbox."""

    id: str
    channel: str
    kind: str
    title: str
    state: str
    attempts: int
    queued_at: datetime
    retry_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class DeliveryDetails(Delivery):
    """The command line shows these fields too."""

    tlp: Tlp
    attempted_at: datetime | None


def one_line(text: str, longest: int = _LONGEST_LINE) -> str:
    """Remove control, direction and zero-width characters, hidden-service addresses, and the paths of URLs."""
    spaced = " ".join(text[: 4 * longest].split())
    line = spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))
    line = " ".join(REMOVED if _HIDDEN_SERVICE.search(word) else word for word in line.split(" "))
    line = _URL.sub(r"\1", line) if "://" in line else line
    return line if len(line) <= longest else line[: longest - 1] + "…"


def defanged(text: str, longest: int = _LONGEST_LINE) -> str:
    """Like `one_line`, and written so that no chat or mail client finds a link or a mention: `evil[.]com`, `[at]`."""
    return _SCHEME.sub("[:]", _DOT_IN_HOST.sub("[.]", one_line(text, longest))).replace("@", "[at]")
