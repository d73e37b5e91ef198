"""How far an event is corroborated. Sources that copy one another count as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

from threatres.model.records import Report
from threatres.normalize.intervals import DAY_LENGTH

BANDS = LOW, MEDIUM, HIGH = "low", "medium", "high"

# A shorter description is a category, such as "Ransomware", which two sources can each arrive at.
_SHORTEST_COPIED_TEXT = 25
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
        copied.update(_copying_pairs(reports))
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
    return _independent_kinds(sources[:_MOST_SOURCES], frozenset(_copying_pairs(reports)), mirrors)


@lru_cache(maxsize=4096)
def _independent_kinds(sources: tuple[tuple[str, str], ...], copied: Mirrors, mirrors: Mirrors) -> list[str]:
    """`sources` are pairs of a name and a kind."""
    # For each source, the position of the first source that it is not independent of.
    origins = list(range(len(sources)))
    for (left, (left_name, left_kind)), (right, (right_name, right_kind)) in combinations(enumerate(sources), 2):
        pair = min(left_name, right_name), max(left_name, right_name)
        # Filings with several regulators all come from one filer.
        if left_name == right_name or pair in copied or pair in mirrors or left_kind == right_kind == "notice":
            kept, dropped = sorted((origins[left], origins[right]))
            origins = [kept if origin == dropped else origin for origin in origins]
    return [sources[origin][1] for origin in sorted(set(origins))]


def confidence_band(kinds: Sequence[str], named: bool = True) -> str:
    """The band for the kinds of an event's independent sources. `named` is false when every record masks the name."""
    if len(set(kinds)) > 1:
        return HIGH
    return MEDIUM if kinds[0] == "notice" or (named and len(kinds) > 1) else LOW


def _copying_pairs(reports: Sequence[Report]) -> set[tuple[str, str]]:
    """Pairs of sources with an identical time of day, text, or directory entry."""
    holders: dict[object, set[str]] = defaultdict(set)
    for report in reports:
        if len(report.reported) > DAY_LENGTH:
            holders[report.reported].add(report.source)
        elif report.kind == "directory" and report.reported and report.affected:
            holders[report.reported, report.affected].add(report.source)
        if len(report.description) >= _SHORTEST_COPIED_TEXT:
            holders[report.description].add(report.source)
    return {
        pair
        for sources in holders.values()
        if len(sources) > 1
        for pair in combinations(sorted(sources)[:_MOST_SOURCES], 2)
    }
