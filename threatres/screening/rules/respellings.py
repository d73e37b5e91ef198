"""Names whose words are shortened, cut or misspelt. These combine with words that are added or left out."""

from collections.abc import Iterator
from itertools import takewhile

from threatres.normalize.key_index import MIN_TYPO_LENGTH
from threatres.normalize.rarity import SHORTEST_WORD
from threatres.screening.rules.index import SpellingIndex
from threatres.screening.rules.likeness import are_arms
from threatres.screening.rules.words import (
    COMMON_WORDS,
    NEUTRAL_WORDS,
    PLAIN_WORDS,
    SURNAMES,
    Words,
    is_misspelling,
    is_plain,
    is_shortening,
    without_neutral_ending,
)

# A word that this many names have is a real word, and not a misspelling of another.
_NAMES_WITH_REAL_WORD = 3
# Names that differ in spacing too must have this many letters, and start with this many the same.
_RESPACED_LETTERS, _RESPACED_SAME_START = 9, 3
_LONG_NAME_WORDS = 3


def respelled_endings(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The names that start with this one's first word, and go on in the same words, spelled differently."""
    if len(words) > 1:
        for other, theirs in index.led_by(words[0], words[1][0]):
            if _goes_on_alike(words, theirs, index):
                yield other


def misspellings(words: Words, index: SpellingIndex) -> Iterator[str]:
    """The names that differ from this one by a typing error, which is not in the first letter."""
    first = words[0]
    for name in {words, without_neutral_ending(words)}:
        if len(core := "".join(name)) >= MIN_TYPO_LENGTH - 1 and not is_plain(name):
            for other in index.misspelt_cores(core):
                if _is_typo(name, index.words_of(other), index):
                    yield other
    if len(words) > 1 and len(first) >= MIN_TYPO_LENGTH - 1 and _is_odd(first, index) and not index.names_with(first):
        for word in index.misspelt_first_words(first):
            if not is_misspelling(first, word) or word in COMMON_WORDS:
                continue
            if index.with_core(word) and len(first) >= MIN_TYPO_LENGTH and is_plain(words[1:]):
                yield word
            others = index.led_by(word, words[1][0])
            yield from (other for other, theirs in others if _is_same_word(words[1], theirs[1], index))


def _goes_on_alike(ours: Words, theirs: Words, index: SpellingIndex) -> bool:
    pairs = list(takewhile(lambda pair: _is_same_word(*pair, index), zip(ours[1:], theirs[1:], strict=False)))
    if all(word == other for word, other in pairs):
        return False
    shared = len(pairs) + 1
    start, our_rest, their_rest = ours[:shared], ours[shared:], theirs[shared:]
    is_branded = index.is_brand(start[0])
    if our_rest and their_rest:
        return is_branded and are_arms(start, our_rest, their_rest, index)
    return is_branded or shared >= _LONG_NAME_WORDS or NEUTRAL_WORDS.issuperset(our_rest or their_rest)


def _is_same_word(word: str, other: str, index: SpellingIndex) -> bool:
    """`word` is the supplier's."""
    if word.removesuffix("s") == other.removesuffix("s"):
        return True
    if is_shortening(word, other):
        return len(word) < len(other) or (word in PLAIN_WORDS and len(other) >= SHORTEST_WORD)
    return is_misspelling(word, other) and any(text in PLAIN_WORDS or _is_odd(text, index) for text in (word, other))


def _is_typo(ours: Words, theirs: Words, index: SpellingIndex) -> bool:
    """For names a letter or two apart: whether that is a typo, and not other initials, a number or another word."""
    our_words = [word for word in ours if word not in theirs]
    their_words = [word for word in theirs if word not in ours]
    our_text, their_text = "".join(our_words), "".join(their_words)
    if is_plain(theirs) or not (our_text and their_text):
        return False
    if our_text.removesuffix("s") == their_text.removesuffix("s"):
        return len(ours) > 1 or our_text not in COMMON_WORDS
    is_odd = any(_is_odd(word, index) for word in our_words)
    if len(ours) != len(theirs):
        is_same_start = our_text[:_RESPACED_SAME_START] == their_text[:_RESPACED_SAME_START]
        is_slip = len(our_text) != len(their_text) or sorted(our_text) == sorted(their_text)
        return is_same_start and is_odd and is_slip and len(our_text) >= _RESPACED_LETTERS and our_text.isalpha()
    if len(ours) == 1:
        return is_misspelling(our_text, their_text) and our_text not in COMMON_WORDS and their_text not in SURNAMES
    # In four letters, only a swap is more likely a typo than other initials.
    is_swap = len(our_text) > SHORTEST_WORD and sorted(our_text) == sorted(their_text)
    has_own_word = not is_plain(set(ours).intersection(theirs))
    if is_swap or not is_misspelling(our_text, their_text):
        return is_swap
    # Counting a word is a look-up in the store, so theirs are counted last.
    is_long = len(our_text) >= MIN_TYPO_LENGTH
    return is_odd or has_own_word or (is_long and any(_is_odd(word, index) for word in their_words))


def _is_odd(word: str, index: SpellingIndex) -> bool:
    return word not in COMMON_WORDS and index.names_with(word) < _NAMES_WITH_REAL_WORD
