"""Names that differ and may be one organisation: longer and shorter forms, and arms of one brand.

Each search gives cores.
"""

from collections.abc import Iterator
from itertools import takewhile

from threatres.normalize import vocabulary
from threatres.normalize.names import SMALL_WORDS
from threatres.normalize.rarity import SHORTEST_WORD
from threatres.screening.rules.index import SHORTEST_GLUED_START, SpellingIndex
from threatres.screening.rules.words import (
    COMMON_WORDS,
    NEUTRAL_WORDS,
    PLAIN_WORDS,
    SURNAMES,
    Words,
    glued_starts,
    is_plain,
    share_a_trade,
)

# The bits that several words need to mean one organisation at the start of a name.
_LEADING_BITS = 17.0
# A word that more names have than this is no brand, even when it is some victim's whole name.
_MOST_NAMES_WITH_BRAND = 40
# Whatever follows this many letters of a name that is written without spaces, it is the same name.
_GLUED_LETTERS = 12
# A brand this long is coined, so it marks one group whatever follows it.
_SHORTEST_COINED_WORD = 8
_MOST_WORDS, _LONG_NAME_WORDS, _MOST_BRANDS_IN_NAME = 8, 3, 2
_LOCAL_BODIES = vocabulary.words("local_bodies") | vocabulary.words("public_bodies")
_COLLEGES = frozenset({"university", "college"})
_HEADLINE_CUES = vocabulary.words("headline_cues")
_HEADLINE_WORDS = _HEADLINE_CUES | vocabulary.words("headline_words")


