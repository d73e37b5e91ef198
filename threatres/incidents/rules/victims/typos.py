"""The rule that joins names which differ by a typing error."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz.distance import OSA, Levenshtein

from threatres.incidents.rules.circumstances import listed_side_by_side, same_region
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, NEAR, NONE, STRONG, EvidenceLevel
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.comparing import (
    MANY_WORDS,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.finder import KeyPair
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_words import (
    LONGEST_INITIALS,
)
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    VictimOutcome,
    WeighedLikeness,
    judge_by_evidence,
)
from threatres.incidents.rules.victims.weights import DISTINCTIVE, SPECIFIC, name_weight
from threatres.normalize.names import (
    GENERIC_WORDS,
    SMALL_WORDS,
    is_generic,
)

_DIGITS = re.compile(r"\d+")
# In shorter words, two edits make another word, unless they only swap letters.
_SHORTEST_WORD_WITH_TWO_EDITS = 5
# An edit in a word this long is more likely a typing error than another word.
_LONG_WORD = 6
# A spelling that more names than this have is not a typing error.
MOST_NAMES_WITH_TYPO = 2
_SIDE_BY_SIDE_CONFIDENCE = 0.3


def _typo(index: VictimIndex, pair: KeyPair) -> Iterator[NameLikeness]:
    left, right = pair
    both_have_domains = all(index.has_domain(key) or key not in index.names for key in pair)
    if both_have_domains or _DIGITS.findall(left) != _DIGITS.findall(right):
        return
    if (needs := _typo_needs(index, left, right)) is not None:
        for lefts in index.groups_spelling(left):
            for rights in index.groups_spelling(right):
                yield NameLikeness(needs, lefts, rights, f"{left}, {right}", (same_region,))


def _typo_needs(index: VictimIndex, left: str, right: str) -> EvidenceLevel | None:
    """None when the difference is not a typing error. Either key may be a domain's label, which has no words."""
    edits = Levenshtein.editops(left, right)
    positions = {left: [edit.src_pos for edit in edits], right: [edit.dest_pos for edit in edits]}
    edited_by_name = [
        {_word_at(index.names[key].tokens, position) for position in positions[key]}
        for key in positions
        if key in index.names
    ]
    edited, both_are_names = set().union(*edited_by_name), len(edited_by_name) > 1
    shortest, longest = min(map(len, edited)), max(map(len, edited))
    if longest < _SHORTEST_WORD_WITH_TWO_EDITS and len(edits) > 1 and sorted(left) != sorted(right):
        return None
    # Different initials mean different firms, unless they are a piece of a long word in the other name.
    has_initials = any(len(word) <= LONGEST_INITIALS and word not in SMALL_WORDS for word in edited)
    is_respaced = both_are_names and any(len(words) == 1 and len(min(words)) >= _LONG_WORD for words in edited_by_name)
    if has_initials and not is_respaced:
        return None
    # So do two real words, such as East and West, unless one is the plural of the other.
    if both_are_names and is_generic(edited) and not any(f"{word}s" in edited for word in edited):
        return None
    is_one_edit = OSA.distance(left, right) == 1
    if shortest < _LONG_WORD:
        return FIRM if is_one_edit else STRONG
    if both_are_names:
        tokens = index.names[left].tokens
        if _is_misspelt_common_word(index, tokens, edited):
            return NONE
        if is_one_edit and _is_misspelt_proper_name(index, tokens, edited):
            return NONE
        if is_one_edit and name_weight(index.rarity, tokens) >= DISTINCTIVE:
            return NEAR
    return FIRM


def _is_misspelt_common_word(index: VictimIndex, tokens: Sequence[str], edited: set[str]) -> bool:
    """Whether one spelling is a generic word, the other is hardly used, and the rest of the name identifies it."""
    rest = [token for token in tokens if token not in edited]
    return (
        not GENERIC_WORDS.isdisjoint(edited)
        and min(index.rarity.names_with.get(word, 0) for word in edited) <= MOST_NAMES_WITH_TYPO
        and (len(rest) >= MANY_WORDS or not is_generic(rest))
    )


def _is_misspelt_proper_name(index: VictimIndex, tokens: Sequence[str], edited: set[str]) -> bool:
    """Whether only this name has one of the spellings, and the rest of the name identifies it."""
    rest = [token for token in tokens if token not in edited]
    is_unique = min(index.rarity.names_with.get(word, 0) for word in edited) == 1
    return is_unique and name_weight(index.rarity, rest) >= SPECIFIC and not is_generic(rest)


def _word_at(tokens: Sequence[str], position: int) -> str:
    """The word that holds a position in the key, or the last word for a position past its end."""
    for token in tokens:
        if (position := position - len(token)) < 0:
            break
    return token


def _judge_typos(corpus: Corpus, likenesses: Iterable[WeighedLikeness]) -> Iterator[VictimOutcome]:
    for weighed in likenesses:
        level, likeness = weighed.evidence.level, weighed.likeness
        if level is NONE and weighed.needs >= FIRM:
            # Unrelated names are often one letter apart, and would fill the review queue.
            continue
        if level is FIRM and weighed.needs <= FIRM and listed_side_by_side(corpus, likeness.lefts, likeness.rights):
            yield weighed.declined("one source lists both names on one day")._replace(
                confidence=_SIDE_BY_SIDE_CONFIDENCE
            )
        else:
            yield from judge_by_evidence(corpus, [weighed])


TYPO = VictimRule(
    name="typo",
    sentence="the names differ by a typing error",
    branches=(
        VictimBranch(
            name="edited",
            candidates=candidates.few_edits_apart,
            needs="the same digits and initials; nothing more for a misspelt common word, otherwise near to strong",
            test=_typo,
            judge=_judge_typos,
            strength=0.65,
        ),
    ),
)
