"""The rules that join names with the same words, in another form or another order."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Prefix

from threatres.incidents.rules.circumstances import same_region, same_year
from threatres.incidents.rules.evidence import FIRM, NEAR, NEVER, NONE, EvidenceLevel
from threatres.incidents.rules.victims import candidates, name_parts
from threatres.incidents.rules.victims.comparing import (
    MANY_WORDS,
    added_words,
    likeness_of,
    local_circumstances,
    lost_words,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.finder import KeyPair
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_words import (
    DISTINGUISHING_ENDINGS,
)
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
)
from threatres.incidents.rules.victims.places_in_names import same_place
from threatres.incidents.rules.victims.weights import DISTINCTIVE, SPECIFIC, UNMISTAKABLE, name_weight
from threatres.normalize.names import (
    GENERIC_WORDS,
    is_generic,
)

_PLURAL_OF_Y = re.compile("ies$")
_SHORTEST_STEM = 3
# The shorter of two forms may end in one letter of its own after a stem of the first length, and two after the second.
_STEM_FOR_ONE_LETTER, _STEM_FOR_TWO_LETTERS = 5, 8


def _same_core(index: VictimIndex, pair: KeyPair) -> Iterator[NameLikeness]:
    left, right = index.cores[pair[0]], index.cores[pair[1]]
    if "".join(left).removesuffix("s") != "".join(right).removesuffix("s") and _singular(left) != _singular(right):
        return
    circumstances = *local_circumstances(index, index.cores[pair[0]]), same_year
    yield likeness_of(index, pair, _same_core_needs(index, *pair), circumstances)


def _singular(words: Sequence[str]) -> str:
    return "".join(_PLURAL_OF_Y.sub("y", word).removesuffix("s") or word for word in words)


def _same_core_needs(index: VictimIndex, left_key: str, right_key: str) -> EvidenceLevel:
    left, right = index.names[left_key].tokens, index.names[right_key].tokens
    core, right_core = index.cores[left_key], index.cores[right_key]
    left_endings, right_endings = (DISTINGUISHING_ENDINGS.intersection(tokens) - set(core) for tokens in (left, right))
    if left_endings and right_endings and left_endings.isdisjoint(right_endings):
        return NEVER
    weight = 0 if is_generic(core) else name_weight(index.rarity, core)
    if left_endings != right_endings:
        is_partnership = ("and", "company") in (left[-2:], right[-2:])
        if left_endings ^ right_endings == {"company"} and core == right_core:
            # `Company` is no more than a legal form, but a short or plain name may belong to several firms.
            is_long = len(core) >= MANY_WORDS or (weight >= DISTINCTIVE and (len(core) > 1 or is_partnership))
            bare_key = min(left_key, right_key, key=len)
            is_known = weight >= SPECIFIC and bare_key == core[0] and not index.has_kind(bare_key, "claim")
            return NONE if is_long or is_known else NEAR
        is_sure = False
    else:
        is_sure = len(core) > 1 and ("".join(core) == "".join(right_core) or weight > DISTINCTIVE)
    # Many towns share a name, and differently worded school systems may be in different ones.
    may_be_another_town = left[-1] != right[-1] and "schools" in (core[-1], right_core[-1])
    if is_sure and weight >= DISTINCTIVE and not may_be_another_town:
        return NONE
    is_county = core[-1] == "county" and len(core) > 1
    return NEAR if weight >= SPECIFIC or len(core) >= MANY_WORDS or is_county else FIRM


def _word_form(index: VictimIndex, pair: KeyPair) -> Iterator[NameLikeness]:
    short, long = index.cores[pair[0]], index.cores[pair[1]]
    if len(short) > 1 and len(lost := lost_words(short, long)) == 1:
        added = added_words(short, long)
        if len(added) == 1 and _have_one_stem(lost[0], added[0]):
            # Proper names need more, because Martin and Martinez are two people.
            needs = FIRM if GENERIC_WORDS.isdisjoint(lost + added) else NEAR
            yield likeness_of(index, pair, needs, local_circumstances(index, short))


def _have_one_stem(left: str, right: str) -> bool:
    """Whether two words are forms of one word, as `Tech` and `Technology`, or `Supply` and `Supplies`."""
    stem = Prefix.similarity(left, right)
    own_letters = (stem >= _STEM_FOR_ONE_LETTER) + (stem >= _STEM_FOR_TWO_LETTERS)
    return (left + right).isalpha() and stem >= max(_SHORTEST_STEM, min(len(left), len(right)) - own_letters)


def _reordered(index: VictimIndex, pair: KeyPair) -> Iterator[NameLikeness]:
    left, right = index.cores[pair[0]], index.cores[pair[1]]
    if left != right:
        is_long = name_weight(index.rarity, left) >= UNMISTAKABLE or (len(left) >= MANY_WORDS and not is_generic(left))
        yield likeness_of(index, pair, NEAR if is_long else FIRM, (same_region,))


NAME_VARIANT = VictimRule(
    name="name_variant",
    sentence="the names differ only in small words, a place, the form of a word, or an ending such as Co or PC",
    branches=(
        VictimBranch(
            name="same_core",
            candidates=candidates.sharing_core,
            needs="nothing for small words, `Dr` and professional endings; otherwise near or firm",
            test=_same_core,
            strength=0.75,
        ),
        VictimBranch(
            name="word_form",
            candidates=candidates.sharing_rare_word,
            needs="near for two forms of a generic word, such as `Tech` and `Technology`; otherwise firm",
            test=_word_form,
            strength=0.75,
        ),
        VictimBranch(
            name="place",
            candidates=name_parts.sharing_placed_words,
            needs="that place in the other's records; then nothing for a public body, and otherwise near or firm",
            test=same_place,
            strength=0.62,
        ),
    ),
)

WORD_ORDER = VictimRule(
    name="word_order",
    sentence="the names have the same words in another order",
    branches=(
        VictimBranch(
            name="reordered",
            candidates=candidates.sharing_sorted_words,
            needs="firm; near for a long name",
            test=_reordered,
            strength=0.6,
        ),
    ),
)
