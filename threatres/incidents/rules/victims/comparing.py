"""Comparisons of two names that several rules use."""

from collections.abc import Sequence

from threatres.incidents.rules.circumstances import Circumstance, same_region, same_regulator, same_year
from threatres.incidents.rules.evidence import EvidenceLevel
from threatres.incidents.rules.victims.finder import KeyPair
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import NameLikeness
from threatres.incidents.rules.victims.weights import DISTINCTIVE, name_weight
from threatres.normalize.names import is_generic

# A name of this many words is unlikely to be another organisation's by chance.
MANY_WORDS = 3


def likeness_of(
    index: VictimIndex, pair: KeyPair, needs: EvidenceLevel, circumstances: tuple[Circumstance, ...] = ()
) -> NameLikeness:
    left, right = pair
    return NameLikeness(needs, index.by_key[left], index.by_key[right], f"{left}, {right}", circumstances)


def local_circumstances(index: VictimIndex, shared_words: Sequence[str]) -> tuple[Circumstance, ...]:
    """The same state always counts. The same regulator says less, so it counts only for a distinctive name."""
    is_distinctive = len(shared_words) > 1 and name_weight(index.rarity, shared_words) >= DISTINCTIVE
    return (
        (same_region, same_regulator, same_year) if is_distinctive and not is_generic(shared_words) else (same_region,)
    )


def lost_words(short: Sequence[str], long: Sequence[str]) -> list[str]:
    """The words of the shorter name that the longer has neither as they are nor in the plural."""
    return [word for word in short if word not in long and f"{word}s" not in long]


def added_words(short: Sequence[str], long: Sequence[str]) -> list[str]:
    """The words of the longer name that the shorter has neither as they are nor in the singular."""
    return [word for word in long if word not in short and word.removesuffix("s") not in short]


def split_at(tokens: tuple[str, ...], position: int) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """The words before and after a position in their key. None when the position is inside a word."""
    for count, token in enumerate(tokens, 1):
        if (position := position - len(token)) <= 0:
            return None if position else (tokens[:count], tokens[count:])
    return None
