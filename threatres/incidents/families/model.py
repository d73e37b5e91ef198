"""Organisations as a family search knows them, and the relatives that it finds."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.organisations.model.listings import StoredListing
from threatres.organisations.model.ties import SourcedTie


class Identity(NamedTuple):
    """What an organisation is recognised by."""

    name_keys: frozenset[str]
    domains: frozenset[str] = frozenset()
    countries: frozenset[str] = frozenset()
    regions: frozenset[str] = frozenset()
    # The keys that many unrelated organisations have, such as that of `Community Hospital`.
    generic_keys: frozenset[str] = frozenset()
    # The first and last year in which it is known by these names. Zero when that is not known.
    first_year: int = 0
    last_year: int = 0
    # For a supplier, the parents that the user's sheet gives.
    parents: tuple[str, ...] = ()

    def has_any(self, keys: Set[str]) -> bool:
        return not (keys.isdisjoint(self.name_keys) and keys.isdisjoint(self.domains))


class KnownVictim(NamedTuple):
    # A record that is not resolved yet stands alone, under its own id.
    id: str
    name: str
    records: tuple[str, ...]
    identity: Identity
    # Those of all its records. Whether one is its own, and so in `identity`, depends on who else has it.
    stated_domains: frozenset[str]
    # Those of its records whose current version has yet to be resolved.
    waiting: tuple[str, ...]


# How the search for an organisation starts: from its names and domains, or from the id of a listing, a victim or a
# report.
Seed = Identity | str


class Member(NamedTuple):
    """One organisation of a family: the listings and victims that are it, and the ties that lead away from it."""

    identity: Identity
    listings: Sequence[StoredListing]
    # Set when it was looked up by a victim's id or record, and not by a name. It is then the first of `victims`.
    own_victim: KnownVictim | None
    victims: Sequence[KnownVictim]
    # The names, domains and ids on which all this depends.
    looked_up: frozenset[str]
    # Each has this organisation on its left.
    ties: Sequence[SourcedTie] = ()

    @property
    def records(self) -> list[str]:
        listed = (stored.record_id for stored in self.listings)
        return [*listed, *(record for victim in self.victims for record in victim.records)]


class Relative(NamedTuple):
    name: str
    # None when no catalogue names it.
    victim: KnownVictim | None
    # The ties that lead to it, in order. There is none when a list only gives it as the same organisation.
    path: tuple[SourcedTie, ...]
    # What it is to the organisation whose family this is, and who says so.
    label: str
    tlp: Tlp


class Family(NamedTuple):
    # Closest first.
    relatives: list[Relative]
    # The names, domains and ids that the search depended on.
    looked_up: set[str]