def shorter_forms(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The names that are a part of this one, as `Norvale` is of `Norvale Freight` and of `Tessaro Norvale`."""
    words = words[:_MOST_WORDS]
    own_words = sum(word not in PLAIN_WORDS for word in words)
    for end in range(1, len(words) + 1):
        start, rest = words[:end], words[end:]
        if rest and index.with_core(core := "".join(start)) and _may_stand_for(start, rest, index):
            yield core
        for first in range(1, end - (own_words > _MOST_BRANDS_IN_NAME)):
            if index.with_core(core := "".join(words[first:end])) and index.is_distinctive(words[first:end]):
                yield core
    yield from (start for start in glued_starts(words[0]) if index.with_core(start) and index.is_brand(start))


def leading_brands(tokens: Words) -> Iterator[Words]:
    """The starts of a name that may be the whole name of its group, as `Norvale` of `Norvale Drug Services`."""
    for end in range(1, min(len(tokens), _MOST_WORDS)):
        start, rest = tokens[:end], tokens[end:]
        if start[-1] in SMALL_WORDS or (end == 1 and (start[0] in COMMON_WORDS or len(start[0]) < SHORTEST_WORD)):
            continue
        is_coined = len("".join(start)) >= _SHORTEST_COINED_WORD and rest[0] not in SURNAMES
        if not (is_plain(start) or _is_local_body(rest, start)) and (is_coined or is_plain(rest)):
            yield start


def longer_forms(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The names that hold this one, as `Norvale Freight` and `Tessaro Norvale` hold `Norvale`."""
    is_long = len("".join(words)) >= _GLUED_LETTERS and not is_plain(words)
    for other, rest in index.continuations(words):
        if is_long if rest is None else rest and _may_be_continued(words, rest, index):
            yield other
    if own := [word for word in words if word not in PLAIN_WORDS and len(word) >= SHORTEST_WORD]:
        yield from _sharing_words(words, min(own, key=index.names_with), index)


def same_brand(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The names that start as this one does and then differ, as two arms of one group do."""
    for end in range(1, min(len(words), _MOST_WORDS)):
        start, ours = words[:end], words[end:]
        if _may_be_brand(start, ours, index):
            for other, theirs in index.continuations(start):
                if theirs and (end == 1 if theirs[0] == ours[0] else are_arms(start, ours, theirs, index)):
                    yield other
    # A maker can stand before its product, as in `Tessaro Norvale`.
    if len(words) == _MOST_BRANDS_IN_NAME and len(words[1]) >= SHORTEST_GLUED_START and index.is_distinctive(words[1:]):
        yield from (other for other, rest in index.continuations(words[1:]) if rest and NEUTRAL_WORDS.issuperset(rest))


def are_arms(start: Words, ours: Words, theirs: Words, index: SpellingIndex) -> bool:
    """Whether two endings after the same start may belong to one group."""
    if _is_local_body(theirs, (*start, *ours)):
        return False
    is_neutral = [NEUTRAL_WORDS.issuperset(ending) for ending in (ours, theirs)]
    is_trade = [ending[0] in PLAIN_WORDS for ending in (ours, theirs)]
    is_one_trade = all(is_trade) and share_a_trade(ours, theirs)
    if len(start) > 1:
        is_a_victim = bool(index.with_core("".join(start))) and not is_plain(start)
        return index.is_distinctive(start) or is_a_victim or is_one_trade or all(is_neutral)
    (word,) = start
    if not index.is_brand(word):
        return False
    if index.is_distinctive(start) or (len(word) > SHORTEST_WORD and index.with_core(word)):
        return (any(is_trade) or len(word) >= _SHORTEST_COINED_WORD) and SURNAMES.isdisjoint((ours[0], theirs[0]))
    if len(word) <= SHORTEST_WORD:
        return is_one_trade or (all(is_trade) and any(is_neutral))
    return is_one_trade or any(is_neutral) or (is_plain(theirs) and not is_trade[0] and ours[0] not in SURNAMES)


def _can_lead(words: Words, index: SpellingIndex) -> bool:
    return index.bits(words) >= _LEADING_BITS


def _is_parted(ours: Words, theirs: Words, index: SpellingIndex) -> bool:
    """Whether a name that has all of a supplier's words starts as it does, with words that are the supplier's own."""
    if len(ours) == 1 or theirs[0] != ours[0] or not _can_lead(ours, index):
        return False
    if theirs[:2] == ours[:2]:
        return not is_plain(ours[:2])
    return PLAIN_WORDS.isdisjoint(ours) and not COMMON_WORDS.issuperset(ours)


def _may_be_brand(start: Words, rest: Words, index: SpellingIndex) -> bool:
    if len(start) == 1:
        return index.is_brand(start[0])
    return (_can_lead(start, index) and not is_plain(start)) or NEUTRAL_WORDS.issuperset(rest)


def _may_stand_for(start: Words, rest: Words, index: SpellingIndex) -> bool:
    """Whether a victim's whole name may be short for a supplier's longer one."""
    if len(start) > 1:
        return not (is_plain(start) and _is_local_body(rest, start))
    (word,) = start
    if word in PLAIN_WORDS:
        return False
    if _is_local_body(rest, start):
        return not _COLLEGES.isdisjoint(rest) and bool(index.with_domain(f"{word}.edu"))
    if len(word) < SHORTEST_WORD or word in SURNAMES:
        # Another name after a surname makes a partnership.
        return rest[0] in PLAIN_WORDS
    if index.names_with(word) <= _MOST_NAMES_WITH_BRAND or NEUTRAL_WORDS.issuperset(rest):
        return True
    # A platform's name is frequent because other victims' titles mention it. Its domain shows that it is a brand.
    return word not in COMMON_WORDS and bool(index.with_domain(f"{word}.com"))


def _may_be_continued(words: Words, rest: Words, index: SpellingIndex) -> bool:
    """Whether a supplier's whole name may be short for a victim's longer one."""
    if len(words) > 1:
        is_plain_ending = is_plain(rest) and not _is_local_body(rest, words)
        is_headline = _HEADLINE_CUES.intersection(takewhile(_HEADLINE_WORDS.__contains__, rest))
        return bool(is_plain_ending or is_headline or len(words) >= _LONG_NAME_WORDS or _can_lead(words, index))
    (word,) = words
    if word in PLAIN_WORDS:
        return False
    if _is_local_body(rest, words):
        # In `Gessimar Tarnbury Hospital`, the second word is the place.
        is_place = not (rest[0] in COMMON_WORDS or rest[0] in _LOCAL_BODIES)
        return is_place and len(word) >= _SHORTEST_COINED_WORD and index.is_brand(word)
    if NEUTRAL_WORDS.issuperset(rest):
        return True
    if word in COMMON_WORDS or len(word) <= SHORTEST_WORD:
        return rest[0] in PLAIN_WORDS and (len(word) >= SHORTEST_WORD or not word.isalpha())
    return index.is_brand(word) or rest[0] in PLAIN_WORDS


def _sharing_words(words: Words, rarest: str, index: SpellingIndex) -> Iterator[str]:
    """The names that have all of this one's words in any order, or whose words it all has."""
    ours, is_distinctive = set(words), index.is_distinctive(words) or (len(words) == 1 and index.is_brand(rarest))
    if len(words) == 1 and not is_distinctive:
        return
    for other in index.cores_with(rarest):
        theirs = index.words_of(other)
        if ours.issubset(theirs):
            is_inside = theirs[0] != words[0] and len(rarest) > SHORTEST_WORD
            is_found = ours == set(theirs) or (is_distinctive and (is_inside or len(words) > 1))
            if is_found or _is_parted(words, theirs, index):
                yield other
        elif len(theirs) > 1 and ours.issuperset(theirs) and index.is_distinctive(theirs):
            yield other


def _is_local_body(ending: Words, ours: Words) -> bool:
    """Whether an ending makes a name that of a county, a school or the like, which is named after its place."""
    return not _LOCAL_BODIES.isdisjoint(ending) and _LOCAL_BODIES.isdisjoint(ours)
