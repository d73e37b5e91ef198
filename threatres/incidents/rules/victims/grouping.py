"""Applies the victim rules, and clusters the records."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.rulebook import VICTIM_PASS
from threatres.incidents.rules.victims.declaration import VictimBranch
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.lists import later_in_lists
from threatres.incidents.rules.victims.locations import NOWHERE, VictimLocation, Waiver, combine_locations, disagreement
from threatres.incidents.rules.victims.longer_names import LONGER_NAME
from threatres.incidents.rules.victims.namesakes import SAME_NAME
from threatres.incidents.rules.victims.outcomes import (
    Containment,
    NameLikeness,
    NearMiss,
    RelatedVictims,
    SameVictim,
    VictimOutcome,
    weigh,
)
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.mapper import Mapper
from threatres.model.rules import Rules
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import name_key
from threatres.resolution.rules.clustering import DECISION_RULE, DecidedEdges, MergeGuard, cluster, first_members

# The types of link between different organisations.
RELATED, ON_BEHALF_OF, MENTIONS = "related", "on_behalf_of", "mentions"

_DECIDED_ALIAS_STRENGTH = 0.95
_STATED_LINK_CONFIDENCE = 0.8
# Each level of evidence adds a hundredth to a join's strength.
_LEVELS_PER_STRENGTH = 100
_BRANCHES = [(rule, branch) for rule in VICTIM_PASS for branch in rule.branches]


class VictimProposals(NamedTuple):
    """What the rules propose, with all that clustering needs of their index."""

    corpus: Corpus
    nodes: list[int]
    locations: list[VictimLocation]
    joins: list[Edge]
    waivers: dict[Edge, Waiver]
    near_misses: list[Declined]
    links: list[Edge]


def group_victims(
    proposals: VictimProposals, decided: DecidedEdges, aliases: Sequence[tuple[int, str]]
) -> tuple[Grouping, list[Edge]]:
    """The victims, and the links between related ones. `aliases` are other names that decisions gave to records."""
    corpus, nodes, locations, joins, waivers, near_misses, links = proposals

    def veto(left: VictimLocation, right: VictimLocation, edge: Edge) -> str | None:
        if left is NOWHERE or right is NOWHERE or left == right:
            return None
        return disagreement(left, right, waivers.get(edge, Waiver.NONE))

    edges = chain(joins, _decided_aliases(corpus, nodes, aliases))
    victims = cluster(nodes, edges, decided, MergeGuard(locations, combine_locations, veto))
    victim_of = first_members(victims.clusters, len(corpus.records))

    def is_between_victims(edge: Edge) -> bool:
        return victim_of[edge.left] != victim_of[edge.right]

    victims.declined.extend(declined for declined in near_misses if is_between_victims(declined.edge))
    return victims, list(filter(is_between_victims, links))


def propose_victims(index: VictimIndex, rules: Rules, mapper: Mapper = map) -> VictimProposals:
    """A disabled rule makes no joins, and still gives near misses and links."""
    joins: list[Edge] = []
    waivers: dict[Edge, Waiver] = {}
    near_misses: list[Declined] = []
    links = list(_stated_links(index))
    with_namesakes: set[int] = set()
    by_containment: dict[Edge, Containment] = {}
    for (rule, branch), outcomes in zip(_BRANCHES, _outcomes_by_branch(index, with_namesakes, mapper), strict=True):
        is_enabled = rule.is_enabled(branch, rules.disabled)
        for outcome in outcomes:
            if isinstance(outcome, SameVictim):
                # Most joins have no level, and share the branch's number in memory.
                strength = branch.strength + outcome.level / _LEVELS_PER_STRENGTH if outcome.level else branch.strength
                for right in outcome.rights if is_enabled else ():
                    joins.append(Edge(strength, outcome.left, right, rule.name, outcome.text))
                    if outcome.waiver:
                        waivers[joins[-1]] = outcome.waiver
                    if outcome.containment:
                        by_containment[joins[-1]] = outcome.containment
            elif isinstance(outcome, NearMiss):
                edge = Edge(outcome.confidence, outcome.left, outcome.right, rule.name, outcome.text)
                near_misses.append(Declined(edge, outcome.reason))
            elif isinstance(outcome, RelatedVictims):
                links.append(Edge(outcome.confidence, outcome.left, outcome.right, RELATED, outcome.text))
            else:
                with_namesakes.add(outcome.first_record)
    index.found.clear()
    later = set(later_in_lists(index, by_containment.values()))
    if listed := {edge for edge, containment in by_containment.items() if containment in later}:
        joins = [edge for edge in joins if edge not in listed]
        links += (edge._replace(strength=_STATED_LINK_CONFIDENCE, rule=MENTIONS) for edge in sorted(listed))
    return VictimProposals(index.corpus, index.nodes, index.locations, joins, waivers, near_misses, links)


def _outcomes_by_branch(
    index: VictimIndex, with_namesakes: set[int], mapper: Mapper
) -> Iterator[Iterable[VictimOutcome]]:
    """The caller fills `with_namesakes` from the first branches. The later ones depend on that, and on nothing else."""
    branches = [branch for _, branch in _BRANCHES]
    first_later = branches.index(SAME_NAME.branches[-1]) + 1
    yield from (_outcomes(index, branch, with_namesakes) for branch in branches[:first_later])
    # Two cores work from the two ends of the list. The slowest rules are put there, so that neither core is left
    # waiting for one of them at the finish.
    slowest = branches.index(LONGER_NAME.branches[0])
    later = branches[slowest:] + branches[first_later:slowest]
    outcomes = iter(mapper(lambda branch: list(_outcomes(index, branch, with_namesakes)), later))
    from_slowest = list(islice(outcomes, len(branches) - slowest))
    yield from chain(outcomes, from_slowest)


def _outcomes(index: VictimIndex, branch: VictimBranch[Any], with_namesakes: set[int]) -> Iterator[VictimOutcome]:
    likenesses = []
    for candidate in branch.candidates.find(index):
        for result in branch.test(index, candidate):
            if not isinstance(result, NameLikeness):
                yield result
            elif result.lefts != result.rights:
                likenesses.append(weigh(index.corpus, result, with_namesakes))
    yield from branch.judge(index.corpus, likenesses)


def _stated_links(index: VictimIndex) -> Iterator[Edge]:
    """Links to the victims that a title files for, or names in brackets."""
    for node in index.with_other_names:
        name = index.corpus.records[node].name
        for link_type, keys in ((ON_BEHALF_OF, name.parties), (MENTIONS, name.remarks)):
            for key in keys:
                if key in index.by_key:
                    yield Edge(_STATED_LINK_CONFIDENCE, node, index.by_key[key][0], link_type, name.display)


def _decided_aliases(corpus: Corpus, nodes: Sequence[int], aliases: Sequence[tuple[int, str]]) -> Iterator[Edge]:
    owners = {registrable_domain(alias) or name_key(alias): (node, alias) for node, alias in sorted(aliases)}
    for node in nodes if owners else ():
        record = corpus.records[node]
        if found := owners.get(record.domain) or (not record.name.masked and owners.get(record.name.key)):
            owner, alias = found
            yield Edge(
                _DECIDED_ALIAS_STRENGTH, owner, node, DECISION_RULE, f"{alias} was judged to be another name of it"
            )
