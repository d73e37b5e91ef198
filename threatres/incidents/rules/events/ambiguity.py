"""Declines the matches of a record that fits two rival events equally well."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

from threatres.incidents.rules.events.declaration import CERTAIN
from threatres.incidents.rules.events.matching import EventMatch
from threatres.incidents.rules.events.vetoes import EventFacts, EventVetoes
from threatres.model.entities import Declined, Edge
from threatres.resolution.rules.clustering import cluster

_MOST_RIVALS = 12


def drop_ambiguous(
    nodes: Sequence[int], matches: Sequence[EventMatch], vetoes: EventVetoes
) -> tuple[list[Edge], list[Declined]]:
    """The edges to keep, and those declined.

    The certain matches are clustered first, into cores. The other matches are then compared between cores.
    """
    kept = [match.edge for match in matches if match.certainty is CERTAIN]
    cores = cluster(nodes, kept, None, vetoes.guard()).clusters
    core_of = {node: core for core, members in enumerate(cores) for node in members}
    # For each core, its strongest match with each other core.
    strongest: dict[int, dict[int, EventMatch]] = defaultdict(dict)
    for match in sorted((match for match in matches if match.certainty is not CERTAIN), key=lambda match: match.edge):
        left, right = core_of[match.edge.left], core_of[match.edge.right]
        if left != right:
            strongest[left][right] = strongest[right][left] = match

    @cache
    def facts(core: int) -> EventFacts:
        return vetoes.facts_of(cores[core])

    def tied_rivals(core: int, options: Mapping[int, EventMatch]) -> set[int]:
        """The cores that this one matches equally well, and that cannot be one event."""
        if len(options) == 1 or len({match.strength for match in options.values()}) == len(options):
            return set()
        possible = [
            other
            for other in sorted(options, key=lambda other: -options[other].edge.strength)
            if not vetoes.reason_against(facts(min(core, other)), facts(max(core, other)), options[other].edge)
        ]
        return {
            rival
            for first, second in combinations(possible[:_MOST_RIVALS], 2)
            if _fit_equally(options[first], options[second], facts(first), facts(second))
            and vetoes.reason_against(facts(first), facts(second), options[first].edge)
            for rival in (first, second)
        }

    rivals = {core: tied_rivals(core, options) for core, options in strongest.items()}
    declined = []
    for core, options in strongest.items():
        for other, match in options.items():
            if core > other:
                continue
            if other in rivals[core] or core in rivals[other]:
                declined.append(Declined(match.edge, "it fits two events equally well"))
            else:
                kept.append(match.edge)
    return kept, declined


def _fit_equally(first: EventMatch, second: EventMatch, first_event: EventFacts, second_event: EventFacts) -> bool:
    if first.strength != second.strength:
        return False
    # Of one group's several listings, the closest is that of the incident.
    are_one_groups = not first_event.claimed_by.isdisjoint(second_event.claimed_by)
    tie_days = 0 if are_one_groups else max(first.branch.tie_days, second.branch.tie_days)
    return abs(first.days_apart - second.days_apart) <= tie_days
