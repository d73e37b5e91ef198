"""Evidence, apart from the name, that two records tell of the same incident."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.normalize.intervals import Interval, gap
from threatres.normalize.places import region_code

WEEK, MONTH, YEAR = 7, 30, 365
_MOST_PAIRS = 2500
_CLAIM_FOLLOWS_BREACH = 60


class Level(IntEnum):
    NONE = 0
    # Reports of different kinds or regulators, within weeks of each other.
    NEAR = 1
    # The same group and month, or the same breach date.
    FIRM = 2
    # The same distinctive count, the same post, or both dates alike.
    STRONG = 3
    NEVER = 4


class Evidence(NamedTuple):
    level: Level
    left: int
    right: int
    text: str = ""


Circumstance = Callable[[Corpus, Sequence[int], Sequence[int]], Evidence | None]


def is_distinctive(count: int | None) -> bool:
    """Whether two reports are unlikely to share this count by chance. 501 is a stand-in for "500 or more"."""
    if not count or count <= 100 or count in (501, 2**31 - 1):
        return False
    return len(str(count).rstrip("0")) >= 3


def same_day(one: Interval | None, other: Interval | None) -> bool:
    return bool(one and other and one.first == one.last == other.first == other.last)


def same_post(corpus: Corpus, left: int, right: int) -> bool:
    """Whether one catalogue copied the other's post, time of day and all."""
    one, other, record = corpus.reports[left], corpus.reports[right], corpus.records[left]
    timed = record.reported is not None and record.reported.precision == "second"
    return timed and one.reported == other.reported and record.actor == corpus.records[right].actor != ""


def between(corpus: Corpus, left: int, right: int) -> tuple[Level, str]:
    one, other = corpus.records[left], corpus.records[right]
    if not (one.date and other.date) or (one.actor and other.actor and one.actor != other.actor):
        return Level.NONE, ""
    first, second = corpus.reports[left], corpus.reports[right]
    if first.affected == second.affected and is_distinctive(first.affected):
        both_listed = first.kind == second.kind == "directory"
        if both_listed or gap(one.reported or one.date, other.reported or other.date) <= YEAR:
            return Level.STRONG, f"both count {first.affected:,}"
    told_gap = gap(one.reported, other.reported) if one.reported and other.reported else None
    if one.actor and other.actor:
        if same_post(corpus, left, right):
            return Level.STRONG, f"both posted by {one.actor} at {first.reported}"
        if told_gap is not None and told_gap <= MONTH:
            return Level.FIRM, f"both by {one.actor}, {told_gap} days apart"
    if first.kind == second.kind == "claim":
        return Level.NONE, ""
    if one.breach and same_day(one.breach, other.breach):
        crowded = one.breach.first in corpus.crowded_days
        if told_gap is not None and told_gap <= WEEK:
            return Level.FIRM if crowded else Level.STRONG, f"the same breach date, reported {told_gap} days apart"
        return Level.NEAR if crowded else Level.FIRM, "the same breach date"
    if first.source == second.source != "":
        return Level.NONE, ""
    if told_gap is not None and told_gap <= 1 and first.kind == second.kind == "notice":
        return Level.FIRM, "filed with two regulators at once"
    if told_gap is not None and told_gap <= MONTH and "directory" not in (first.kind, second.kind):
        return Level.NEAR, f"reported {told_gap} days apart"
    indexed = (first.kind == "directory" and not one.breach) or (second.kind == "directory" and not other.breach)
    if not indexed and "year" not in (one.date.precision, other.date.precision):
        apart = gap(one.date, other.date)
        if apart <= (MONTH if bool(one.breach) == bool(other.breach) else _CLAIM_FOLLOWS_BREACH):
            return Level.NEAR, f"dated {apart} days apart"
    return Level.NONE, ""


def best(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> Evidence:
    """The strongest evidence between any two of the records. Among very many, some would agree by chance."""
    found = Evidence(Level.NONE, lefts[0], rights[0])
    if len(lefts) * len(rights) <= _MOST_PAIRS:
        for left in lefts:
            for right in rights:
                level, text = between(corpus, left, right)
                if level > found.level and left != right:
                    found = Evidence(level, left, right, text)
                    if level is Level.STRONG:
                        return found
    return found


def same_group(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> Evidence | None:
    """The same group at any time, or two directories, which name a site with or without its domain."""

    def group(node: int) -> str:
        return corpus.records[node].actor or ("directories" if corpus.reports[node].kind == "directory" else "")

    groups = {group(node): node for node in lefts}
    for node in rights:
        if group(node) and group(node) in groups:
            return Evidence(Level.NEAR, groups[group(node)], node, f"both named by {group(node)}")
    return None


def same_region(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> Evidence | None:
    regions = {region_code(corpus.reports[node].region): node for node in lefts if corpus.reports[node].region}
    for node in rights if regions else ():
        if (region := region_code(corpus.reports[node].region)) in regions:
            return Evidence(Level.NEAR, regions[region], node, f"both in {region}")
    return None


def same_regulator(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> Evidence | None:
    filed = {corpus.reports[node].source: node for node in lefts if corpus.reports[node].kind == "notice"}
    for node in rights if filed else ():
        if (source := corpus.reports[node].source) and source in filed:
            return Evidence(Level.NEAR, filed[source], node, f"both file with {source}")
    return None


def listed_side_by_side(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> bool:
    """Whether one source gave both names on one day, which it does for two organisations and not for one."""

    def listings(nodes: Sequence[int]) -> set[tuple[str, str]]:
        return {
            (one.source, one.reported[:10])
            for one in map(corpus.reports.__getitem__, nodes)
            if one.source and one.reported
        }

    return not listings(lefts).isdisjoint(listings(rights))
