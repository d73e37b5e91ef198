"""Tells which listings and victims are one organisation. Domains are compared exactly, and names by their keys."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import NamedTuple

from threatres.incidents.families.model import Identity, KnownVictim
from threatres.normalize.domains import label_of
from threatres.normalize.intervals import YEAR_LENGTH
from threatres.normalize.names import GENERIC_WORDS, MIN_KEY_LENGTH, Name, parse_name
from threatres.normalize.places import nation, region_code
from threatres.organisations.model.listings import IndexedListing
from threatres.organisations.model.ties import IndexedTie, Relation, TieEnd
from threatres.organisations.rules.keys import first_word_key, initials_key, stem_words, whole_domain

# Catalogues go on using an old name for a while, and give a new name to incidents from before the change.
_YEARS_OF_OVERLAP = 3
# One organisation is often a few victims or listings. A name that more of them bear is that of several organisations.
_MOST_BEARERS = 4
_YEARS_IN_A_LEDGER = 10
# Two organisations with the same initials are one only if their full names start with this many letters the same.
_LONGEST_INITIALS, _SAME_START = 5, 8


class VictimRecord(NamedTuple):
    victim_id: str
    record_id: str
    name: str
    domain: str | None
    # The host or the URL that `domain` was read from.
    address: str | None
    country: str | None
    region: str | None
    year: int | None
    # Whether its current version has yet to be resolved.
    is_waiting: bool
    # How many victims have its domain.
    victims_on_domain: int


def identity_of_names(names: Iterable[Name], domains: Iterable[str] = ()) -> Identity:
    keys, generic = set(), set()
    for name in names:
        if name.is_address:
            # `norvale.com` is likely to be Norvale, and `norvale.de` may be any company of that name.
            if (domain := whole_domain(name.host)).endswith(".com"):
                keys.add(label_of(domain))
        elif not (name.masked or name.placeholder or name.descriptive or name.cut):
            keys.add(key := "".join(stem := stem_words(name.tokens)))
            if GENERIC_WORDS.issuperset(stem):
                generic.add(key)
    return Identity(frozenset(keys - {""}), frozenset(domains), generic_keys=frozenset(generic))


def identity_of_supplier(names: Iterable[Name], domains: Iterable[str] = (), parents: Iterable[str] = ()) -> Identity:
    """A ledger can still hold a name that was given up some years ago."""
    this_year = date.today().year
    named = identity_of_names(names, domains)
    return named._replace(first_year=this_year - _YEARS_IN_A_LEDGER, last_year=this_year, parents=tuple(parents))


def looser_identity(names: Sequence[Name], likely_names: Iterable[Name], starts: Iterable[Sequence[str]]) -> Identity:
    """What a supplier may be, if no list has its whole name. `starts` are the first words of its names."""
    keys = {"".join(stem_words(start)) for start in starts}
    keys.update(map(first_word_key, keys | identity_of_names(names).name_keys))
    keys.update(initials_key(name.key) for name in names if len(name.key) < MIN_KEY_LENGTH)
    likely = identity_of_supplier(likely_names)
    return likely._replace(name_keys=likely.name_keys | keys)


def known_victim(records: Sequence[VictimRecord]) -> KnownVictim:
    names = {record.name: parse_name(record.name) for record in records}
    domains = {record.domain for record in records if record.domain and _owns_domain(record, names[record.name])}
    years = [record.year for record in records if record.year]
    identity = identity_of_names(names.values(), domains)._replace(
        countries=frozenset(nation(record.country) for record in records if record.country) - {""},
        regions=frozenset(region_code(record.region) for record in records if record.region),
        first_year=min(years, default=0),
        last_year=max(years, default=0),
    )
    shown = min(names.values(), key=lambda name: (name.masked, name.is_address, len(name.display), name.display))
    record_ids, stated = tuple(record.record_id for record in records), (record.domain for record in records)
    waiting = tuple(record.record_id for record in records if record.is_waiting)
    return KnownVictim(
        records[0].victim_id, shown.display, record_ids, identity, frozenset(filter(None, stated)), waiting
    )


def _owns_domain(record: VictimRecord, name: Name) -> bool:
    """An agency does not own its state's domain, nor a site the domain that it is hosted under."""
    if not name.is_address and "".join(stem_words(name.tokens)) == label_of(record.domain or ""):
        return True
    is_whole = bool(whole_domain(record.address or name.host))
    return is_whole and (name.is_address or record.victims_on_domain == 1)


