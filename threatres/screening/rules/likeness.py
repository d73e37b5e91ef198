"""Names that are not the same and may be one organisation: longer and shorter forms, relatives and typos.

Shared words count by how unlikely they are to be shared by chance, in bits.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, takewhile

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from threatres.normalize.names import GENERIC_WORDS, LEGAL_FORMS, SOFT_FORMS, core_tokens, is_generic
from threatres.normalize.similarity import MIN_TYPO_LENGTH
from threatres.normalize.vocabulary import words as vocabulary
from threatres.screening.rules.spellings import SpellingIndex, Words

# What the whole of a shorter name must weigh: at the start of the longer, and anywhere in it.
_LEADING, _WITHIN = 17.0, 26.0
# What the common start of two names must weigh when each goes on in generic words only, and in any words.
_SAME_START, _LONG_SAME_START = 21.0, 28.0
# A word in no more names than this is one organisation's, whatever follows it.
_COINED, _SHORTEST_COINED = 3, 8
# And in no more than this, when only generic words follow it.
_ONE_FAMILY = 16
# Letters that two run-together names must share when the rest is no known word.
_GLUED_LETTERS = 12
_SHORTEST_WORD = 4
_TWO_SLIPS_LETTERS, _RESPACED_LETTERS = 8, 10
_SHORTEST_MISSPELLED_WORD = 5
# A word in this many names is a word of its own, and no slip for another.
_ATTESTED = 4
_FORMS = sorted(LEGAL_FORMS | SOFT_FORMS)
_BRANCH_WORDS = vocabulary("branch_words") | LEGAL_FORMS | SOFT_FORMS


def longer_and_shorter(words: Words, catalogue: SpellingIndex) -> Iterator[str]:
    """The cores that hold this name, or that it holds."""
    core = "".join(words)
    if len(words) == 1 and catalogue.is_brand(core):
        # Whoever lists just "Norvale" means all that goes by it. Initials say less.
        for other in catalogue.cores_with[core]:
            first, *rest = catalogue.words_of[other]
            if first == core and (len(core) > _SHORTEST_WORD or is_generic(rest)):
                yield other
    for other in _sharing_two_words(words, catalogue):
        theirs = catalogue.words_of[other]
        if _holds(theirs, words, catalogue) or _holds(words, theirs, catalogue):
            yield other
    for end in range(1, len(words)):
        if (start := "".join(words[:end])) in catalogue.by_core and _holds(words, words[:end], catalogue):
            yield start
    for other in catalogue.extensions(core):
        theirs = catalogue.words_of[other]
        glued = min(len(words), len(theirs)) == 1 and not is_generic(words) and _runs_on(core, other, catalogue)
        # A generic name cannot be cleared anyway, so a lead costs it little.
        if glued or (theirs[: len(words)] == words and (len(words) > 2 or _is_branch(theirs, words))):
            yield other
    if len(words) == 1:
        starts = (core[:end] for end in range(_SHORTEST_WORD, len(core)))
        yield from (start for start in starts if start in catalogue.by_core and _runs_on(start, core, catalogue))


def misspellings(words: Words, catalogue: SpellingIndex) -> Iterator[str]:
    core = "".join(words)
    if len(core) >= MIN_TYPO_LENGTH:
        yield from (other for other in catalogue.near(core) if _is_slip(words, catalogue.words_of[other], catalogue))
    # A slip in "Corporation" or "Group" leaves in the name a word that should have been dropped.
    if len(words) > 1 and len(words[-1]) > _SHORTEST_WORD and catalogue.names_with(words[-1]) < _ATTESTED:
        name = "".join(core_tokens(words[:-1]))
        is_form = name in catalogue.by_core and extractOne(words[-1], _FORMS, scorer=OSA.distance, score_cutoff=1)
        if is_form and name not in GENERIC_WORDS:
            yield name


def relatives(words: Words, catalogue: SpellingIndex) -> Iterator[str]:
    """The cores that start as this name does and then differ, as two branches of one group do."""
    if len(words) < 3 or is_generic(words[:3]):
        return
    for other in catalogue.cores_with[words[0]] & catalogue.cores_with[words[1]]:
        theirs = catalogue.words_of[other]
        start = [ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(words, theirs, strict=False))]
        if len(start) < 2 or is_generic(start):
            continue
        # Unrelated bodies of one place start alike too, so a short start needs a word that is someone's own.
        branded = catalogue.is_brand(start[0]) and is_generic(words[len(start) :] + theirs[len(start) :])
        if _weight(start, catalogue) >= (_SAME_START if branded else _LONG_SAME_START):
            yield other


def _is_slip(ours: Words, theirs: Words, catalogue: SpellingIndex) -> bool:
    """For names a letter or two apart: whether that is a typo, and not other initials, a number or another word."""
    left, right = [word for word in ours if word not in theirs], [word for word in theirs if word not in ours]
    one, other = "".join(left), "".join(right)
    letters, edits = max(len(one), len(other)), OSA.distance(one, other)
    if is_generic(theirs) and (is_generic(ours) or len(theirs) == 1):
        return False
    if re.sub(r"\D", "", one) != re.sub(r"\D", "", other):
        return False
    is_plural = one.removesuffix("s") == other.removesuffix("s")
    if is_plural or _weight(set(ours).intersection(theirs), catalogue) >= _WITHIN:
        return True
    if len(left) != len(right):
        # Spaced differently and spelled differently, a short name is simply another.
        return letters >= _RESPACED_LETTERS and one[:3] == other[:3]
    if edits == 1 and letters >= _SHORTEST_WORD and is_generic(right) and not is_generic(left):
        return True
    # Among four letters, only a swap is more likely a slip than other initials.
    if letters + (sorted(one) == sorted(other)) < _SHORTEST_MISSPELLED_WORD:
        return False
    if edits > (1 if letters < _TWO_SLIPS_LETTERS else 2) or (one[:1] != other[:1] and len(ours) == 1):
        return False
    return min(map(catalogue.names_with, left + right), default=0) < _ATTESTED


def _sharing_two_words(words: Words, catalogue: SpellingIndex) -> set[str]:
    """Two of the name's rarest words, not both generic; or all the words of a long generic name."""
    holders = catalogue.cores_with
    if is_generic(words):
        return set.intersection(*map(holders.__getitem__, words)) if _weight(words, catalogue) >= _WITHIN else set()
    rarest = sorted(filter(catalogue.names_with, set(words)), key=lambda word: (catalogue.names_with(word), word))[:4]
    return set().union(
        *(holders[pair[0]] & holders[pair[1]] for pair in combinations(rarest, 2) if not is_generic(pair))
    )


