"""The one scale of how rare a word is among names. Resolution and screening each set their own thresholds on it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from math import log2
from typing import NamedTuple


class Rarity(NamedTuple):
    # For each word, how many distinct names hold it.
    names_with: Mapping[str, int]
    names_total: int

    def one_in(self, word: str) -> float:
        """The word is in one of this many names. A word that was never seen counts as seen once."""
        return self.names_total / self.names_with.get(word, 1)

    def bits(self, word: str) -> float:
        """`one_in` as a logarithm, so that the rarities of several words can be added."""
        return log2(self.one_in(word))


def measure_rarity(names: Collection[Sequence[str]], fewest_names: int) -> Rarity:
    """Count the words of distinct names. A smaller corpus counts as `fewest_names`, so that it has rare words too."""
    return Rarity(Counter(chain.from_iterable(names)), max(len(names), fewest_names))