def identity_of_listing(listing: IndexedListing) -> Identity:
    return Identity(
        frozenset(listing.name_keys),
        frozenset(listing.domains),
        frozenset(filter(None, [listing.country])),
        frozenset(filter(None, [listing.region])),
        first_year=_year(listing.named_since),
    )


def identity_of_end(end: TieEnd, tie: IndexedTie) -> Identity:
    """An end that has no record. A former name is known only from the years in which it was used."""
    is_former_name = (tie.relation if end == tie.right else tie.relation.inverse) is Relation.FORMER_NAME
    return Identity(
        frozenset(filter(None, [end.key])),
        frozenset(filter(None, [end.domain])),
        generic_keys=identity_of_names([parse_name(end.name)]).generic_keys,
        first_year=_year(tie.since) if is_former_name else 0,
        last_year=_year(tie.until) if is_former_name else 0,
    )


class Recogniser:
    """Finds the candidates that are a given organisation: either victims, or the listings of one list."""

    def __init__(self, are_listings: bool) -> None:
        self._are_listings = are_listings
        self._by_key: dict[str, dict[str, Identity]] = {}

    def add(self, candidate_id: str, identity: Identity) -> None:
        for key in (*identity.name_keys, *identity.domains):
            self._by_key.setdefault(key, {})[candidate_id] = identity

    def bearers(self, keys: Iterable[str]) -> set[str]:
        """The ids of all that have one of these name keys or domains."""
        return {bearer for key in keys for bearer in self._by_key.get(key, ())}

    def same_as(self, wanted: Identity) -> list[str]:
        """Their ids. A match by domain comes first."""
        found: list[str] = []
        for key in filter(self._by_key.__contains__, (*sorted(wanted.domains), *sorted(wanted.name_keys))):
            bearers = self._by_key[key]
            if key not in wanted.domains:
                bearers = {bearer: its for bearer, its in bearers.items() if may_share_name(key, wanted, its)}
            elif len(bearers) > (1 if self._are_listings else _MOST_BEARERS):
                bearers = {bearer: its for bearer, its in bearers.items() if wanted.name_keys & its.name_keys}
            if not self._are_several_organisations(bearers.values()):
                found += sorted(bearers)
        return list(dict.fromkeys(found))

    def _are_several_organisations(self, bearers: Collection[Identity]) -> bool:
        """Catalogues often disagree on where a victim is, but a list does not."""
        places = {(bearer.countries, bearer.regions) for bearer in bearers} if self._are_listings else ()
        return len(bearers) > _MOST_BEARERS or len(places) > 1


def may_share_name(key: str, one: Identity, other: Identity) -> bool:
    """Whether nothing tells two bearers of a name apart. A generic name also needs the same region."""
    if _differ(one.countries, other.countries) or _differ(one.regions, other.regions) or not _overlap(one, other):
        return False
    if len(key) <= _LONGEST_INITIALS and _differ(_spelled_out(key, one), _spelled_out(key, other)):
        return False
    if key in one.generic_keys or key in other.generic_keys:
        return not one.regions.isdisjoint(other.regions)
    return not _differ(*(frozenset(map(label_of, identity.domains)) for identity in (one, other)))


def _spelled_out(initials: str, identity: Identity) -> frozenset[str]:
    """How the names begin that these letters may stand for."""
    names = (key for key in identity.name_keys if key[0] == initials[0] and initials not in key)
    return frozenset(key[:_SAME_START] for key in names if len(key) > _SAME_START)


def is_namesake(one: Identity, other: Identity) -> bool:
    """Whether two have a name or a domain in common, be they one organisation or not."""
    return not (one.name_keys.isdisjoint(other.name_keys) and one.domains.isdisjoint(other.domains))


def _differ(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _overlap(one: Identity, other: Identity) -> bool:
    return not any(
        earlier.last_year and later.first_year > earlier.last_year + _YEARS_OF_OVERLAP
        for earlier, later in ((one, other), (other, one))
    )


def _year(iso: str) -> int:
    return int(iso[:YEAR_LENGTH]) if iso[:YEAR_LENGTH].isdecimal() else 0
