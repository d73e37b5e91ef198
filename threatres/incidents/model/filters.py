"""The one event filter, shared by the command line, the pages, the API and the exports."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Literal

from threatres.model.errors import Refusal
from threatres.model.markings import Tlp

EventKind = Literal["claim", "notice", "press", "directory"]
Confidence = Literal["low", "medium", "high"]
LONGEST_TEXT = 200


@dataclass(frozen=True)
class EventFilter:
    """An event must meet every field that is set, and any one value of a tuple."""

    # A name, alias, domain or actor.
    text: str = ""
    # Inclusive. An event dated only to a month or year counts if any of its days does; an undated one never does.
    since: date | None = None
    until: date | None = None
    actor: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    kind: tuple[str, ...] = ()
    country: tuple[str, ...] = ()
    sector: tuple[str, ...] = ()
    confidence: tuple[str, ...] = ()
    repeat_victim: bool | None = None
    watchlist: tuple[str, ...] = ()
    changed_since: datetime | None = None
    # Events with a record from a source marked above this are left out.
    clearance: Tlp = Tlp.RED
    # The reader's groups, or None for all. They decide whose aliases for an actor are known.
    groups: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if len(self.text) > LONGEST_TEXT:
            raise Refusal(f"the search text is longer than {LONGEST_TEXT} characters")
        if self.since and self.until and self.since > self.until:
            raise Refusal(f"the period ends ({self.until}) before it starts ({self.since})")

    def stated(self) -> dict[str, Any]:
        """The fields that the user set, for showing beside a result."""
        given = {name: one for name, one in asdict(self).items() if one not in ("", (), None)}
        return {name: one for name, one in given.items() if name not in ("clearance", "groups")}
