"""The words of a name that screening compares, and when two different words may be the same."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import extractOne

from threatres.normalize import vocabulary
from threatres.normalize.domains import label_of
from threatres.normalize.names import GENERIC_WORDS, LEGAL_FORMS, SMALL_WORDS, SOFT_FORMS, core_tokens, split_words

Words = tuple[str, ...]

_FORMS_BEFORE, _FORMS_AFTER = map(frozenset, vocabulary.spelling_lists("outer_legal_forms").values())
_OUTER_FORMS = _FORMS_BEFORE | _FORMS_AFTER
FORMS = LEGAL_FORMS | SOFT_FORMS | SMALL_WORDS | _OUTER_FORMS
# The small words that can end a brand, as in `Clip-on`. After several words, they more often mean Ontario and Indiana.
_BRAND_ENDINGS = (("on",), ("in",))
_TRADE_OF = vocabulary.spellings("trades")
# Words that any arm of a company may add to its brand.
NEUTRAL_WORDS = FORMS.union(vocabulary.words("branch_words"), (word for word in _TRADE_OF if _TRADE_OF[word] == "any"))
# Words that say what an organisation does or where, and not which it is.
PLAIN_WORDS = GENERIC_WORDS.union(NEUTRAL_WORDS, _TRADE_OF)
SURNAMES = vocabulary.words("surnames")
# Words that unrelated organisations start with.
COMMON_WORDS = PLAIN_WORDS | SURNAMES | vocabulary.words("stock_words")
_SHORTEST_MISSPELLED_WORD, _TWO_TYPOS_LETTERS = 5, 9
_SHORTEST_ABBREVIATION, _SHORTEST_PLAIN_WORD, _LONGEST_PLAIN_WORD = 2, 3, 18
# By first letter.
_LONG_PLAIN_WORDS = {
    letter: [word for word in same if len(word) > _SHORTEST_MISSPELLED_WORD]
    for letter, same in groupby(sorted(PLAIN_WORDS), itemgetter(0))
}


def main_words(tokens: Sequence[str]) -> Words:
    """A name without small words or legal forms, and with its initials joined: `JSC J B Norvale` is `jb norvale`."""
    words = core_tokens(tokens)
    if tokens and tokens[0] in SMALL_WORDS and words[0] != tokens[0] and (len(words[0]) == 1 or is_plain(words)):
        # Here the small word is the brand, as in `AT&T` or `On Technologies`.
        words.insert(0, tokens[0])
    if len(words) == 1 and tuple(tokens[1:]) in _BRAND_ENDINGS and words[0] != tokens[-1]:
        words.append(tokens[-1])
    if len(words) > 1 and not _OUTER_FORMS.isdisjoint(words):
        words = words[words[0] in _FORMS_BEFORE and not PLAIN_WORDS.issuperset(words[1:]) :]
        while len(words) > 1 and words[-1] in _FORMS_AFTER:
            words = core_tokens(words[:-1])
    if 1 not in map(len, words):
        return tuple(words)
    runs = groupby(words, lambda word: len(word) == 1)
    return tuple(word for are_initials, run in runs for word in (["".join(run)] if are_initials else run))


def without_neutral_ending(words: Words) -> Words:
    while len(words) > 1 and words[-1] in NEUTRAL_WORDS:
        words = words[:-1]
    return words


def is_plain(words: Iterable[str]) -> bool:
    return PLAIN_WORDS.issuperset(words)


def share_a_trade(words: Iterable[str], others: Iterable[str]) -> bool:
    return bool({_TRADE_OF.get(word) for word in words}.intersection(map(_TRADE_OF.get, others)) - {None, "any"})


def glued_starts(word: str) -> list[str]:
    """`norvalefreight` gives `norvale`, because only plain words follow it."""
    ends = () if word in COMMON_WORDS else range(_SHORTEST_PLAIN_WORD, len(word) - _SHORTEST_PLAIN_WORD)
    return [word[:end] for end in ends if word[:end] not in COMMON_WORDS and plain_words_in(word[end:])]


@lru_cache(maxsize=1 << 16)
def plain_words_in(letters: str) -> Words | None:
    """`freightgroup` gives `freight` and `group`. None if the letters are not plain words run together."""
    if not letters:
        return ()
    if letters in NEUTRAL_WORDS and letters not in SMALL_WORDS:
        return (letters,)
    for end in range(min(len(letters), _LONGEST_PLAIN_WORD), _SHORTEST_PLAIN_WORD - 1, -1):
        if letters[:end] in PLAIN_WORDS and (rest := plain_words_in(letters[end:])) is not None:
            return (letters[:end], *rest)
    return None


@lru_cache(maxsize=1 << 16)
def corrected(word: str) -> str:
    """The plain word that this one misspells, or else itself."""
    if len(word) <= _SHORTEST_MISSPELLED_WORD or word in COMMON_WORDS:
        return word
    closest = extractOne(word, _LONG_PLAIN_WORDS.get(word[0], []), scorer=OSA.distance, score_cutoff=1)
    return closest[0] if closest else word


def is_misspelling(word: str, other: str) -> bool:
    """For words of five letters or more, that start alike and have the same digits."""
    letters = max(len(word), len(other))
    if letters < _SHORTEST_MISSPELLED_WORD or word[0] != other[0] or not (word + other).isalpha():
        return False
    edits = OSA.distance(word, other, score_cutoff=2)
    return edits <= 1 + (letters >= _TWO_TYPOS_LETTERS) and not (word in PLAIN_WORDS and other in PLAIN_WORDS)


@lru_cache(maxsize=1 << 16)
def is_shortening(word: str, other: str) -> bool:
    """Whether one word is the start of the other, as `diag` of `diagnostics`, or its outline, as `frt` of `freight`."""
    short, long = sorted((word, other), key=len)
    if long.startswith(short):
        return len(short) >= _SHORTEST_ABBREVIATION or short == word
    # An outline keeps no vowels, or keeps the start and the last letter, as `regl` does of `regional`.
    is_outline = set(short[1:]).isdisjoint("aeiou") or (long.startswith(short[:-1]) and long.endswith(short[-1]))
    return is_outline and short.isalpha() and short[0] == long[0] and LCSseq.similarity(short, long) == len(short) > 1


def are_initials(letters: str, tokens: Sequence[str]) -> bool:
    initials = ("".join(word[0] for word in tokens if word not in skipped) for skipped in ((), SMALL_WORDS, FORMS))
    return len(letters) > 1 and letters in initials


def are_sister_domains(domain: str, other: str, names: Iterable[str]) -> bool:
    """Whether one organisation with these names may have both domains, as `norvale.com` and `norvalegroup.is`."""
    spelled = [split_words(name) for name in names]

    def spells_a_name(label: str) -> bool:
        starts = ("".join(words[:end]) for words in spelled for end in range(1, len(words) + 1))
        endings = (plain_words_in(label[len(start) :]) for start in starts if label.startswith(start))
        is_spelled = any(ending is not None and NEUTRAL_WORDS.issuperset(ending) for ending in endings)
        return is_spelled or any(are_initials(label, words) for words in spelled)

    labels = {label_of(domain), label_of(other)}
    return len(labels) == 1 or all(map(spells_a_name, labels))
