"""The rule branch for a name that says where the organisation is, when another record says so in its own fields."""

from collections.abc import Iterator, Sequence

from threatres.incidents.rules.circumstances import same_year
from threatres.incidents.rules.evidence import FIRM, NEAR, NONE
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import PlacedName
from threatres.incidents.rules.victims.name_parts import SamePlacedWords
from threatres.incidents.rules.victims.name_words import GOVERNMENT_WORDS
from threatres.incidents.rules.victims.outcomes import NameLikeness
from threatres.incidents.rules.victims.weights import DISTINCTIVE, name_weight
from threatres.normalize.names import is_generic
from threatres.normalize.places import region_code


def same_place(index: VictimIndex, candidate: SamePlacedWords) -> Iterator[NameLikeness]:
    """`Belgian Foreign Ministry`, and the records of `Foreign Ministry` that are in Belgium."""
    key, placed, other_key, other_placed = candidate
    others, text = index.by_key[other_key], f"{key}, {other_key}"
    is_public = not GOVERNMENT_WORDS.isdisjoint(placed.rest) and len(placed.rest) > 1
    if other_placed:
        needs = NONE if is_public else NEAR if _is_distinctive(index, placed.rest) else FIRM
        yield NameLikeness(needs, index.by_key[key], others, text, (same_year,))
    elif placed.state and _is_also_federal(index, other_key):
        return
    elif is_public and (local := _local_namesake(index, others, placed)):
        yield NameLikeness(NONE, index.by_key[key], local, text)
    elif all(_may_be_in(index, node, placed) for node in others):
        # Without a record in that place, the other name may be that of a national branch's parent.
        is_confirmed = any(_is_in(index, node, placed) for node in others)
        is_postal_code = index.cores[key][-1].upper() == placed.state
        is_claimed = all(index.corpus.reports[node].kind == "claim" for node in others) and index.has_kind(key, "press")
        if is_confirmed or is_postal_code or is_public or is_claimed:
            needs = NEAR if (is_confirmed or is_postal_code) and _is_distinctive(index, placed.rest) else FIRM
            yield NameLikeness(needs, index.by_key[key], others, text, (same_year,))


def _is_also_federal(index: VictimIndex, key: str) -> bool:
    return index.names[key].tokens[0] == "us" or f"us{key}" in index.names


def _local_namesake(index: VictimIndex, nodes: list[int], placed: PlacedName) -> list[int]:
    """Those of a public body's records that are in the place, if they are sure to be a victim of their own."""
    local = [node for node in nodes if _is_in(index, node, placed)]
    if placed.state:
        are_told_apart = len(local) == len(nodes) or all(index.locations[node].states for node in nodes)
        return local if are_told_apart else []
    # Each state has departments of the same names as the federal ones.
    return [] if placed.country == "US" and "department" in placed.rest else local


def _is_distinctive(index: VictimIndex, words: Sequence[str]) -> bool:
    return name_weight(index.rarity, words) >= DISTINCTIVE and not is_generic(words)


def _is_in(index: VictimIndex, node: int, placed: PlacedName) -> bool:
    if placed.state:
        return region_code(index.corpus.reports[node].region) == placed.state
    return placed.country in index.locations[node].countries


def _may_be_in(index: VictimIndex, node: int, placed: PlacedName) -> bool:
    countries, region = index.locations[node].countries, index.corpus.reports[node].region
    return (not countries or placed.country in countries) and not (
        placed.state and region and region_code(region) != placed.state
    )
