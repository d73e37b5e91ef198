"""Where a victim is, by its domain, countries and states. A disagreement in these vetoes a join."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from threatres.incidents.rules.victims.weights import is_rare
from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.names import is_generic
from threatres.normalize.places import nation, nation_of_domain, region_code
from threatres.normalize.rarity import Rarity
from threatres.normalize.reports import Normalized
from threatres.normalize.vocabulary import words

_LOCAL_BODIES = words("local_bodies")
_PRACTICES = words("practice_words")
_EMPTY: frozenset[str] = frozenset()


class VictimLocation(Value, frozen=True):
    # Sorted. Nearly every victim has its own, and a set would take four times the memory.
    domains: tuple[str, ...]
    countries: frozenset[str]
    # Filled only for names that are found in many states.
    states: frozenset[str]


NOWHERE = VictimLocation((), _EMPTY, _EMPTY)


def location_of(report: Report, record: Normalized, rarity: Rarity) -> VictimLocation:
    if not (record.domain or report.country or report.region):
        return NOWHERE
    state = region_code(report.region) if report.region and _is_in_many_states(record.name.tokens, rarity) else ""
    return _location(record.domain, report.country, state)


def combine_locations(left: VictimLocation, right: VictimLocation) -> VictimLocation:
    if right is NOWHERE or left == right:
        return left
    if left is NOWHERE:
        return right
    domains = tuple(sorted({*left.domains, *right.domains}))
    return VictimLocation(domains, left.countries | right.countries, left.states | right.states)


class Waiver(IntEnum):
    """Which disagreements in location a join may pass over."""

    NONE = 0
    # The countries that sources give. That of a national domain still counts.
    COUNTRY = 1
    ALL = 2


def disagreement(left: VictimLocation, right: VictimLocation, waiver: Waiver = Waiver.NONE) -> str | None:
    """Why these are the locations of two organisations. Where both have a domain, only the domains count."""
    if waiver is Waiver.ALL:
        return None
    if left.domains and right.domains:
        differ = set(left.domains).isdisjoint(right.domains)
        return f"domains disagree: {left.domains[0]}, {right.domains[0]}" if differ else None
    if waiver and not any(map(nation_of_domain, left.domains + right.domains)):
        left = left._replace(countries=_EMPTY)
    for what, here, there in (("countries", left.countries, right.countries), ("states", left.states, right.states)):
        if here and there and here.isdisjoint(there):
            return f"{what} disagree: {min(here)}, {min(there)}"
    return None


def _is_in_many_states(tokens: Sequence[str], rarity: Rarity) -> bool:
    if is_generic(tokens) or not _LOCAL_BODIES.isdisjoint(tokens):
        return True
    return not (_PRACTICES.isdisjoint(tokens) or any(is_rare(rarity, word) for word in tokens))


@lru_cache(maxsize=4096)
def _location(domain: str, country: str, state: str) -> VictimLocation:
    return VictimLocation(
        (domain,) if domain else (), _as_set(nation(country) or nation_of_domain(domain)), _as_set(state)
    )


@lru_cache(maxsize=4096)
def _as_set(value: str) -> frozenset[str]:
    return frozenset([value]) if value else _EMPTY
