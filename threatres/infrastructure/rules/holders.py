"""Links networks, ASNs and domains to their holders and abuse contacts, and holders to known victims."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from threatres.infrastructure.model.entity_types import (
    ABUSE_CONTACT,
    CONTACT,
    DOMAIN,
    HELD_BY,
    KNOWN_VICTIM,
    ORGANISATION,
)
from threatres.infrastructure.model.lookup import DomainVictim, RelatedEntity
from threatres.model.entities import Link
from threatres.normalize.names import MIN_KEY_LENGTH, is_generic, parse_name
from threatres.normalize.places import nation

# A contact that more entities than this give belongs to a registry or a carrier, and not to their holders.
CATCH_ALL_ABOVE = 100
# The confidence that a holder is a victim, by what agrees.
_SAME_DOMAIN, _SAME_NAME_AND_COUNTRY, _SAME_NAME = 0.95, 0.8, 0.5
# The confidence is multiplied by this when several victims have the holder's name.
_NAMESAKE_FACTOR = 0.5


class HeldResource(NamedTuple):
    """A network, ASN or domain, with its golden values about its holder and its abuse contacts."""

    id: str
    type: str
    key: str
    holder: str | None
    holder_id: str | None
    holder_handle: str | None
    abuse_contact: list[str] | None
    abuse_email: list[str] | None


class RegistryParty(NamedTuple):
    """An organisation or a contact, under one of its keys."""

    id: str
    type: str
    key: str
    first_email: str | None


class HolderKeys(NamedTuple):
    """A row of `holders`: the keys by which a resource is matched with victims."""

    id: str
    name_key: str | None
    domain: str | None


class HolderMatch(NamedTuple):
    """A resource and a victim that have the same name key or the same domain."""

    id: str
    type: str
    key: str
    holder: str
    country: str
    victim_id: str
    victim_country: str
    same_domain: bool


def find_catch_alls(resources: Iterable[HeldResource]) -> dict[str, int]:
    """The catch-all handles and e-mail addresses, each with the number of entities that give it."""
    given = ({*(resource.abuse_contact or ()), *(resource.abuse_email or ())} for resource in resources)
    counts = Counter(contact for contacts in given for contact in contacts)
    return {contact: count for contact, count in counts.most_common() if count > CATCH_ALL_ABOVE}


def party_links(
    resources: Iterable[HeldResource], parties: Iterable[RegistryParty], catch_alls: Mapping[str, int]
) -> Iterator[tuple[str, Link]]:
    """The links from resources to their holders, and to their abuse contacts except the catch-alls."""
    by_key: dict[tuple[str, str | None], RegistryParty] = {(party.type, party.key): party for party in parties}
    for resource in resources:
        for key in (resource.holder_id, resource.holder_handle):
            if holder := by_key.get((ORGANISATION, key)):
                yield resource.type, Link(HELD_BY, resource.id, holder.id, "its registry names this holder", 1)
        for key in resource.abuse_contact or ():
            contact = by_key.get((CONTACT, key))
            if contact and key not in catch_alls and contact.first_email not in catch_alls:
                yield resource.type, Link(ABUSE_CONTACT, resource.id, contact.id, "its registry names this contact", 1)


def holder_keys(resources: Iterable[HeldResource]) -> Iterator[HolderKeys]:
    for resource in resources:
        name = parse_name(resource.holder or "")
        identifies = len(name.key) >= MIN_KEY_LENGTH and not (name.masked or name.placeholder)
        if identifies or resource.type == DOMAIN:
            domain = resource.key if resource.type == DOMAIN else None
            yield HolderKeys(resource.id, name.key if identifies else None, domain)


def victim_links(matches: Sequence[HolderMatch]) -> Iterator[tuple[str, Link]]:
    accepted = [(match, link) for match in matches if (link := _victim_link(match))]
    victim_counts = Counter(match.id for match, _ in accepted)
    for match, link in accepted:
        if (namesakes := victim_counts[match.id]) > 1 and not match.same_domain:
            reason = f"{link.reason}; {namesakes} victims have that name"
            link = link._replace(confidence=link.confidence * _NAMESAKE_FACTOR, reason=reason)
        yield match.type, link


def victim_of_domain(victim: DomainVictim, domain: str) -> RelatedEntity:
    """A victim whose records do not give the domain has only a name that fits it."""
    if domain in victim.domains:
        return RelatedEntity(victim.id, victim.title, _SAME_DOMAIN, f"{domain} is the victim's domain")
    reason = f"the victim's name fits {domain}"
    if victim.domains:
        reason += f", though its records give {', '.join(victim.domains)}"
    return RelatedEntity(victim.id, victim.title, _SAME_NAME * (_NAMESAKE_FACTOR if victim.domains else 1), reason)


def _victim_link(match: HolderMatch) -> Link | None:
    def link(reason: str, confidence: float) -> Link:
        return Link(KNOWN_VICTIM, match.id, match.victim_id, reason, confidence)

    if match.same_domain:
        return link(f"{match.key} is the victim's domain", _SAME_DOMAIN)
    if is_generic(parse_name(match.holder).tokens):
        return None
    country, victim_country = nation(match.country), nation(match.victim_country)
    same_name = f"the holder of {match.key}, {match.holder}, has the victim's name"
    if country and victim_country:
        return link(f"{same_name} and country", _SAME_NAME_AND_COUNTRY) if country == victim_country else None
    return link(f"{same_name}, with no country to compare", _SAME_NAME)
