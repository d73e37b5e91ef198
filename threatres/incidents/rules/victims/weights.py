"""How well a name identifies one organisation. These are resolution's thresholds on the shared rarity scale."""

from collections.abc import Iterable

from threatres.normalize.rarity import Rarity

# A rare word is in at most six names. A word of no more bits than a plain one is generic, very short or very common.
_RARE_BITS, _PLAIN_BITS = 13, 9
_PLAIN_WORD, _ORDINARY_WORD, _RARE_WORD = 1, 2, 3

# Weights of whole names: that of one rare word, of a rare word and any other, and of two rare words.
SPECIFIC, DISTINCTIVE, UNMISTAKABLE = 3, 4, 6


def is_rare(rarity: Rarity, word: str) -> bool:
    return rarity.bits(word) >= _RARE_BITS


def name_weight(rarity: Rarity, words: Iterable[str]) -> int:
    """The sum of the words' weights."""
    weight = 0
    for bits in map(rarity.bits, words):
        weight += _RARE_WORD if bits >= _RARE_BITS else _ORDINARY_WORD if bits > _PLAIN_BITS else _PLAIN_WORD
    return weight
