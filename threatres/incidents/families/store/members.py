"""Looks up many organisations at once: their listings, their victims and their ties."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from threatres.incidents.families.model import Identity, KnownVictim, Member, Seed
from threatres.incidents.families.rules.members import ListingIndex, TieIndex, VictimIndex
from threatres.incidents.families.rules.recognition import is_namesake
from threatres.incidents.families.store import victims as victim_store
from threatres.organisations.model.listings import StoredListing
from threatres.organisations.model.ties import SourcedTie
from threatres.organisations.store.lookup import listings_with, ties_with
from threatres.store.database import Database


class MemberFinder:
    """Keeps what it has read, so use it inside one `snapshot`."""

    def __init__(self, db: Database, decided: Sequence[SourcedTie]) -> None:
        self._db, self._decided = db, decided
        self._listings, self._victims = ListingIndex(), VictimIndex()
        self._victim_of_record: dict[str, str] = {}
        self._keys_searched_in_victims: set[str] = set()

    def members(self, seeds: Collection[Seed], are_starts: bool) -> dict[Seed, Member]:
        """A seed is left out if its record is hidden or was set aside.

        The victims that bear a start's own name are not looked up, since resolution or screening has judged them.
        """
        identities = self._identities(seeds)
        self._listings.add(listings_with(self._db, _keys(identities.values())))
        listings = {seed: self._listings_of(seed, identity) for seed, identity in identities.items()}
        listed = {seed: [self._listings.identities[stored.record_id] for stored in listings[seed]] for seed in listings}
        named = [] if are_starts else [seed for seed in seeds if isinstance(seed, Identity)]
        self._read_victims_named([*named, *chain.from_iterable(listed.values())])
        members = {
            seed: Member(
                identity,
                listings[seed],
                self._own_victim(seed),
                self._victims_of(seed, identity, listed[seed], are_starts),
                self._looked_up(seed, identity, listings[seed], are_starts),
            )
            for seed, identity in identities.items()
        }
        keys = _keys(chain(identities.values(), *listed.values()))
        records = {record for member in members.values() for record in member.records}
        ties = TieIndex([*self._decided, *ties_with(self._db, keys, records)])
        for seed, member in members.items():
            # Most suppliers are in no list and have no tie.
            if member.listings or ties.may_lead_from(member.records, member.identity):
                members[seed] = member._replace(
                    ties=ties.leading_from(member.records, [member.identity, *listed[seed]])
                )
        return members

    def _own_victim(self, seed: Seed) -> KnownVictim | None:
        """The victim that a seed is the id of, or the id of a record of."""
        return self._victims.by_id.get(self._victim_of_record.get(seed, "")) if isinstance(seed, str) else None

    def _identities(self, seeds: Collection[Seed]) -> dict[Seed, Identity]:
        ids = {seed for seed in seeds if isinstance(seed, str)}
        self._listings.add(listings_with(self._db, (), ids - self._listings.by_id.keys()))
        reports = ids - self._listings.by_id.keys()
        self._victim_of_record |= (victim_of := victim_store.victims_of_records(self._db, reports))
        self._read_victims(victim_of.values())
        found: dict[Seed, Identity] = {seed: seed for seed in seeds if isinstance(seed, Identity)}
        found.update((seed, self._listings.identities[seed]) for seed in ids - reports)
        found.update((seed, victim.identity) for seed in reports if (victim := self._own_victim(seed)))
        return found

    def _listings_of(self, seed: Seed, identity: Identity) -> list[StoredListing]:
        return self._listings.same_as(identity, self._listings.by_id.get(seed) if isinstance(seed, str) else None)

    def _victims_of(
        self, seed: Seed, identity: Identity, listed: Sequence[Identity], is_start: bool
    ) -> list[KnownVictim]:
        own = self._own_victim(seed)
        if not (own or is_start):
            return self._victims.same_as([identity, *listed])
        if not listed:
            return [own] if own else []
        others = (victim for victim in self._victims.same_as(listed) if not is_namesake(victim.identity, identity))
        return list(dict.fromkeys(filter(None, [own, *others])))

    def _looked_up(
        self, seed: Seed, identity: Identity, listings: Sequence[StoredListing], is_start: bool
    ) -> frozenset[str]:
        """A victim that was weighed and turned down counts too."""
        listed = [self._listings.identities[stored.record_id] for stored in listings]
        own, keys = self._own_victim(seed), _keys([identity, *listed])
        weighed = self._victims.bearing(_keys(listed) if own or is_start else keys)
        victims = filter(None, [own, *weighed])
        found = (key for victim in victims for key in (victim.id, *victim.records, *victim.stated_domains))
        return frozenset([*keys, *found, *(stored.record_id for stored in listings)])

    def _read_victims_named(self, identities: Sequence[Identity]) -> None:
        searched = self._keys_searched_in_victims
        keys = {key for identity in identities for key in identity.name_keys} - searched
        domains = {domain for identity in identities for domain in identity.domains} - searched
        searched.update(keys, domains)
        self._read_victims(victim_store.victims_named(self._db, keys, domains))

    def _read_victims(self, ids: Iterable[str]) -> None:
        self._victims.add(victim_store.known_victims(self._db, set(ids) - self._victims.by_id.keys()))


def _keys(identities: Iterable[Identity]) -> set[str]:
    return {key for identity in identities for key in (*identity.name_keys, *identity.domains)}
