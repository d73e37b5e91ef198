"""Chooses an entity's golden values from the facts that its records state."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from threatres.model.records import Observation

# A stated value, and the observation that stated it.
Fact = tuple[Any, int]
# Picks from the facts of one attribute, which come in the caller's order of trust.
Policy = Callable[[list[Fact]], Fact | list[Fact]]
# Whatever stated a value.
Origin = TypeVar("Origin")


def most_trusted(facts: list[Fact]) -> Fact:
    return facts[0]


def lowest(facts: list[Fact]) -> Fact:
    return min(facts, key=lambda fact: fact[0])


def highest(facts: list[Fact]) -> Fact:
    return max(facts, key=lambda fact: fact[0])


def union(facts: list[Fact]) -> list[Fact]:
    """Every distinct value, sorted, each with the most trusted observation that stated it."""
    return sorted(dict(reversed(facts)).items())


def best_supported(facts: Sequence[tuple[Any, Origin]], support: Callable[[list[Origin]], int]) -> tuple[Any, Origin]:
    """The value whose origins have the most support together, with the first of them. A tie goes to the first value."""
    origins: dict[Any, list[Origin]] = {}
    for value, origin in facts:
        origins.setdefault(value, []).append(origin)
    best = max(origins, key=lambda value: support(origins[value]))
    return best, origins[best][0]


def consolidate(
    observations: Sequence[Observation], policies: Mapping[str, Policy]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Golden values and their provenance, from observations given most trusted first."""
    stated: dict[str, list[Fact]] = {}
    for observation in observations:
        for attribute, value in observation.fields.items():
            if attribute in policies:
                for item in value if type(value) is list else (value,):
                    stated.setdefault(attribute, []).append((item, observation.seq))
    return choose_values(stated, policies)


def choose_values(
    stated: Mapping[str, list[Fact]], policies: Mapping[str, Policy]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """As `consolidate`, from the facts of each attribute."""
    golden: dict[str, Any] = {}
    provenance: dict[str, Any] = {}
    for attribute, facts in stated.items():
        chosen = policies[attribute](facts)
        golden[attribute], provenance[attribute] = zip(*chosen, strict=True) if isinstance(chosen, list) else chosen
    return golden, provenance