def _holds(longer: Words, shorter: Words, catalogue: SpellingIndex) -> bool:
    if len(shorter) > len(longer) or not all(map(longer.__contains__, shorter)):
        return False
    weight, rest = _weight(shorter, catalogue), [word for word in longer if word not in shorter]
    leads = longer[: len(shorter)] == shorter
    if leads and _is_branch(longer, shorter):
        return True
    if is_generic(shorter):
        return leads and weight >= _WITHIN
    if not rest:
        return True
    if len("".join(shorter)) <= _SHORTEST_WORD:
        return False
    if len(shorter) == 1:
        names = catalogue.names_with(shorter[0])
        coined = names <= _COINED and len(shorter[0]) >= _SHORTEST_COINED
        return catalogue.is_brand(shorter[0]) and (coined or (is_generic(rest) and names <= _ONE_FAMILY))
    return weight >= (_LEADING if leads else _SAME_START if longer[0] == shorter[0] else _WITHIN)


def _is_branch(longer: Words, start: Words) -> bool:
    is_a_name = len(start) > 1 or (start[0] not in GENERIC_WORDS and len(start[0]) > 2)
    return is_a_name and _BRANCH_WORDS.issuperset(longer[len(start) :])


def _runs_on(shorter: str, longer: str, catalogue: SpellingIndex) -> bool:
    if is_generic(catalogue.words_of.get(shorter, (shorter,))):
        return False
    ending = longer[len(shorter) :]
    return len(shorter) >= _GLUED_LETTERS or (ending in GENERIC_WORDS and len(ending) > 2 and len(shorter) > 5)


def _weight(words: Iterable[str], catalogue: SpellingIndex) -> float:
    return sum(map(catalogue.weight, words))
