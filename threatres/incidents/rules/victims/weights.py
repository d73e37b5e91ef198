"""How well a name identifies one organisation. These are resolution's thresholds on the shared rarity scale."""

from collections.abc import Iterable

from threatres.normalize.names import GENERIC_WORDS
from threatres.normalize.rarity import Rarity

_RARE_ONE_IN = 10_000
_SHORTEST_WEIGHTY_WORD = 3
_GENERIC_WORD, _ORDINARY_WORD, _RARE_WORD = 1, 2, 3

# Weights of whole names: that of one rare word, of a rare word and any other, and of two rare words.
SPECIFIC, DISTINCTIVE, UNMISTAKABLE = 3, 4, 6


def is_rare(rarity: Rarity, word: str) -> bool:
    return word not in GENERIC_WORDS and rarity.one_in(word) >= _RARE_ONE_IN


def name_weight(rarity: Rarity, words: Iterable[str]) -> int:
    """The sum of the words' weights. A very short word weighs as a generic one does."""
    weight = 0
    for word in words:
        if word in GENERIC_WORDS or len(word) < _SHORTEST_WEIGHTY_WORD:
            weight += _GENERIC_WORD
        else:
            weight += _RARE_WORD if is_rare(rarity, word) else _ORDINARY_WORD
    return weight
