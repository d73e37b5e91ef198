"""Finds the names of which one is a part of the other, or stands for it."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import combinations, filterfalse
from typing import NamedTuple

from threatres.incidents.rules.victims import keys
from threatres.incidents.rules.victims.candidates import sharing_rare_word
from threatres.incidents.rules.victims.finder import MOST_NAMES_IN_BLOCK, KeyPair, finds, pairs_in
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.model.values import Value
from threatres.normalize.names import GENERIC_WORDS, MIN_INITIALS, MIN_KEY_LENGTH, initials_of

MOST_EXTENSIONS = 40
# A key this long that ends inside a word of another name may have been cut to fit a column.
SHORTEST_CUT_KEY = 24


class Overlap(Enum):
    RARE_WORD = auto()
    START = auto()
    END = auto()


class OverlappingKeys(Value, frozen=True):
    short: str
    long: str
    overlap: Overlap


class SamePlacedWords(NamedTuple):
    key: str
    placed: keys.PlacedName
    other_key: str
    # None when the other name holds no place.
    other_placed: keys.PlacedName | None


class NameInTitle(NamedTuple):
    key: str
    # Its place among the title's tokens.
    start: int
    end: int


# The key of a title, and the names that it holds: from its start onwards, and the longer first.
NamesInTitle = tuple[str, list[NameInTitle]]


@finds("a name with a country, nationality or state at one end, and the names with its other words")
def sharing_placed_words(index: VictimIndex) -> Iterator[SamePlacedWords]:
    placed = {key: found for key, core in index.cores.items() if (found := keys.placed_name(core))}
    blocks: dict[str, list[str]] = defaultdict(list)
    for key, name in placed.items():
        blocks[keys.placed_words_key(name.rest)].append(key)
    placed_words = {word for name in placed.values() for word in name.rest} | keys.OPTIONAL_WORDS
    for key, core in index.cores.items():
        if placed_words.issuperset(core) and key not in placed:
            for placed_key in blocks.get(keys.placed_words_key(core), ()):
                yield SamePlacedWords(placed_key, placed[placed_key], key, None)
    for block in blocks.values():
        by_place: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in block if len(block) > 1 else ():
            by_place[placed[key].country, placed[key].state].append(key)
        yield from (
            SamePlacedWords(key, placed[key], other, placed[other]) for key, other in pairs_in(by_place.values())
        )


@finds("a claim's or press report's title that reads as a headline or a list, and the names that it holds")
def named_in_headline(index: VictimIndex) -> Iterator[NamesInTitle]:
    reports = index.corpus.reports
    for (key, name), node in zip(index.names.items(), index.first_nodes, strict=True):
        tokens, kind = name.tokens, reports[node].kind
        if keys.is_read_as_headline(name, kind):
            found = [
                NameInTitle(inner, start, end)
                for start, end, inner in keys.inner_names(tokens)
                if index.is_known(inner) and keys.can_be_a_name(tokens[start:end])
            ]
            if found:
                yield key, found


@finds("a name from the press, and the names with the same first word")
def sharing_first_word(index: VictimIndex) -> Iterator[tuple[str, list[str]]]:
    blocks: dict[str, list[str]] = defaultdict(list)
    for key, core in index.cores.items():
        if len(core) > 1 and core[0] not in GENERIC_WORDS:
            blocks[core[0]].append(key)
    for word, block in blocks.items():
        is_alone = len(block) == 1 and word not in index.short_names
        if not is_alone and len(block) <= MOST_NAMES_IN_BLOCK and not keys.is_place([word]):
            for key in block if len(block) > 1 else ():
                if index.has_kind(key, "press"):
                    yield key, [other for other in block if other != key]
            if word in index.short_names:
                yield word, block


@finds("a name, and the titles that are just its initials")
def spelled_by_initials(index: VictimIndex) -> Iterator[tuple[str, list[str]]]:
    blocks: dict[str, list[str]] = defaultdict(list)
    for key, name in index.names.items():
        if len(name.tokens) >= MIN_INITIALS:
            for initials in initials_of(name.tokens):
                if initials in index.short_names or initials in index.by_key:
                    blocks[initials].append(key)
    return (block for block in sorted(blocks.items()) if len(block[1]) <= MOST_NAMES_IN_BLOCK)


@finds("a long name, and the longer ones that start with it")
def sharing_long_start(index: VictimIndex) -> Iterator[KeyPair]:
    blocks: dict[str, list[str]] = defaultdict(list)
    for key in index.names:
        if len(key) >= SHORTEST_CUT_KEY:
            blocks[key[:SHORTEST_CUT_KEY]].append(key)
    for block in blocks.values():
        if 1 < len(block) <= MOST_EXTENSIONS:
            yield from ((short, long) for short, long in combinations(sorted(block), 2) if long.startswith(short))


@finds("names that share a rare word, and a name that starts or ends another")
def overlapping(index: VictimIndex) -> Iterator[OverlappingKeys]:
    yield from (OverlappingKeys(short, long, Overlap.RARE_WORD) for short, long in sharing_rare_word.find(index))
    names, labels = index.names, index.domains_by_label
    by_start: dict[str, list[str]] = defaultdict(list)
    by_end: dict[str, list[str]] = defaultdict(list)
    for key, name in names.items():
        if len(name.tokens) > 1:
            for start in keys.name_starts(name.tokens):
                if start in names or start in labels:
                    by_start[start].append(key)
            for end in keys.name_ends(name.tokens):
                if end in names:
                    by_end[end].append(key)
    for label in filterfalse(names.__contains__, labels):
        for start in keys.label_starts(label, index.rarity):
            if start in names:
                by_start[start].append(label)
    for overlap, blocks in ((Overlap.START, by_start), (Overlap.END, by_end)):
        for short, longer in sorted(blocks.items()):
            if len(short) >= MIN_KEY_LENGTH and len(longer) <= MOST_EXTENSIONS:
                yield from (OverlappingKeys(short, long, overlap) for long in sorted(longer))
