"""What a reference list says of one organisation or one product, and how that is stored as a record."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from threatres.model.markings import Tlp
from threatres.model.records import Fields, Record
from threatres.organisations.model.ties import Relation, StatedTie

# The record types.
LISTING, PRODUCT = "listing", "product"

# Raise it when a change to the rules here can change a stored listing or tie. They are then derived again.
INDEX_VERSION = 1

MAX_NAME_LENGTH = 500
# A record's values are texts or lists of texts, so its ties are stored as one list for each part of a tie.
_TIE_FIELDS = tuple(f"tie_{part}" for part in StatedTie._fields)


class Listing(NamedTuple):
    name: str
    aliases: Sequence[str] = ()
    acronyms: Sequence[str] = ()
    # Hosts or URLs, as the list gives them.
    websites: Sequence[str] = ()
    country: str = ""
    region: str = ""
    sector: str = ""
    # The day on which it took its present name, if it had another before.
    named_since: str = ""
    ties: Sequence[StatedTie] = ()
    # The list has taken it back. It is still stored, so that it replaces the earlier version.
    withdrawn: bool = False

    def as_record(self, key: str) -> Record:
        """Raises ValueError for a listing that must be quarantined."""
        if not key or not self.name:
            raise ValueError("no name" if key else "no id")
        ties = sorted({tie for tie in self.ties if tie.name})
        if max(map(len, [self.name, *self.aliases, *(tie.name for tie in ties)])) > MAX_NAME_LENGTH:
            raise ValueError(f"a name of more than {MAX_NAME_LENGTH} characters")
        fields = {name: value for name, value in self._asdict().items() if value and name != "ties"}
        for name, values in zip(_TIE_FIELDS, zip(*ties, strict=True), strict=False):
            if any(values):
                fields[name] = list(map(str, values))
        return Record(key, fields, LISTING)

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        stated = {name: value for name, value in fields.items() if name in cls._fields}
        return cls(**stated, ties=_ties_in(fields) if _TIE_FIELDS[0] in fields else ())


def _ties_in(fields: Fields) -> list[StatedTie]:
    relations = fields[_TIE_FIELDS[0]]
    parts = [fields.get(name) or [""] * len(relations) for name in _TIE_FIELDS[1:]]
    # A redaction leaves one mark in place of a whole list, and so removes every tie.
    is_whole = all(len(part) == len(relations) for part in parts) and set(relations) <= set(Relation)
    return list(map(StatedTie, map(Relation, relations), *parts)) if is_whole else []


class IndexedListing(NamedTuple):
    """A listing as it is looked up."""

    name: str
    name_keys: list[str]
    # Only registrable domains that are its own. A page on another's host gives none.
    domains: list[str]
    country: str
    region: str
    sector: str
    named_since: str


class StoredListing(NamedTuple):
    record_id: str
    source: str
    source_title: str
    tlp: Tlp
    listing: IndexedListing


class ListedValues(NamedTuple):
    """What the listings that have one name key or domain say. A value on which they differ is empty."""

    country: str
    region: str
    sector: str


class Product(NamedTuple):
    """A product with a known exploited vulnerability, such as `MOVEit Transfer`, and its maker, such as `Progress`."""

    name: str
    maker: str
