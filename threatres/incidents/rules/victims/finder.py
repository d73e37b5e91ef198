"""How a finder of candidates is declared, and what the finders share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

from threatres.incidents.rules.victims.index import VictimIndex

# A key that more names or records share than this says too little. These limits also keep the cost near linear.
MOST_NAMES_IN_BLOCK = 12
Found = TypeVar("Found", covariant=True)
KeyPair = tuple[str, str]


@dataclass(frozen=True)
class CandidateFinder(Generic[Found]):
    # Which records it pairs, in words.
    description: str
    find: Callable[[VictimIndex], Iterable[Found]]


def finds(description: str) -> Callable[[Callable[[VictimIndex], Iterable[Found]]], CandidateFinder[Found]]:
    """Makes a function a candidate finder. It runs once for an index, however many rules use it."""

    def decorate(function: Callable[[VictimIndex], Iterable[Found]]) -> CandidateFinder[Found]:
        def find(index: VictimIndex) -> list[Found]:
            if function not in index.found:
                index.found[function] = list(function(index))
            return index.found[function]

        return CandidateFinder(description, find)

    return decorate


def pairs_in(blocks: Iterable[list[str]]) -> list[KeyPair]:
    """Every two keys of each block. Of a crowded block, only the oldest keys count."""
    return [pair for block in blocks if len(block) > 1 for pair in combinations(block[:MOST_NAMES_IN_BLOCK], 2)]
