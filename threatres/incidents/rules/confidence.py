"""How far an event is corroborated. Sources that copy one another count as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from itertools import combinations, permutations, product, starmap
from typing import NamedTuple

from threatres.model.records import Report
from threatres.normalize.intervals import DAY_LENGTH

BANDS = LOW, MEDIUM, HIGH = "low", "medium", "high"
MEANINGS = {
    LOW: "One unofficial source",
    MEDIUM: "An official notice, or independent sources of one kind",
    HIGH: "Independent sources of different kinds agree",
}

# A shorter description is a category, such as "Ransomware", which two sources can each arrive at.
_SHORTEST_COPIED_TEXT = 25
# Two sources are mirrors when this many of their shared events, and this share of them, show copying.
_COPIES_SEEN, _COPIED_SHARE = 20, 0.3
# A table can have a different source in every row, and the work grows with the square of their number.
_MOST_SOURCES = 30

# For each source, the sources that it copies or that copy it.
Mirrors = Mapping[str, Set[str]]
# The name and the kind of a source.
_Voice = tuple[str, str]


class Corroboration(NamedTuple):
    independent_sources: int
    confidence: str


_ONE_NOTICE, _ONE_OTHER_REPORT = Corroboration(1, MEDIUM), Corroboration(1, LOW)


class MirrorCounts:
    """For each pair of sources: how many events they share, and in how many of those one copies the other."""

    def __init__(self) -> None:
        self.shared: Counter[tuple[str, str]] = Counter()
        self.copied: Counter[tuple[str, str]] = Counter()

    def add(self, reports: Sequence[Report]) -> None:
        """Count the reports of one event."""
        by_voice: dict[_Voice, set[object]] = defaultdict(set)
        for report in reports:
            by_voice[report.source, report.kind].update(_marks(report))
        for left, right in combinations(sorted(by_voice)[:_MOST_SOURCES], 2):
            if left[0] != right[0]:
                self.shared[left[0], right[0]] += 1
                if not by_voice[left].isdisjoint(by_voice[right]):
                    self.copied[left[0], right[0]] += 1

    def mirrors(self, copies: Mapping[str, Iterable[str]]) -> Mirrors:
        """The sources that the counts show to copy, and those that are declared to. `copies` gives their origins."""
        families: dict[object, set[str]] = defaultdict(set)
        for pair, times in self.copied.items():
            if times >= max(_COPIES_SEEN, _COPIED_SHARE * self.shared[pair]):
                families[pair].update(pair)
        for source, origins in copies.items():
            for origin in origins:
                families[origin] |= {origin, source}
        mirrors: dict[str, set[str]] = {}
        for family in families.values():
            for source, other in permutations(family, 2):
                mirrors.setdefault(source, set()).add(other)
        return mirrors


def corroboration(reports: Sequence[Report], mirrors: Mirrors, named: bool = True) -> Corroboration:
    """`named` is false when every record masks the name.

    Both results rest only on pairs of reports that are independent of one another. A further report can add such
    pairs and cannot take one away, so it never lowers either.
    """
    if len(reports) == 1:
        return _ONE_NOTICE if reports[0].kind == "notice" else _ONE_OTHER_REPORT
    marks: dict[_Voice, set[frozenset[object]]] = defaultdict(set)
    for report in reports:
        marks[report.source, report.kind].add(_marks(report))
    voices = tuple(sorted(marks))
    independent = [
        (left, right)
        for left, right in combinations(voices[:_MOST_SOURCES], 2)
        if _may_be_independent(left, right, mirrors)
        and any(starmap(frozenset.isdisjoint, product(marks[left], marks[right])))
    ]
    return _graded(voices, frozenset(independent), named)


# Few combinations of sources occur.
@lru_cache(maxsize=1 << 14)
def _graded(voices: tuple[_Voice, ...], independent: frozenset[tuple[_Voice, _Voice]], named: bool) -> Corroboration:
    if any(left_kind != right_kind for (_, left_kind), (_, right_kind) in independent):
        band = HIGH
    else:
        band = MEDIUM if (named and independent) or any(kind == "notice" for _, kind in voices) else LOW
    return Corroboration(_most_independent(voices[:_MOST_SOURCES], independent) if independent else 1, band)


def _may_be_independent(left: _Voice, right: _Voice, mirrors: Mirrors) -> bool:
    (left_name, left_kind), (right_name, right_kind) = left, right
    # Filings with several regulators all come from one filer.
    is_one_filer = left_kind == right_kind == "notice"
    return left_name != right_name and not is_one_filer and right_name not in mirrors.get(left_name, ())


@lru_cache(maxsize=1 << 14)
def _most_independent(voices: tuple[_Voice, ...], independent: frozenset[tuple[_Voice, _Voice]]) -> int:
    """The size of the largest set of these sorted sources in which every pair is independent."""
    if not voices:
        return 0
    first, rest = voices[0], voices[1:]
    compatible = tuple(voice for voice in rest if (first, voice) in independent)
    with_first = 1 + _most_independent(compatible, independent)
    return with_first if compatible == rest else max(with_first, _most_independent(rest, independent))


def _marks(report: Report) -> frozenset[object]:
    """What only a copy of a report would share: its time of day, its text, or its directory entry."""
    own: list[object] = [report.description] if len(report.description) >= _SHORTEST_COPIED_TEXT else []
    if len(report.reported) > DAY_LENGTH:
        own.append(report.reported)
    elif report.kind == "directory" and report.reported and report.affected:
        own.append((report.reported, report.affected))
    return frozenset(own)
