"""Names that differ and may be one organisation: longer and shorter forms, relatives and typos.

Shared words count by their rarity, in bits. A core is a name's main words, joined.
"""

import re
from collections.abc import Iterator
from itertools import combinations, takewhile

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from threatres.normalize import vocabulary
from threatres.normalize.key_index import MIN_TYPO_LENGTH
from threatres.normalize.names import GENERIC_WORDS, LEGAL_FORMS, SOFT_FORMS, core_tokens, is_generic
from threatres.normalize.rarity import SHORTEST_WORD
from threatres.screening.rules.spellings import SpellingIndex, Words

# The bits that a whole shorter name needs: at the start of the longer name, and anywhere in it.
_LEADING_BITS, _WITHIN_BITS = 17.0, 26.0
# The bits that the common start of two names needs when each goes on in generic words only, and in any words.
_SAME_START_BITS, _LONG_SAME_START_BITS = 21.0, 28.0
# A long word that so few names have belongs to one organisation, whatever follows it.
_MOST_NAMES_WITH_COINED_WORD, _SHORTEST_COINED_WORD = 3, 8
# So does a word that this many names have, when only generic words follow it.
_MOST_NAMES_IN_FAMILY = 16
# The letters that two run-together names must share when the rest is not a known word, and when it is a generic one.
_GLUED_LETTERS, _GLUED_LETTERS_BEFORE_GENERIC_WORD = 12, 6
# A word of this many letters or fewer may be initials.
_LONGEST_INITIALS = 4
_TWO_TYPOS_LETTERS, _RESPACED_LETTERS, _RESPACED_SAME_START = 8, 10, 3
_SHORTEST_MISSPELLED_WORD, _MOST_EDITS = 5, 2
# A word that this many names have is a real word, and not a misspelling of another.
_NAMES_WITH_REAL_WORD = 4
_LONG_NAME_WORDS, _SHARED_WORDS, _RAREST_WORDS_SEARCHED = 3, 2, 4
_FORMS = sorted(LEGAL_FORMS | SOFT_FORMS)
_BRANCH_WORDS = vocabulary.words("branch_words") | LEGAL_FORMS | SOFT_FORMS


