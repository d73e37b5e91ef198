"""The one scale of how rare a word is among names. Resolution and screening each set their own thresholds on it.

A word's rarity depends on its own count alone, so it does not change when other names arrive.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from math import log2
from typing import NamedTuple

from threatres.normalize.names import GENERIC_WORDS

# A shorter word is probably initials.
SHORTEST_WORD = 3
# Counts are read as if among this many names, about as many as the public catalogues hold.
_NAMES_TOTAL = 50_000
_MOST_BITS_OF_GENERIC_WORD, _MOST_BITS_OF_SHORT_WORD = 7.0, 9.0


class Rarity(NamedTuple):
    # For each word, how many distinct names hold it.
    names_with: Mapping[str, int]

    def bits(self, word: str) -> float:
        """How unlikely a name is to hold the word, as a logarithm, so that the bits of several words can be added.

        A word that was never seen counts as seen once. A generic or very short word is never rare.
        """
        bits = max(0.0, log2(_NAMES_TOTAL / self.names_with.get(word, 1)))
        if word in GENERIC_WORDS:
            return min(bits, _MOST_BITS_OF_GENERIC_WORD)
        return bits if len(word) >= SHORTEST_WORD else min(bits, _MOST_BITS_OF_SHORT_WORD)


def measure_rarity(names: Iterable[Sequence[str]]) -> Rarity:
    """Count the words of distinct names."""
    return Rarity(Counter(chain.from_iterable(names)))
