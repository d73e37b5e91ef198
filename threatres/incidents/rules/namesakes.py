"""Equal names, and what tells namesakes apart."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import Level, best
from threatres.model.entities import Declined, Edge
from threatres.model.records import Report
from threatres.normalize.names import is_generic
from threatres.normalize.places import nation, nation_of_domain, region_code
from threatres.normalize.rarity import Rarity
from threatres.normalize.reports import Normalized

SAME_NAME = 0.9
_NONE: frozenset[str] = frozenset()
_MOST_NAMESAKES = 40
# A name with nothing else goes to the namesake that has this many times the records of all the others.
_DOMINANCE = 3
# A town or county of the same name is found in many states.
_LOCAL_BODIES = frozenset({"county", "city", "town", "township", "village", "school", "schools"})
# So is a hospital or a practice with no rare word in its name.
_PRACTICES = frozenset({"hospital", "clinic", "medical", "dental", "center"})


class Whereabouts(NamedTuple):
    """What a victim's records say of it besides its name. `states` is kept only for generic names."""

    domain: str
    countries: frozenset[str]
    states: frozenset[str]


NOWHERE = Whereabouts("", _NONE, _NONE)


def whereabouts(report: Report, record: Normalized, rarity: Rarity) -> Whereabouts:
    if not (record.domain or report.country or report.region):
        return NOWHERE
    local = report.region and _is_local(record.name.tokens, rarity)
    country = nation(report.country) or nation_of_domain(record.domain)
    return Whereabouts(record.domain, _only(country), _only(region_code(report.region)) if local else _NONE)


def _is_local(tokens: Sequence[str], rarity: Rarity) -> bool:
    if is_generic(tokens) or not _LOCAL_BODIES.isdisjoint(tokens):
        return True
    return not (_PRACTICES.isdisjoint(tokens) or any(map(rarity.is_rare, tokens)))


@lru_cache(maxsize=4096)
def _only(value: str) -> frozenset[str]:
    return frozenset([value]) if value else _NONE


def combine(one: Whereabouts, other: Whereabouts) -> Whereabouts:
    if other is NOWHERE or one == other:
        return one
    return Whereabouts(one.domain or other.domain, one.countries | other.countries, one.states | other.states)


def disagreement(one: Whereabouts, other: Whereabouts) -> str:
    if one.domain and other.domain:
        return "" if one.domain == other.domain else f"domains disagree: {one.domain}, {other.domain}"
    for what, here, there in (("countries", one.countries, other.countries), ("states", one.states, other.states)):
        if here and there and here.isdisjoint(there):
            return f"{what} disagree: {min(here)}, {min(there)}"
    return ""


def same_name(
    corpus: Corpus,
    places: Sequence[Whereabouts],
    key: str,
    nodes: list[int],
    edges: list[Edge],
    declined: list[Declined],
) -> bool:
    """Add the edges among the records of one name, and say whether several organisations have it."""
    groups: dict[Whereabouts, list[int]] = defaultdict(list)
    for node in nodes:
        groups[places[node]].append(node)

    def join(first: int, others: Sequence[int]) -> None:
        edges.extend([Edge(SAME_NAME, first, node, "same_name", key) for node in others])

    if len(groups) - (NOWHERE in groups) <= 1:
        join(nodes[0], nodes[1:])
        return False
    bearers: list[tuple[Whereabouts, list[int]]] = []
    for place, members in sorted(groups.items(), key=lambda group: [not part for part in group[0]]):
        fitting = [at for at, (there, _) in enumerate(bearers) if not disagreement(place, there)]
        fitting.sort(key=lambda at: -len(bearers[at][1]))
        sizes = [len(bearers[at][1]) for at in fitting]
        if fitting and sizes[0] >= _DOMINANCE * sum(sizes[1:]):
            there, known = bearers[fitting[0]]
            join(known[0], members)
            bearers[fitting[0]] = combine(there, place), known + members
            continue
        if fitting:
            members = _place_by_evidence(corpus, key, members, [bearers[at][1] for at in fitting], edges)
        if members:
            join(members[0], members[1:])
            if bearers:
                there, known = bearers[fitting[0] if fitting else 0]
                reason = disagreement(there, place) or "several organisations have this name"
                declined.append(Declined(Edge(SAME_NAME / 2, known[0], members[0], "same_name", key), reason))
            if not fitting and len(bearers) < _MOST_NAMESAKES:
                bearers.append((place, members))
    return len(bearers) > 1


def _place_by_evidence(
    corpus: Corpus, key: str, nodes: list[int], bearers: list[list[int]], edges: list[Edge]
) -> list[int]:
    """Join each record to the one namesake that other evidence points to, and return the rest."""
    unplaced = []
    for node in nodes:
        top, second = sorted((best(corpus, known, [node]) for known in bearers), reverse=True)[:2]
        if top.level > max(second.level, Level.NONE):
            edges.append(Edge(SAME_NAME, top.left, node, "same_name", f"{key}; {top.text}"))
        else:
            unplaced.append(node)
    return unplaced
