"""How far an event is corroborated. Sources that copy one another speak with one voice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

from threatres.model.records import Report

BANDS = LOW, MEDIUM, HIGH = "low", "medium", "high"

# A shorter description is a category, such as "Ransomware", which two sources can each arrive at.
_OWN_WORDS = 25
# Two sources are mirrors when this many of their shared events, and this share of them, show copying.
_COPIES_SEEN, _COPIED_SHARE = 20, 0.3
_MOST_SOURCES = 30

Mirrors = frozenset[tuple[str, str]]


def find_mirrors(events: Iterable[Sequence[Report]], copies: Mapping[str, Iterable[str]]) -> Mirrors:
    """Sorted pairs of sources that are declared to copy, or that the data shows to."""
    shared: Counter[tuple[str, str]] = Counter()
    copied: Counter[tuple[str, str]] = Counter()
    for reports in events:
        shared.update(combinations(sorted({report.source for report in reports})[:_MOST_SOURCES], 2))
        copied.update(_copied(reports))
    mirrors = {pair for pair, times in copied.items() if times >= max(_COPIES_SEEN, _COPIED_SHARE * shared[pair])}
    families: dict[str, set[str]] = defaultdict(set)
    for source, origins in copies.items():
        for origin in origins:
            families[origin] |= {origin, source}
    return frozenset(mirrors).union(*(combinations(sorted(family), 2) for family in families.values()))


def independent_sources(reports: Sequence[Report], mirrors: Mirrors) -> list[str]:
    """The kind of each independent source of one event. A copy takes the kind of the report that came first."""
    if len(reports) == 1:
        return [reports[0].kind]
    sources = tuple(dict.fromkeys([(report.source, report.kind) for report in reports]))
    return _voices(sources[:_MOST_SOURCES], frozenset(_copied(reports)), mirrors)


@lru_cache(maxsize=4096)
def _voices(sources: tuple[tuple[str, str], ...], copied: Mirrors, mirrors: Mirrors) -> list[str]:
    voice = list(range(len(sources)))
    for (at, (one, kind)), (other_at, (other, other_kind)) in combinations(enumerate(sources), 2):
        pair = min(one, other), max(one, other)
        # Filings with several regulators are all the word of one filer.
        if one == other or pair in copied or pair in mirrors or kind == other_kind == "notice":
            kept, dropped = sorted((voice[at], voice[other_at]))
            voice = [kept if first == dropped else first for first in voice]
    return [sources[first][1] for first in sorted(set(voice))]


def confidence_band(kinds: Sequence[str], named: bool = True) -> str:
    """From the kind of each voice. Caps come first and evidence last, so only another kind of evidence lifts a cap."""
    level = min(len(kinds), len(BANDS)) - 1
    # Agreement within one kind is capped, and so is an event whose victim no record names in full.
    level = min(level, BANDS.index(MEDIUM if named else LOW))
    if len(set(kinds)) > 1:
        return HIGH
    return MEDIUM if kinds[0] == "notice" else BANDS[level]


def _copied(reports: Sequence[Report]) -> set[tuple[str, str]]:
    """Pairs of sources with an identical time of day, text, or directory entry."""
    holders: dict[object, set[str]] = defaultdict(set)
    for report in reports:
        if len(report.reported) > 10:
            holders[report.reported].add(report.source)
        elif report.kind == "directory" and report.reported and report.affected:
            holders[report.reported, report.affected].add(report.source)
        if len(report.description) >= _OWN_WORDS:
            holders[report.description].add(report.source)
    return {
        pair
        for sources in holders.values()
        if len(sources) > 1
        for pair in combinations(sorted(sources)[:_MOST_SOURCES], 2)
    }
