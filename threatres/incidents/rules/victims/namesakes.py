"""The rule that joins equal names, and keeps apart the organisations that share a name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.circumstances import are_claims
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, NEAR, strongest_evidence
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import (
    KeyedRecords,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.locations import NOWHERE, VictimLocation, Waiver, combine_locations, disagreement
from threatres.incidents.rules.victims.name_words import GOVERNMENT_WORDS
from threatres.incidents.rules.victims.outcomes import (
    HasNamesakes,
    NearMiss,
    SameVictim,
    VictimOutcome,
    joined_by,
)
from threatres.incidents.rules.victims.weights import SPECIFIC, name_weight
from threatres.normalize.names import is_generic
from threatres.normalize.vocabulary import words

_INSTITUTION_WORDS = words("institution_words") | GOVERNMENT_WORDS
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
    return _split_namesakes(index, key, nodes[0], by_location)


def _split_namesakes(
    index: VictimIndex, key: str, first_record: int, by_location: dict[VictimLocation, list[int]]
) -> Iterator[VictimOutcome]:
    namesakes: list[_Namesake] = []
    # The best-located records come first: those with a domain, then with a country, then with a state.
    for location in sorted(by_location, key=lambda place: (not place.domains, not place.countries, not place.states)):
        nodes = by_location[location]
        fitting = [namesake for namesake in namesakes if not disagreement(location, namesake.location)]
        fitting.sort(key=lambda namesake: -len(namesake.nodes))
        chosen, joins = None, []
        if fitting and len(fitting[0].nodes) >= _DOMINANCE * sum(len(rival.nodes) for rival in fitting[1:]):
            chosen, joins = fitting[0], [SameVictim(fitting[0].nodes[0], nodes, key)]
        elif (
            namesakes
            and not fitting
            and (found := _despite_location(index, key, _Namesake(location, nodes), namesakes))
        ):
            chosen, join = found
            joins = [SameVictim(nodes[0], nodes[1:], key), join]
        if chosen:
            yield from joins
            grown = _Namesake(combine_locations(chosen.location, location), chosen.nodes + nodes)
            namesakes[namesakes.index(chosen)] = grown
            continue
        if fitting:
            by_evidence = {node: _join_by_evidence(index.corpus, key, node, fitting) for node in nodes}
            yield from filter(None, by_evidence.values())
            nodes = [node for node in nodes if not by_evidence[node]]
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


def _despite_location(
    index: VictimIndex, key: str, stray: _Namesake, namesakes: Sequence[_Namesake]
) -> tuple[_Namesake, SameVictim] | None:
    """The namesake that some records belong to although their location disagrees, and the join that says why."""
    corpus, tokens = index.corpus, index.names[key].tokens
    is_common = is_generic(tokens) or not _INSTITUTION_WORDS.isdisjoint(tokens)
    for namesake in namesakes:
        evidence = strongest_evidence(corpus, namesake.nodes, stray.nodes)
        are_two_sources = corpus.reports[evidence.left].source != corpus.reports[evidence.right].source
        if evidence.level >= (FIRM if is_common else NEAR) and are_two_sources and not are_claims(corpus, evidence):
            return namesake, joined_by(evidence, key, Waiver.ALL)
    if is_common or name_weight(index.rarity, tokens) < SPECIFIC:
        return None
    abroad = [other for other in namesakes if not disagreement(stray.location, other.location, Waiver.COUNTRY)]
    if len(abroad) == 1 and (_is_located_by_press(index, stray) or _is_located_by_press(index, abroad[0])):
        return abroad[0], SameVictim(abroad[0].nodes[0], stray.nodes[:1], key, waiver=Waiver.COUNTRY)
    return None


def _is_located_by_press(index: VictimIndex, namesake: _Namesake) -> bool:
    """The press often gives the country in which a multinational was hit, and not its home."""
    return all(index.corpus.reports[node].kind == "press" for node in namesake.nodes if index.locations[node].countries)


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
            needs="a key of four characters or more, and locations that agree or that the evidence outweighs",
            test=_same_name,
            strength=0.9,
        ),
    ),
)
