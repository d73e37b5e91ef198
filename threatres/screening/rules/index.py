"""The searches that matching makes among the spellings of victims."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from threatres.normalize import vocabulary
from threatres.normalize.key_index import KeyIndex
from threatres.normalize.names import GENERIC_WORDS
from threatres.normalize.rarity import Rarity, measure_rarity
from threatres.normalize.shared_domains import unrelated_names
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.masks import fitting_masks
from threatres.screening.rules.spellings import (
    CUT_TITLE,
    LISTED_DOMAIN,
    PARTY,
    PARTY_FRAGMENT_LENGTH,
    SHORTEST_CUT_KEY,
    Entry,
    FiledSpellings,
    Spelling,
)
from threatres.screening.rules.words import COMMON_WORDS, NEUTRAL_WORDS, PLAIN_WORDS, Words, is_plain, plain_words_in

# A brand is this rare. Inside names it occurs at most this often, plus this share of the times that it starts one.
_LEAST_BITS_OF_BRAND, _BRAND_INSIDE_NAMES, _BRAND_INSIDE_SHARE = 10.0, 3, 0.25
_DISTINCTIVE_BITS, _BITS_OF_PLAIN_WORD = 24.0, 6.5
# A word that this many names have says as little as a plain word, so further names are not counted.
MOST_NAMES_COUNTED = 550
_PLACE_ENDINGS = tuple(vocabulary.words("place_endings"))
_SHORTEST_RARE_WORD, _MOST_NAMES_WITH_RARE_WORD, _NAMES_PER_LETTER = 5, 4, 2
# A shorter start counts only as a whole word, and not as the first letters of a domain.
SHORTEST_GLUED_START = 4
# A name is that of a kind of organisation when this many other names end in it.
_NAMES_OF_A_KIND = 2
_NAMES_ON_SHARED_DOMAIN = 4
MOST_EXTENSIONS = 300


class SpellingIndex:
    """Every search is noted in `lookups`. That tells which spellings must be read for it, and which changes affect it.

    A new kind of search needs its counterparts in `StoreChange.add_spellings` and in `service/spellings.py`.
    """

    def __init__(self, filed: FiledSpellings) -> None:
        self.lookups, self._filed = Lookups(), filed
        self._names_with = measure_rarity(filed.words_of.values()).names_with
        self._names_led_by = Counter(words[0] for words in filed.words_of.values())
        self._cores_by_initial = _by_initial(filed.by_core)

    def with_core(self, core: str) -> Sequence[Entry]:
        self.lookups.keys.add(core)
        return self._filed.by_core.get(core, ())

    def named(self, key: str) -> list[Entry]:
        """The entries whose key or core is this."""
        return [entry for core in (key, *self._filed.cores_of_key.get(key, ())) for entry in self.with_core(core)]

    def with_domain(self, domain: str) -> Sequence[Spelling]:
        self.lookups.keys.add(domain)
        return self._filed.by_domain.get(domain, ())

    def listing_domain(self, domain: str) -> Sequence[Spelling]:
        """The titles that have this domain beside the record's own."""
        return self._with_fragment(LISTED_DOMAIN + domain)

    def cut_from(self, key: str) -> Iterator[Spelling]:
        """The titles that were cut off, and that this key starts with."""
        titles = self._with_fragment(CUT_TITLE + key[:SHORTEST_CUT_KEY]) if len(key) >= SHORTEST_CUT_KEY else ()
        return (title for title in titles if key.startswith(title.key))

    def masked(self, texts: Iterable[str]) -> Iterator[tuple[str, Spelling]]:
        """Each text with the masked titles that fit it. The caller notes the texts, as they are of many suppliers."""
        for mask, text in fitting_masks(self._filed.by_mask, texts):
            yield from ((text, spelling) for spelling in self._filed.by_mask[mask])

    def words_of(self, core: str) -> Words:
        """For a core that a search has found."""
        return self._filed.words_of.get(core, (core,))

    def misspelt_cores(self, core: str) -> list[str]:
        self.lookups.typos_of.add(core)
        return self._cores_by_initial[core[0]].typos_of(core)

    def misspelt_first_words(self, word: str) -> list[str]:
        self.lookups.first_word_typos_of.add(word)
        return self._first_words_by_initial[word[0]].typos_of(word)

    def names_with(self, word: str) -> int:
        self.lookups.counted_words.add(word)
        if (names := self._names_with.get(word, 0)) < MOST_NAMES_COUNTED:
            return names
        self.lookups.frequent_words.add(word)
        return MOST_NAMES_COUNTED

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
        if word not in PLAIN_WORDS:
            self.lookups.listed_words.add(word)
        return self._cores_by_word.get(word, ())

    def starting_with(self, letters: str) -> list[str]:
        """The cores that start with these letters."""
        self.lookups.starts.add(letters)
        return self._cores_by_initial[letters[0]].starting_with(letters, MOST_EXTENSIONS)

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
        for core in self.starting_with(letters):
            length, words, position = 0, self.words_of(core), 0
            while length < len(letters):
                length, position = length + len(words[position]), position + 1
            glued = plain_words_in(core[len(letters) : length])
            is_one_word = glued is None or (is_common and not NEUTRAL_WORDS.issuperset(glued))
            yield core, None if is_one_word else (*(glued or ()), *words[position:])

    def led_by(self, word: str, next_letter: str) -> Iterator[tuple[str, Words]]:
        """The names that have this first word and then one that starts with this letter, as cores and as words."""
        for core in self.starting_with(word + next_letter):
            if len(words := self.words_of(core)) > 1 and words[0] == word:
                yield core, words

    def filed_for(self, key: str) -> Iterator[Spelling]:
        """The filings that have this long name somewhere in their list of parties."""
        is_long = len(key) >= PARTY_FRAGMENT_LENGTH
        filings = self._with_fragment(PARTY + key[:PARTY_FRAGMENT_LENGTH]) if is_long else ()
        return (filing for filing in filings if any(key in party for party in filing.parties or ()))

    def _with_fragment(self, key: str) -> Sequence[Spelling]:
        self.lookups.keys.add(key)
        return self._filed.by_fragment.get(key, ())

    def _bits(self, word: str) -> float:
        return Rarity({word: self.names_with(word) or 1}).bits(word)

    @cached_property
    def _first_words_by_initial(self) -> Mapping[str, KeyIndex]:
        return _by_initial(self._names_led_by)

    @cached_property
    def _cores_by_word(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for core, words in self._filed.words_of.items():
            for word in words:
                if word not in PLAIN_WORDS:
                    found.setdefault(word, []).append(core)
        return found


def _by_initial(keys: Iterable[str]) -> Mapping[str, KeyIndex]:
    """No search allows for a typo in the first letter, so each needs only the keys that share it."""
    grouped: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        grouped[key[:1]].append(key)
    return defaultdict(lambda: KeyIndex(()), {initial: KeyIndex(same) for initial, same in grouped.items()})
