"""Gathers what is known of one organisation from the listings, victims and ties that were looked up."""

from collections.abc import Iterable, Iterator, Sequence

from threatres.incidents.families.model import Identity, KnownVictim, Seed
from threatres.incidents.families.rules.recognition import (
    Recogniser,
    identity_of_end,
    identity_of_listing,
    may_share_name,
)
from threatres.model.markings import Tlp
from threatres.organisations.model.listings import StoredListing
from threatres.organisations.model.ties import IndexedTie, Relation, SourcedTie, TieEnd
from threatres.organisations.rules.keys import named_end


def seed_of(tie: IndexedTie) -> Seed:
    """Where to look for the organisation on the right of a tie."""
    return tie.right.record_id or identity_of_end(tie.right, tie)


class ListingIndex:
    def __init__(self) -> None:
        self.by_id: dict[str, StoredListing] = {}
        self.identities: dict[str, Identity] = {}
        self._by_source: dict[str, Recogniser] = {}
        self._keys: set[str] = set()

    def add(self, listings: Iterable[StoredListing]) -> None:
        for stored in listings:
            self.by_id[stored.record_id] = stored
            identity = self.identities[stored.record_id] = identity_of_listing(stored.listing)
            self._keys.update(identity.name_keys, identity.domains)
            self._by_source.setdefault(stored.source, Recogniser(are_listings=True)).add(stored.record_id, identity)

    def same_as(self, identity: Identity, own: StoredListing | None) -> list[StoredListing]:
        """`own` is the listing that the identity is from, if any. No other listing of its list is the same."""
        if not own and not identity.has_any(self._keys):
            return []
        others = (recogniser for source, recogniser in self._by_source.items() if not own or source != own.source)
        found = sorted(record_id for recogniser in others for record_id in recogniser.same_as(identity))
        return [*filter(None, [own]), *map(self.by_id.__getitem__, found)]


class VictimIndex:
    def __init__(self) -> None:
        self.by_id: dict[str, KnownVictim] = {}
        self._recogniser = Recogniser(are_listings=False)

    def add(self, victims: Iterable[KnownVictim]) -> None:
        for victim in victims:
            self.by_id[victim.id] = victim
            self._recogniser.add(victim.id, victim.identity)

    def bearing(self, keys: Iterable[str]) -> list[KnownVictim]:
        return [self.by_id[victim_id] for victim_id in self._recogniser.bearers(keys)]

    def same_as(self, identities: Iterable[Identity]) -> list[KnownVictim]:
        found = (victim_id for identity in identities for victim_id in self._recogniser.same_as(identity))
        return [self.by_id[victim_id] for victim_id in dict.fromkeys(found)]


class TieIndex:
    """Every tie in both directions, by its left end."""

    def __init__(self, ties: Iterable[SourcedTie]) -> None:
        self._by_key: dict[str, list[SourcedTie]] = {}
        for stated in ties:
            for tie in (stated.tie, stated.tie.reversed()):
                end = tie.left
                for key in [end.record_id] if end.record_id else filter(None, [end.key, end.domain]):
                    self._by_key.setdefault(key, []).append(stated._replace(tie=tie))

    def may_lead_from(self, records: Sequence[str], identity: Identity) -> bool:
        keys = self._by_key.keys()
        return bool(identity.parents) or identity.has_any(keys) or not keys.isdisjoint(records)

    def leading_from(self, records: Sequence[str], identities: Sequence[Identity]) -> list[SourcedTie]:
        """The ties of the organisation that has these records, and these names and domains. The user's come first."""
        found = [tie for identity in identities for tie in _ties_to_parents(identity)]
        found += [stated for record in records for stated in self._by_key.get(record, ())]
        found += (stated for identity in identities for stated in self._naming(identity))
        outwards = (stated for stated in dict.fromkeys(found) if stated.tie.right.record_id not in records)
        return sorted(outwards, key=lambda stated: bool(stated.source))

    def _naming(self, identity: Identity) -> Iterator[SourcedTie]:
        for domain in sorted(identity.domains):
            yield from self._by_key.get(domain, ())
        for key in sorted(identity.name_keys):
            for stated in self._by_key.get(key, ()):
                if may_share_name(key, identity, identity_of_end(stated.tie.left, stated.tie)):
                    yield stated


def _ties_to_parents(supplier: Identity) -> Iterator[SourcedTie]:
    for parent in supplier.parents:
        tie = IndexedTie(Relation.PARENT, "", "", TieEnd("the supplier"), named_end(parent))
        yield SourcedTie(tie, "", "the sheet", Tlp.CLEAR, "")
