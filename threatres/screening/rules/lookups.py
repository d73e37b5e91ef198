"""What matching a supplier has looked up, and which changes to the store could give those look-ups another answer."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from threatres.normalize.key_index import KeyIndex
from threatres.screening.rules.masks import fitting_masks

# A key is an id, a domain or a whole name as it stands. Keys of other kinds start with one of these.
WORD, START, CUT_TITLE, PARTY = "word ", "start ", "cut ", "party "
_HASH_TYPE = "I"


class StoredLookups(NamedTuple):
    """`Lookups` as they are stored. The keys can hold victims' names, so only their hashes are kept."""

    key_hashes: bytes
    typos_of: Sequence[str]
    masks_of: Sequence[str]


@dataclass
class Lookups:
    """A look-up that found nothing counts too."""

    keys: set[str] = field(default_factory=set)
    # The supplier's own texts, for which misspellings and masked titles were searched.
    typos_of: set[str] = field(default_factory=set)
    masks_of: set[str] = field(default_factory=set)

    def include(self, other: "Lookups") -> None:
        self.keys |= other.keys
        self.typos_of |= other.typos_of
        self.masks_of |= other.masks_of

    def stored(self) -> StoredLookups:
        hashes = array(_HASH_TYPE, sorted(hashes_of(self.keys)))
        return StoredLookups(hashes.tobytes(), sorted(self.typos_of), sorted(self.masks_of))


@dataclass
class StoreChange:
    """It may cover more than has changed, but never less."""

    is_everything: bool = False
    key_hashes: set[int] = field(default_factory=set)
    # The names and first words that have come or gone, and the masked titles.
    texts: set[str] = field(default_factory=set)
    masks: set[str] = field(default_factory=set)

    def add_keys(self, keys: Iterable[str]) -> None:
        self.key_hashes.update(hashes_of(keys))

    def reaches(self, stored: Sequence[StoredLookups]) -> list[bool]:
        """For each, whether any of its look-ups could have another answer now."""
        texts = KeyIndex(self.texts)
        maskable = set(chain.from_iterable(lookups.masks_of for lookups in stored if self.masks))
        masked = {text for _, text in fitting_masks(self.masks, maskable)}
        return [
            not self.key_hashes.isdisjoint(array(_HASH_TYPE, lookups.key_hashes))
            or not masked.isdisjoint(lookups.masks_of)
            or bool(self.texts and any(map(texts.typos_of, lookups.typos_of)))
            for lookups in stored
        ]


def hashes_of(keys: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, keys))
