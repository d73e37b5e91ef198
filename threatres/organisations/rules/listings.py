"""Turns what a list says of an organisation into the keys and ties that are looked up."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from threatres.model.ids import record_id
from threatres.normalize.domains import label_of
from threatres.normalize.names import LEGAL_FORMS, MIN_KEY_LENGTH, SMALL_WORDS, is_generic, parse_name, split_words
from threatres.normalize.places import country_code, nation, nation_of_domain, region_code
from threatres.normalize.sectors import canonical_sector
from threatres.normalize.vocabulary import spelling_lists, words
from threatres.organisations.model.listings import IndexedListing, Listing
from threatres.organisations.model.ties import IndexedTie, Relation, StatedTie, TieEnd
from threatres.organisations.rules.keys import (
    family_key,
    first_word_key,
    initials_key,
    named_end,
    shorter_keys,
    stem_words,
    whole_domain,
)

_LAST_BRACKET = re.compile(r" \(([^()]{4,})\)$")
_WELL_KNOWN_ENDINGS = ("edu", "gov", "org")
_NAMED_AFTER_PLACES = ("Education", "Government")
# A shorter alias is an abbreviation, which needs a domain to confirm it.
_SHORTEST_ALIAS = 5


def index_listing(listing: Listing) -> IndexedListing:
    key, domains = _group_key(listing.name), sorted(set(filter(None, map(whole_domain, listing.websites))))
    aliases = set(map(_group_key, listing.aliases))
    keys = {key, *(alias for alias in aliases if len(alias) >= _SHORTEST_ALIAS)}
    if unlike_name := [domain for domain in domains if label_of(domain) not in keys]:
        keys.update(_spelled_by_domains(listing, aliases, unlike_name))
    if any(tie.relation is Relation.BRAND for tie in listing.ties):
        # A group's brands are often listed under its European arm.
        keys.update(shorter_keys(parse_name(listing.name).tokens))
    if any(tie.relation is Relation.PARENT and _group_key(tie.name) == key for tie in listing.ties):
        # A national branch, such as `Norvale (Spain)` under `Norvale (France)`. The bare name is its parent's.
        keys = keys - {key} | {family_key(listing.name)}
        domains = [
            domain for domain in domains if label_of(domain) != key or nation_of_domain(domain) == listing.country
        ]
    if listing.ties:
        keys.update(_first_word_keys(listing))
    renamed = all(_group_key(tie.name) != key for tie in listing.ties if tie.relation is Relation.FORMER_NAME)
    sectors = set(map(canonical_sector, listing.sector.split(", "))) & spelling_lists("sectors").keys() - {""}
    return IndexedListing(
        name=listing.name,
        name_keys=sorted(keys - {""}),
        domains=domains,
        country=nation(listing.country),
        region=region_code(listing.region),
        sector=sectors.pop() if len(sectors) == 1 else "",
        named_since=listing.named_since if renamed else "",
    )


def listed_ties(listing: Listing, source: str, own_record: str) -> Iterator[IndexedTie]:
    if not listing.ties:
        return
    own = TieEnd(listing.name, _group_key(listing.name), record_id=own_record)
    for tie in (*_without_respellings(listing.ties), *_product_lines(listing.ties)):
        other = named_end(tie.name, record_id(source, tie.list_key) if tie.list_key else None)
        if (key := _group_key(tie.name)) != own.key or tie.relation is not Relation.SUBSIDIARY:
            other = other._replace(key=key)
        is_own_name = other.key == own.key and not other.record_id
        if (other.key or other.domain) and not is_own_name and not (_is_shell(tie) or _is_everyday_brand(tie, other)):
            yield IndexedTie(tie.relation, tie.since, tie.until, own, other)


@lru_cache(maxsize=1 << 16)
def _group_key(name: str) -> str:
    """The key of a name without the country that some lists put after it."""
    bracket = _LAST_BRACKET.search(name) if name.endswith(")") else None
    return family_key(name[: bracket.start()] if bracket and country_code(bracket[1]) else name)


def _spelled_by_domains(listing: Listing, alias_keys: set[str], domains: Sequence[str]) -> Iterator[str]:
    """The short forms of its name that one of its domains confirms: its initials, or its first words."""
    tokens = [token for token in parse_name(_LAST_BRACKET.sub("", listing.name)).tokens if token not in LEGAL_FORMS]
    main_words = [token for token in tokens if token not in SMALL_WORDS]
    initials = {"".join(word[0] for word in some) for some in (main_words, stem_words(main_words), tokens)}
    initials.update(alias_keys, ("".join(split_words(acronym)) for acronym in listing.acronyms))
    rest_after = {"".join(tokens[:length]): tokens[length:] for length in range(1, len(tokens))}
    # A university or a town is named after its place, which others are named after too.
    is_named_after_place = listing.sector in _NAMED_AFTER_PLACES
    for domain in domains:
        label, ending = label_of(domain), domain.partition(".")[2]
        if label in rest_after and not is_named_after_place and (ending == "com" or is_generic(rest_after[label])):
            yield label
        elif label in initials and len(label) > 1:
            # Many organisations share two or three initials, and the best known of them has them under .com.
            if ending == "com" or len(label) >= MIN_KEY_LENGTH:
                yield label
            elif ending in _WELL_KNOWN_ENDINGS:
                yield initials_key(label)


def _first_word_keys(listing: Listing) -> Iterator[str]:
    """People call `Norvale Health` just `Norvale`. A university or a town is named after its place, so gives none."""
    word, *rest = stem_words(parse_name(listing.name).tokens) or ("",)
    is_coined = len(word) >= _SHORTEST_ALIAS and not (is_generic([word]) or _is_everyday(word))
    if is_coined and rest and is_generic(rest) and listing.sector not in _NAMED_AFTER_PLACES:
        yield first_word_key(word)


def _product_lines(ties: Sequence[StatedTie]) -> Iterator[StatedTie]:
    """`Zipwick` is a brand too, if `Zipwick Mail` and `Zipwick Chat` are."""
    brands = [tie.name.split() for tie in ties if tie.relation is Relation.BRAND]
    first_words = Counter(brand[0] for brand in brands if len(brand) > 1)
    for word, products in first_words.items():
        if products > 1 and [word] not in brands and len(word) >= _SHORTEST_ALIAS and not is_generic(split_words(word)):
            yield StatedTie(Relation.BRAND, word)


def _without_respellings(ties: Sequence[StatedTie]) -> list[StatedTie]:
    """Former names that differ only in their endings become one, which spans all their dates."""
    former: dict[str, StatedTie] = {}
    for tie in sorted((tie for tie in ties if _is_dated_name(tie)), key=lambda tie: tie.until):
        earlier = former.get(key := family_key(tie.name), tie)
        former[key] = tie._replace(since=min(earlier.since, tie.since))
    return [*former.values(), *(tie for tie in ties if not _is_dated_name(tie))]


def _is_dated_name(tie: StatedTie) -> bool:
    return tie.relation is Relation.FORMER_NAME and bool(tie.until)


def _is_shell(tie: StatedTie) -> bool:
    return _is_dated_name(tie) and not words("shell_company_words").isdisjoint(parse_name(tie.name).tokens)


def _is_everyday_brand(tie: StatedTie, brand: TieEnd) -> bool:
    """A product that is called `Orion` says nothing of the many firms of that name."""
    return tie.relation is Relation.BRAND and _is_everyday(brand.key) and not brand.domain


def _is_everyday(word: str) -> bool:
    return word in words("stock_words") or word in words("surnames")