def longer_and_shorter(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The cores that contain this name, or that it contains."""
    core = "".join(words)
    if len(words) == 1 and index.is_brand(core):
        # A supplier listed as just "Norvale" may be any name that starts so. For initials, the rest must be generic.
        for other in index.cores_with[core]:
            first, *rest = index.words_of[other]
            if first == core and (len(core) > _LONGEST_INITIALS or is_generic(rest)):
                yield other
    for other in _sharing_two_words(words, index):
        theirs = index.words_of[other]
        if _is_longer_form(theirs, words, index) or _is_longer_form(words, theirs, index):
            yield other
    for end in range(1, len(words)):
        if (start := "".join(words[:end])) in index.by_core and _is_longer_form(words, words[:end], index):
            yield start
    for other in index.cores_starting_with(core):
        theirs = index.words_of[other]
        is_glued = min(len(words), len(theirs)) == 1 and not is_generic(words) and _is_glued_form(other, core, index)
        # This matches generic names too. They can never be cleared, so one more possible match costs little.
        if is_glued or (
            theirs[: len(words)] == words and (len(words) >= _LONG_NAME_WORDS or _is_branch(theirs, words))
        ):
            yield other
    if len(words) == 1:
        starts = (core[:end] for end in range(_LONGEST_INITIALS, len(core)))
        yield from (start for start in starts if start in index.by_core and _is_glued_form(core, start, index))


def misspellings(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The cores that differ from this name by a typing error."""
    core = "".join(words)
    if len(core) >= MIN_TYPO_LENGTH:
        yield from (other for other in index.cores.typos_of(core) if _is_typo(words, index.words_of[other], index))
    # A misspelt "Corporation" or "Group" stays in the name, where the right spelling is dropped.
    if len(words) > 1 and len(words[-1]) > _LONGEST_INITIALS and index.names_with(words[-1]) < _NAMES_WITH_REAL_WORD:
        name = "".join(core_tokens(words[:-1]))
        is_form = name in index.by_core and extractOne(words[-1], _FORMS, scorer=OSA.distance, score_cutoff=1)
        if is_form and name not in GENERIC_WORDS:
            yield name


def relatives(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The cores that start as this name does and then differ, as two branches of one group do."""
    if len(words) < _LONG_NAME_WORDS or is_generic(words[:_LONG_NAME_WORDS]):
        return
    for other in index.cores_with[words[0]] & index.cores_with[words[1]]:
        theirs = index.words_of[other]
        start = [ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(words, theirs, strict=False))]
        if len(start) < _SHARED_WORDS or is_generic(start):
            continue
        # Unrelated bodies of one place also start alike, so a short start must begin with a brand.
        is_branded = index.is_brand(start[0]) and is_generic(words[len(start) :] + theirs[len(start) :])
        if index.bits(start) >= (_SAME_START_BITS if is_branded else _LONG_SAME_START_BITS):
            yield other


def _is_typo(ours: Words, theirs: Words, index: SpellingIndex) -> bool:
    """For names a letter or two apart: whether that is a typo, and not other initials, a number or another word."""
    our_words, their_words = (
        [word for word in ours if word not in theirs],
        [word for word in theirs if word not in ours],
    )
    our_text, their_text = "".join(our_words), "".join(their_words)
    letters, edits = max(len(our_text), len(their_text)), OSA.distance(our_text, their_text)
    if is_generic(theirs) and (is_generic(ours) or len(theirs) == 1):
        return False
    if re.sub(r"\D", "", our_text) != re.sub(r"\D", "", their_text):
        return False
    is_plural = our_text.removesuffix("s") == their_text.removesuffix("s")
    if is_plural or index.bits(set(ours).intersection(theirs)) >= _WITHIN_BITS:
        return True
    if len(our_words) != len(their_words):
        # A short name that differs in both spacing and spelling is another name.
        return letters >= _RESPACED_LETTERS and our_text[:_RESPACED_SAME_START] == their_text[:_RESPACED_SAME_START]
    if edits == 1 and letters >= _LONGEST_INITIALS and is_generic(their_words) and not is_generic(our_words):
        return True
    # In four letters, only a swap is more likely a typo than other initials.
    if letters + (sorted(our_text) == sorted(their_text)) < _SHORTEST_MISSPELLED_WORD:
        return False
    if (edits > 1 and letters < _TWO_TYPOS_LETTERS) or edits > _MOST_EDITS:
        return False
    if len(ours) == 1 and our_text[:1] != their_text[:1]:
        return False
    return min(map(index.names_with, our_words + their_words), default=0) < _NAMES_WITH_REAL_WORD


def _sharing_two_words(words: Words, index: SpellingIndex) -> set[str]:
    """The cores with two of the name's rarest words, not both generic; or with all the words of a long generic name."""
    cores_with = index.cores_with
    if is_generic(words):
        return set.intersection(*map(cores_with.__getitem__, words)) if index.bits(words) >= _WITHIN_BITS else set()
    known = sorted(filter(index.names_with, set(words)), key=lambda word: (index.names_with(word), word))
    pairs = (pair for pair in combinations(known[:_RAREST_WORDS_SEARCHED], _SHARED_WORDS) if not is_generic(pair))
    return set().union(*(cores_with[first] & cores_with[second] for first, second in pairs))


def _is_longer_form(longer: Words, shorter: Words, index: SpellingIndex) -> bool:
    """Whether the longer name has all the words of the shorter, and they are rare enough for that to matter."""
    if len(shorter) > len(longer) or not all(map(longer.__contains__, shorter)):
        return False
    bits, rest = index.bits(shorter), [word for word in longer if word not in shorter]
    leads = longer[: len(shorter)] == shorter
    if leads and _is_branch(longer, shorter):
        return True
    if is_generic(shorter):
        return leads and bits >= _WITHIN_BITS
    if not rest:
        return True
    if len("".join(shorter)) <= _LONGEST_INITIALS:
        return False
    if len(shorter) == 1:
        (word,) = shorter
        names = index.names_with(word)
        is_coined = names <= _MOST_NAMES_WITH_COINED_WORD and len(word) >= _SHORTEST_COINED_WORD
        return index.is_brand(word) and (is_coined or (is_generic(rest) and names <= _MOST_NAMES_IN_FAMILY))
    return bits >= (_LEADING_BITS if leads else _SAME_START_BITS if longer[0] == shorter[0] else _WITHIN_BITS)


def _is_branch(longer: Words, start: Words) -> bool:
    """Whether the longer name adds only a part of the world or a legal form."""
    is_a_name = len(start) > 1 or (start[0] not in GENERIC_WORDS and len(start[0]) >= SHORTEST_WORD)
    return is_a_name and _BRANCH_WORDS.issuperset(longer[len(start) :])


def _is_glued_form(longer: str, shorter: str, index: SpellingIndex) -> bool:
    """Whether a core such as `norvalefreight`, written without spaces, is a longer form of `norvale`."""
    if is_generic(index.words_of.get(shorter, (shorter,))):
        return False
    ending = longer[len(shorter) :]
    ends_in_generic_word = ending in GENERIC_WORDS and len(ending) >= SHORTEST_WORD
    return len(shorter) >= (_GLUED_LETTERS_BEFORE_GENERIC_WORD if ends_in_generic_word else _GLUED_LETTERS)
