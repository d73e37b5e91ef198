"""The spellings of victims in the catalogues, indexed for matching suppliers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from threatres.normalize import vocabulary
from threatres.normalize.domains import label_of
from threatres.normalize.key_index import KeyIndex
from threatres.normalize.names import GENERIC_WORDS
from threatres.normalize.rarity import measure_rarity
from threatres.normalize.shared_domains import unrelated_names
from threatres.screening.rules.lookups import CUT_TITLE, PARTY, START, WORD, Lookups, StoreChange
from threatres.screening.rules.masks import fitting_masks
from threatres.screening.rules.words import (
    COMMON_WORDS,
    NEUTRAL_WORDS,
    PLAIN_WORDS,
    Words,
    is_plain,
    main_words,
    plain_words_in,
)

# A brand is this rare. Inside names it occurs at most this often, plus this share of the times that it starts one.
_LEAST_BITS_OF_BRAND, _BRAND_INSIDE_NAMES, _BRAND_INSIDE_SHARE = 10.0, 3, 0.25
_DISTINCTIVE_BITS, _BITS_OF_PLAIN_WORD = 24.0, 6.5
_PLACE_ENDINGS = tuple(vocabulary.words("place_endings"))
_SHORTEST_RARE_WORD, _MOST_NAMES_WITH_RARE_WORD, _NAMES_PER_LETTER = 5, 4, 2
# A shorter start counts only as a whole word, and not as the first letters of a domain.
SHORTEST_GLUED_START = 4
# A name is that of a kind of organisation when this many other names end in it.
_NAMES_OF_A_KIND = 2
_NAMES_ON_SHARED_DOMAIN = 4
_MOST_EXTENSIONS = 300
# A name must be this long to be searched for inside a list of parties.
PARTY_FRAGMENT_LENGTH = 9
SHORTEST_CUT_KEY = 10


class Spelling(NamedTuple):
    """One normalised name and domain, and the records that have it."""

    key: str
    # Joined by spaces.
    tokens: str
    domain: str | None
    aliases: Sequence[str] | None
    remarks: Sequence[str] | None
    parties: Sequence[str] | None
    is_address: bool
    cut: bool
    descriptive: bool
    has_umlaut: bool
    # The title, when it is masked.
    mask: str | None
    # Their observations, joined by spaces.
    observations: str


class Part(IntEnum):
    """Which part of a record a name comes from."""

    # The name, or the label of the domain when the title is an address.
    NAME = 0
    ALIAS = 1
    # The label of the domain that a named record gives.
    LABEL = 2
    # Something in brackets, or a party that the record is filed for.
    MENTION = 3


Entry = tuple[Part, Spelling]


class SpellingIndex:
    """A core is a name's main words, joined. The index may hold only the spellings that `probes` asks for.

    Every search is noted in `lookups`, so that a stored match is made again when a new spelling could change it.
    A new kind of search needs its counterpart in `note_as_changed`.
    """

    def __init__(self, spellings: Iterable[Spelling]) -> None:
        self.lookups = Lookups()
        self._by_domain: dict[str, list[Spelling]] = {}
        self._by_mask: dict[str, list[Spelling]] = {}
        self._by_cut_key: dict[str, list[Spelling]] = {}
        self._by_party: dict[str, list[Spelling]] = {}
        self._by_core: dict[str, list[Entry]] = {}
        # The keys that differ from their cores, as `bankofnorvale` does.
        self._core_of_key: dict[str, str] = {}
        # Only for the cores of names. Other parts are stored without their spaces.
        self._words_of: dict[str, Words] = {}
        for spelling in spellings:
            self._add(spelling)
        self._rarity = measure_rarity(self._words_of.values())
        self._names_led_by = Counter(words[0] for words in self._words_of.values())
        self._cores = KeyIndex(self._by_core)

    def note_as_changed(self, change: StoreChange, unchanged: "SpellingIndex") -> None:
        """Add to `change` the searches that these spellings affect when their records come or go.

        `unchanged` has records that were there before and still are. A name that it has too is not new.
        """
        change.add_keys([*self._by_core, *self._core_of_key, *self._by_domain])
        change.add_keys(CUT_TITLE + key[:SHORTEST_CUT_KEY] for key in self._by_cut_key)
        change.add_keys(PARTY + fragment for fragment in self._parties_with)
        change.masks.update(self._by_mask)
        for core in self._by_core:
            words = self._words_of.get(core, ())
            if core in unchanged._by_core and not _has_more_words(words, unchanged._words_of.get(core, ())):
                continue
            starts = [core[:end] for end in range(1, len(core) + 1)]
            change.texts.update(starts)
            change.add_keys(START + start for start in starts)
            # A name of several words can take the place of the same letters split in any other way.
            parts = (start[first:] for start in starts for first in range(len(start))) if len(words) > 1 else words
            change.add_keys(WORD + part for part in parts)

    def with_core(self, core: str) -> Sequence[Entry]:
        self.lookups.keys.add(core)
        return self._by_core.get(core, ())

    def named(self, key: str) -> list[Entry]:
        """The entries whose key or core is this."""
        core = self._core_of_key.get(key)
        return [*self.with_core(key), *(self.with_core(core) if core else ())]

    def with_domain(self, domain: str) -> Sequence[Spelling]:
        self.lookups.keys.add(domain)
        return self._by_domain.get(domain, ())

    def cut_from(self, key: str) -> Iterator[Spelling]:
        """The titles that were cut off, and that this key starts with."""
        self.lookups.keys.add(CUT_TITLE + key[:SHORTEST_CUT_KEY])
        for end in range(SHORTEST_CUT_KEY, len(key) + 1):
            yield from self._by_cut_key.get(key[:end], ())

    def masked(self, texts: Iterable[str]) -> Iterator[tuple[str, Spelling]]:
        """Each text with the masked titles that fit it. The caller notes the texts, as they are of many suppliers."""
        for mask, text in fitting_masks(self._by_mask, texts):
            yield from ((text, spelling) for spelling in self._by_mask[mask])

    def words_of(self, core: str) -> Words:
        """For a core that a search has found."""
        return self._words_of.get(core, (core,))

    def misspelt_cores(self, core: str) -> list[str]:
        self.lookups.typos_of.add(core)
        return self._cores.typos_of(core)

    def misspelt_first_words(self, word: str) -> list[str]:
        self.lookups.typos_of.add(word)
        return self._first_words.typos_of(word)

    def names_with(self, word: str) -> int:
        self.lookups.keys.add(WORD + word)
        return self._rarity.names_with.get(word, 0)

    def bits(self, words: Iterable[str]) -> float:
        """How unlikely a name is to have all these words by chance."""
        return sum(_BITS_OF_PLAIN_WORD if word in PLAIN_WORDS else self._bits(word) for word in words)

    def is_brand(self, word: str) -> bool:
        """Whether a word alone may mean one organisation. Surnames, places and plain words also occur mid-name."""
        starts = self._names_led_by.get(word, 0)
        is_rare = word not in COMMON_WORDS and self._bits(word) >= _LEAST_BITS_OF_BRAND
        return is_rare and self.names_with(word) - starts <= _BRAND_INSIDE_NAMES + starts * _BRAND_INSIDE_SHARE

    def is_distinctive(self, words: Words) -> bool:
        """Whether these words mean one organisation wherever they stand in a name."""
        if len(words) > 1:
            return not is_plain(words) and self.bits(words) >= _DISTINCTIVE_BITS
        (word,) = words
        if word.endswith(_PLACE_ENDINGS):
            return False
        # Each letter beyond the least makes a coincidence less likely.
        most_names = _MOST_NAMES_WITH_RARE_WORD + _NAMES_PER_LETTER * (len(word) - _SHORTEST_RARE_WORD)
        return len(word) >= _SHORTEST_RARE_WORD and self.is_brand(word) and self.names_with(word) <= most_names

    def is_kind_of_organisation(self, words: Words) -> bool:
        """Whether other names end in this one, as `Norvale Teachers Credit Union` ends in `Teachers Credit Union`."""
        own = [word for word in words if word not in PLAIN_WORDS]
        if len(words) <= 1 or not own or (words[-1] not in GENERIC_WORDS and words[0] not in GENERIC_WORDS):
            return False
        others = map(self.words_of, self.cores_with(min(own, key=self.names_with)))
        return len({theirs[0] for theirs in others if theirs[-len(words) :] == words != theirs}) >= _NAMES_OF_A_KIND

    def is_shared_domain(self, domain: str) -> bool:
        """Whether many organisations give this domain, as a state's agencies do."""
        spellings = self.with_domain(domain)
        names = (spelling.tokens.split() for spelling in spellings if not (spelling.is_address or spelling.mask))
        return unrelated_names(domain, names) >= _NAMES_ON_SHARED_DOMAIN

    def cores_with(self, word: str) -> Collection[str]:
        """The cores of the names that have a word which is not plain."""
        self.lookups.keys.add(WORD + word)
        return self._cores_by_word.get(word, ())

    def continuations(self, start: Words) -> Iterator[tuple[str, Words | None]]:
        """The cores that start with these words, however spaced, each with the words that follow.

        Those are None if the start ends within a word, and what follows is not plain words run together.
        """
        letters = "".join(start)
        if len(start) == 1 and len(letters) < SHORTEST_GLUED_START:
            named = ((core, self.words_of(core)) for core in self.cores_with(letters))
            yield from ((core, words[1:]) for core, words in named if words[0] == letters)
            return
        is_common = letters in COMMON_WORDS
        for core in self._starting_with(letters):
            length, words, position = 0, self.words_of(core), 0
            while length < len(letters):
                length, position = length + len(words[position]), position + 1
            glued = plain_words_in(core[len(letters) : length])
            is_one_word = glued is None or (is_common and not NEUTRAL_WORDS.issuperset(glued))
            yield core, None if is_one_word else (*(glued or ()), *words[position:])

    def led_by(self, word: str, next_letter: str) -> Iterator[tuple[str, Words]]:
        """The names that have this first word and then one that starts with this letter, as cores and as words."""
        for core in self._starting_with(word + next_letter):
            if len(words := self.words_of(core)) > 1 and words[0] == word:
                yield core, words

    def filed_for(self, key: str) -> Iterator[Spelling]:
        """The filings that have this long name somewhere in their list of parties."""
        self.lookups.keys.add(PARTY + key[:PARTY_FRAGMENT_LENGTH])
        for party in self._parties_with.get(key[:PARTY_FRAGMENT_LENGTH], ()):
            if key in party:
                yield from self._by_party[party]

    def _bits(self, word: str) -> float:
        self.lookups.keys.add(WORD + word)
        return self._rarity.bits(word)

    def _starting_with(self, letters: str) -> list[str]:
        self.lookups.keys.add(START + letters)
        return self._cores.starting_with(letters, _MOST_EXTENSIONS)

    @cached_property
    def _first_words(self) -> KeyIndex:
        return KeyIndex(self._names_led_by)

    @cached_property
    def _cores_by_word(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for core, words in self._words_of.items():
            for word in words:
                if word not in PLAIN_WORDS:
                    found.setdefault(word, []).append(core)
        return found

    @cached_property
    def _parties_with(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for party in self._by_party:
            for start in range(len(party) - PARTY_FRAGMENT_LENGTH + 1):
                found.setdefault(party[start : start + PARTY_FRAGMENT_LENGTH], set()).add(party)
        return found

    def _add(self, spelling: Spelling) -> None:
        key, label = spelling.key, ""
        if spelling.domain:
            self._by_domain.setdefault(spelling.domain, []).append(spelling)
            label = label_of(spelling.domain)
        if spelling.mask:
            self._by_mask.setdefault(spelling.mask, []).append(spelling)
            words: Words = ()
        elif spelling.is_address:
            # A page on a shared host has no domain, and says nothing about the host.
            words = (label or key,)
        else:
            words = main_words(spelling.tokens.split())
        if core := "".join(words):
            self._by_core.setdefault(core, []).append((Part.NAME, spelling))
            if _has_more_words(words, self._words_of.get(core, ())):
                self._words_of[core] = words
            if key != core:
                self._core_of_key[key] = core
        if label and label != core:
            self._by_core.setdefault(label, []).append((Part.LABEL, spelling))
        if spelling.cut:
            self._by_cut_key.setdefault(key, []).append(spelling)
        if spelling.aliases or spelling.remarks or spelling.parties:
            self._add_other_names(spelling)

    def _add_other_names(self, spelling: Spelling) -> None:
        for alias in spelling.aliases or ():
            self._by_core.setdefault(alias, []).append((Part.ALIAS, spelling))
        for remark in spelling.remarks or ():
            part = Part.ALIAS if _is_contraction(remark, spelling.key) else Part.MENTION
            self._by_core.setdefault(remark, []).append((part, spelling))
        for party in spelling.parties or ():
            self._by_core.setdefault(party, []).append((Part.MENTION, spelling))
            self._by_party.setdefault(party, []).append(spelling)


def _has_more_words(words: Words, other: Words) -> bool:
    """Of two ways to split one core, whether the first is the one to keep."""
    return (len(words), words) > (len(other), other)


def _is_contraction(remark: str, key: str) -> bool:
    """As `norfreight` is of `norvalefreight`."""
    return remark[:2] == key[:2] and LCSseq.similarity(remark, key) == len(remark)
