"""Whether the holder of a network, ASN or domain is a known victim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threatres.infrastructure.model.entity_types import KNOWN_VICTIM
from threatres.model.entities import Link
from threatres.normalize.names import MIN_KEY_LENGTH, is_generic, parse_name
from threatres.normalize.places import nation


class Candidate(NamedTuple):
    """A held entity and a victim, with the same name key or the same domain."""

    id: str
    type: str
    key: str
    holder: str
    country: str
    victim_id: str
    victim_country: str
    same_domain: bool


def holder_key(holder: str) -> str | None:
    """None for a name that identifies no one."""
    name = parse_name(holder)
    return name.key if len(name.key) >= MIN_KEY_LENGTH and not (name.masked or name.placeholder) else None


def victim_links(candidates: Sequence[Candidate]) -> Iterator[tuple[str, Link]]:
    judged = [(one, *verdict) for one in candidates if (verdict := _judge(one))]
    namesakes = Counter(one.id for one, _, _ in judged)
    for one, confidence, reason in judged:
        if namesakes[one.id] > 1 and not one.same_domain:
            confidence, reason = confidence / 2, f"{reason}; {namesakes[one.id]} victims have that name"
        yield one.type, Link(KNOWN_VICTIM, one.id, one.victim_id, reason, confidence)


def _judge(one: Candidate) -> tuple[float, str] | None:
    if one.same_domain:
        return 0.95, f"{one.key} is the victim's domain"
    countries = nation(one.country), nation(one.victim_country)
    same_name = f"the holder of {one.key}, {one.holder}, has the victim's name"
    if is_generic(parse_name(one.holder).tokens):
        return None
    if all(countries):
        return (0.8, f"{same_name} and country") if countries[0] == countries[1] else None
    return 0.5, f"{same_name}, with no country to compare"
