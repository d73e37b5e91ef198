"""Looks up an address, network, ASN or domain in the store. Nothing is contacted."""

from collections.abc import Sequence

from threatres.incidents.store.name_matching import Relevance, victims_with_domain
from threatres.infrastructure.model.addresses import ResourceKey, parse_key
from threatres.infrastructure.model.entity_types import ADDRESS, ASN, CO_OCCURS, DOMAIN, KNOWN_VICTIM, NETWORK
from threatres.infrastructure.model.lookup import Lookup, LookupAnswer, LookupRecord, RelatedEntity
from threatres.infrastructure.rules import answers
from threatres.infrastructure.rules.answers import KeyProfile, inferred, most_specific
from threatres.infrastructure.rules.holders import victim_of_domain
from threatres.infrastructure.rules.reputation import add_reputation, listings_of
from threatres.infrastructure.store import lookup_queries
from threatres.model.errors import Refusal
from threatres.normalize.domains import registrable_domain
from threatres.store.database import Database, snapshot

MAX_RELATED = 25
# How many of a holder's ASNs are searched for its name.
_MAX_ASNS_TRIED = 3
_QUOTED_LENGTH = 80


def key_of(text: str) -> ResourceKey:
    if not (key := parse_key(text)):
        raise Refusal(f"{text[:_QUOTED_LENGTH]!r} is not an IP address, a network, an AS number or a domain")
    return key


def look_up(db: Database, text: str) -> Lookup:
    key = key_of(text)
    with snapshot(db):
        return _LookupBuilder(db).build(key)


class _LookupBuilder:
    """Builds one lookup, and remembers every record that it reads for the lookup's history."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._records: dict[ResourceKey, list[LookupRecord]] = {}

    def build(self, key: ResourceKey) -> Lookup:
        profiles = self._profiles(key)
        lookup = Lookup(key.text, key.type, found=bool(profiles))
        lookup.holder = most_specific(profiles, "holder")
        lookup.abuse_contact = most_specific(profiles, "abuse_email", "abuse_contact")
        lookup.registered_country = most_specific(profiles, "country")
        if key.type == DOMAIN:
            lookup.domain = profiles[0].key_answer() if profiles else None
            lookup.registrar = most_specific(profiles, "registrar")
        elif key.type == ASN:
            lookup.asn = profiles[0].key_answer() if profiles else None
            lookup.holder = lookup.holder or most_specific(profiles, "holder_id")
        else:
            networks = [profile for profile in profiles if profile.subject.type == NETWORK]
            profiles += self._add_routing(lookup, networks)
        if address := next((profile for profile in profiles if profile.subject.type == ADDRESS), None):
            lookup.address = address.key_answer()
            lookup.sightings = lookup_queries.sighting_summary(self._db, key.text)
            lookup.co_occurring = lookup_queries.related_entities(
                self._db, _entity_ids(lookup.address), CO_OCCURS, MAX_RELATED
            )
        add_reputation(lookup, listings_of(self._records[key]))
        self._add_links_and_history(lookup, profiles)
        if key.type == DOMAIN and (domain := registrable_domain(key.text)):
            self._add_victims_of_domain(lookup, domain)
        return lookup

    def _add_victims_of_domain(self, lookup: Lookup, domain: str) -> None:
        """These come from the incidents' own records, so they need no registry to know the domain."""
        named = [id for id, relevance in victims_with_domain(self._db, domain).items() if relevance == Relevance.EXACT]
        victims = lookup_queries.victims_among(self._db, named, domain)
        lookup.found = lookup.found or any(domain in victim.domains for victim in victims)
        related = [*(victim_of_domain(victim, domain) for victim in victims), *lookup.victims]
        best: dict[str, RelatedEntity] = {}
        for victim in sorted(related, key=lambda victim: -victim.confidence):
            best.setdefault(victim.id, victim)
        lookup.victims = list(best.values())[:MAX_RELATED]

    def _profiles(self, key: ResourceKey) -> list[KeyProfile]:
        """The profiles of a key and of all that contains it, most specific first."""
        if key not in self._records:
            self._records[key] = answers.without_redrawn_ranges(lookup_queries.records_about(self._db, key))
        return answers.key_profiles(self._records[key])

    def _add_routing(self, lookup: Lookup, networks: Sequence[KeyProfile]) -> list[KeyProfile]:
        """Add the answers that come from the enclosing networks and their ASN. Returns the ASN's profiles."""
        lookup.network, lookup.asn = answers.smallest_network(networks), answers.announcing_asn(networks)
        lookup.holder = self._holder(networks, lookup.asn)
        if not lookup.asn:
            return []
        asn_profiles = self._profiles(ResourceKey(ASN, lookup.asn.value))
        lookup.operator = most_specific(asn_profiles, "holder")
        lookup.operating_country = most_specific(asn_profiles, "country")
        basis = f"that of {lookup.asn.value}, which announces it"
        lookup.holder = lookup.holder or inferred(lookup.operator, basis)
        asn_contact = most_specific(asn_profiles, "abuse_email", "abuse_contact")
        lookup.abuse_contact = lookup.abuse_contact or inferred(asn_contact, basis)
        lookup.conflicts += answers.country_conflicts(lookup.key, lookup.registered_country, lookup.operating_country)
        return asn_profiles

    def _holder(self, networks: Sequence[KeyProfile], announcing: LookupAnswer | None) -> LookupAnswer | None:
        """Delegation files give a holder's id and no name, so the name is taken from an ASN with the same id."""
        network = answers.first_with(networks, "holder", "holder_id")
        if not network or "holder" in network.golden:
            return most_specific(networks, "holder")
        holder_id = network.answer("holder_id")
        asns = lookup_queries.asns_of_holder(self._db, holder_id.value)
        announcing_first = sorted(asns, key=lambda asn: not announcing or asn != announcing.value)
        for asn in announcing_first[:_MAX_ASNS_TRIED]:
            if name := most_specific(self._profiles(ResourceKey(ASN, asn))[:1], "holder"):
                return inferred(name, f"that of {asn}, to which the registry gives the same holder id", "medium")
        return holder_id

    def _add_links_and_history(self, lookup: Lookup, profiles: Sequence[KeyProfile]) -> None:
        db = self._db
        catch_alls = lookup_queries.catch_all_contacts(db)
        lookup.abuse_contact = answers.weakened_if_catch_all(lookup.abuse_contact, catch_alls)
        lookup.subjects = [profile.subject for profile in profiles]
        # An address's own records are only listings and sightings. They cannot conflict, and there can be thousands.
        ids = [subject.entity_id for subject in lookup.subjects if subject.entity_id and subject.type != ADDRESS]
        lookup.conflicts += lookup_queries.conflicts_of(db, ids)
        holder_ids = _entity_ids(lookup.holder, lookup.operator, lookup.domain)
        lookup.victims = lookup_queries.related_entities(db, holder_ids, KNOWN_VICTIM, MAX_RELATED)
        records = {record.seq: record for records in self._records.values() for record in records}.values()
        lookup.history = answers.history(records)
        lookup.credits = sorted({record.credit for record in records})
        if any(record.is_current and not record.is_resolved for record in records):
            lookup.notes.append("Some of these records are not resolved yet. Links and conflicts follow a resolve.")


def _entity_ids(*given: LookupAnswer | None) -> list[str]:
    return [answer.entity_id for answer in given if answer and answer.entity_id]
