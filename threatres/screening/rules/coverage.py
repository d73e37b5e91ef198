"""What a `clear` rests on: which kinds of source are current, and through when."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.screening.rules.matching import HIT, POSSIBLE

CLEAR, UNCHECKED = "clear", "unchecked"
# Most urgent first.
STATUSES = (HIT, POSSIBLE, UNCHECKED, CLEAR)
_KINDS = {"claim": "leak-site claims", "notice": "filings", "press": "press reports", "directory": "breach directories"}
# A source with fewer records than this, and less than this share of all, is too small to vouch for its kind.
_FEWEST_RECORDS, _LEAST_SHARE = 100, 0.02


class SearchedSource(NamedTuple):
    name: str
    kind: str
    records: int
    # The day that its data reaches.
    day: date
    is_current: bool


class KindCoverage(NamedTuple):
    """How far one kind of source, such as filings, reaches."""

    label: str
    day: date | None
    # How many of its sources are current, and how many it has.
    current: int
    sources: int


class NoMatch(NamedTuple):
    """What is said of a supplier without a match: clear, or unchecked if the store has no current data."""

    status: str
    reason: str


class Coverage(NamedTuple):
    sources: Sequence[SearchedSource]
    # The highest marking among those sources.
    marking: Tlp
    credits: list[str]

    @property
    def current(self) -> dict[str, date]:
        return {source.name: source.day for source in self.sources if source.is_current}

    @property
    def stale(self) -> dict[str, date]:
        return {source.name: source.day for source in self.sources if not source.is_current}

    @property
    def kinds(self) -> list[KindCoverage]:
        found = []
        for kind, label in _KINDS.items():
            sources = [source for source in self._sizeable() if source.kind == kind]
            current = [source for source in sources if source.is_current]
            day = max((source.day for source in current or sources), default=None)
            found.append(KindCoverage(label, day, len(current), len(sources)))
        return found

    @property
    def statement(self) -> str:
        """Such as `current: filings through 2026-03-01; not current: press reports through 2024-06-16`."""
        phrases: dict[str, list[str]] = {"current": [], "not current": [], "not covered": []}
        for label, day, current, sources in self.kinds:
            if current:
                counted = f"{current} of {sources} sources" if sources > 1 else "1 source"
                phrases["current"].append(f"{label} through {day} ({counted})")
            elif sources:
                phrases["not current"].append(f"{label} through {day}")
            else:
                phrases["not covered"].append(label)
        return "; ".join(f"{state}: {', '.join(kinds)}" for state, kinds in phrases.items() if kinds)

    def no_match(self, as_of: date | None, since: date | None) -> NoMatch:
        if not (sizeable := self._sizeable()):
            return NoMatch(UNCHECKED, "the store holds no records; run `threatres run` or `threatres import` first")
        if not any(source.is_current for source in sizeable):
            only = f", except {', '.join(self.current)}, with too few records" if self.current else ""
            advice = f"collect again, or screen old data with --as-of {max(source.day for source in sizeable)}"
            return NoMatch(UNCHECKED, f"no source is current{only}; {advice}")
        period = f"{f' since {since}' if since else ''}{f', as of {as_of}' if as_of else ''}"
        return NoMatch(CLEAR, f"no match{period}; {self.statement}")

    def _sizeable(self) -> list[SearchedSource]:
        fewest = min(_FEWEST_RECORDS, _LEAST_SHARE * sum(source.records for source in self.sources))
        return [source for source in self.sources if source.records >= fewest]
