"""What matching a supplier has looked up, and which changes to the store could give those look-ups another answer."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from threatres.normalize.key_index import KeyIndex
from threatres.screening.rules.masks import fitting_masks
from threatres.screening.rules.spellings import FiledSpellings, has_more_words

# Stored look-ups are of one kind, so those that are not keys start with one of these.
_START = "start "
# A word that a new name has, and one that names may have lost, or may have gained by being split another way.
_NEW_WORD, _RECOUNTED_WORD = "new word ", "recounted word "
_HASH_TYPE = "I"


class StoredLookups(NamedTuple):
    """`Lookups` as they are stored. The keys can hold victims' names, so only their hashes are kept."""

    key_hashes: bytes
    typos_of: Sequence[str]
    masks_of: Sequence[str]


@dataclass
class Lookups:
    """A look-up that found nothing counts too."""

    # Ids, domains, whole names, and the other keys of spellings.
    keys: set[str] = field(default_factory=set)
    # The letters for which the cores that start with them were searched.
    starts: set[str] = field(default_factory=set)
    # Words whose names were counted, those of them that reached the highest count, and words whose names were listed.
    counted_words: set[str] = field(default_factory=set)
    frequent_words: set[str] = field(default_factory=set)
    listed_words: set[str] = field(default_factory=set)
    # The supplier's own texts, for which misspelt cores, misspelt first words and masked titles were searched.
    typos_of: set[str] = field(default_factory=set)
    first_word_typos_of: set[str] = field(default_factory=set)
    masks_of: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __sub__(self, other: "Lookups") -> "Lookups":
        return Lookups(*map(set.difference, vars(self).values(), vars(other).values()))

    def include(self, other: "Lookups") -> None:
        for own, others in zip(vars(self).values(), vars(other).values(), strict=True):
            own.update(others)

    def stored(self) -> StoredLookups:
        keys = chain(
            self.keys,
            (_START + start for start in self.starts),
            (_RECOUNTED_WORD + word for word in self.counted_words | self.listed_words),
            (_NEW_WORD + word for word in (self.counted_words - self.frequent_words) | self.listed_words),
        )
        hashes = array(_HASH_TYPE, sorted(hashes_of(keys)))
        return StoredLookups(hashes.tobytes(), sorted(self.typos_of | self.first_word_typos_of), sorted(self.masks_of))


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

    def add_spellings(self, changed: FiledSpellings, unchanged: FiledSpellings, are_removed: bool) -> None:
        """Add the searches that these spellings affect when their records come or go.

        `unchanged` has records that were there before and still are. A name that it has too is not new.
        """
        self.add_keys([*changed.by_core, *changed.cores_of_key, *changed.by_domain, *changed.by_fragment])
        self.masks.update(changed.by_mask)
        for core in changed.by_core:
            words = changed.words_of.get(core, ())
            if core in unchanged.by_core and not has_more_words(words, unchanged.words_of.get(core, ())):
                continue
            starts = [core[:end] for end in range(1, len(core) + 1)]
            self.texts.update(starts)
            self.add_keys(_START + start for start in starts)
            # A name of several words can take the place of the same letters split in any other way.
            parts = (start[first:] for start in starts for first in range(len(start))) if len(words) > 1 else words
            self.add_keys(_RECOUNTED_WORD + part for part in parts if are_removed or part not in words)
            self.add_keys(_NEW_WORD + word for word in words)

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
