"""The rule that joins equal names, and keeps apart the organisations that share a name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import (
    strongest_evidence,
)
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import (
    KeyedRecords,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.locations import NOWHERE, VictimLocation, combine_locations, disagreement
from threatres.incidents.rules.victims.outcomes import (
    HasNamesakes,
    NearMiss,
    SameVictim,
    VictimOutcome,
    joined_by,
)

_MOST_NAMESAKES = 40
# A record that fits several namesakes goes to the one that has this many times the records of all the others.
_DOMINANCE = 3
_NAMESAKE_CONFIDENCE = 0.45


class _Namesake(NamedTuple):
    location: VictimLocation
    nodes: list[int]


def _same_name(index: VictimIndex, group: KeyedRecords) -> Iterable[VictimOutcome]:
    key, nodes = group
    by_location: dict[VictimLocation, list[int]] = defaultdict(list)
    for node in nodes:
        by_location[index.locations[node]].append(node)
    if len(by_location) - (NOWHERE in by_location) <= 1:
        return [SameVictim(nodes[0], nodes[1:], key)]
    return _split_namesakes(index.corpus, key, nodes[0], by_location)


def _split_namesakes(
    corpus: Corpus, key: str, first_record: int, by_location: dict[VictimLocation, list[int]]
) -> Iterator[VictimOutcome]:
    namesakes: list[_Namesake] = []
    # The best-located records come first: those with a domain, then with a country, then with a state.
    for location in sorted(by_location, key=lambda place: (not place.domain, not place.countries, not place.states)):
        nodes = by_location[location]
        fitting = [namesake for namesake in namesakes if not disagreement(location, namesake.location)]
        fitting.sort(key=lambda namesake: -len(namesake.nodes))
        if fitting and len(fitting[0].nodes) >= _DOMINANCE * sum(len(rival.nodes) for rival in fitting[1:]):
            largest = fitting[0]
            yield SameVictim(largest.nodes[0], nodes, key)
            grown = _Namesake(combine_locations(largest.location, location), largest.nodes + nodes)
            namesakes[namesakes.index(largest)] = grown
            continue
        if fitting:
            joins = {node: _join_by_evidence(corpus, key, node, fitting) for node in nodes}
            yield from filter(None, joins.values())
            nodes = [node for node in nodes if not joins[node]]
        if nodes:
            yield SameVictim(nodes[0], nodes[1:], key)
            if namesakes:
                nearest = (fitting or namesakes)[0]
                reason = disagreement(nearest.location, location) or "several organisations have this name"
                yield NearMiss(nearest.nodes[0], nodes[0], key, reason, _NAMESAKE_CONFIDENCE)
            if not fitting and len(namesakes) < _MOST_NAMESAKES:
                namesakes.append(_Namesake(location, nodes))
    if len(namesakes) > 1:
        yield HasNamesakes(first_record)


def _join_by_evidence(corpus: Corpus, key: str, node: int, namesakes: Sequence[_Namesake]) -> SameVictim | None:
    """Join a record to the namesake that has stronger evidence than every other, if one has."""
    first, second, *_ = sorted(
        (strongest_evidence(corpus, namesake.nodes, [node]) for namesake in namesakes), reverse=True
    )
    return joined_by(first, key) if first.level > second.level else None


SAME_NAME = VictimRule(
    name="same_name",
    sentence="both have the same name, apart from case, punctuation and legal form",
    branches=(
        VictimBranch(
            name="equal",
            candidates=candidates.sharing_key,
            needs="a key of four characters or more, and locations that agree",
            test=_same_name,
            strength=0.9,
        ),
    ),
)
