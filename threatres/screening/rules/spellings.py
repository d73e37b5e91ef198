"""Every spelling of a victim in the catalogues, indexed for matching suppliers."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from threatres.normalize.domains import label_of
from threatres.normalize.key_index import KeyIndex
from threatres.normalize.names import GENERIC_WORDS, core_tokens
from threatres.normalize.rarity import measure_rarity
from threatres.normalize.shared_domains import unrelated_names

Words = tuple[str, ...]

# A brand is this rare. Inside names it occurs at most once, plus this share of the times that it starts one.
_LEAST_BITS_OF_BRAND, _BRAND_INSIDE_SHARE = 10.0, 0.2
# A name is that of a kind of organisation when this many other names end in it.
_NAMES_OF_A_KIND = 2
_NAMES_ON_SHARED_DOMAIN = 4
_MOST_EXTENSIONS = 60
# A name must be this long to be searched for inside a list of parties.
_PARTY_FRAGMENT_LENGTH = 9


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
    # The title, when it is masked.
    mask: str | None
    # Their observations, joined by spaces.
    observations: str


SpellingsByKey = dict[str, list[Spelling]]


class SpellingIndex:
    def __init__(self, spellings: Sequence[Spelling], asked_words: Collection[str]) -> None:
        """`cores_with` is filled only for `asked_words`, the words in the suppliers' names."""
        self.by_domain: SpellingsByKey = {}
        self.by_label: SpellingsByKey = {}
        self.by_key: SpellingsByKey = {}
        self.by_alias: SpellingsByKey = {}
        self.by_remark: SpellingsByKey = {}
        self.by_party: SpellingsByKey = {}
        self.by_cut_key: SpellingsByKey = {}
        self.by_mask: SpellingsByKey = {}
        # A core is a name's main words, joined. The core of an address is its domain's label.
        self.by_core: SpellingsByKey = {}
        self.words_of: dict[str, Words] = {}
        for spelling in spellings:
            self._add(spelling)
        self._rarity = measure_rarity(self.words_of.values())
        self._names_led_by = Counter(words[0] for words in self.words_of.values() if words)
        self.cores_with: dict[str, set[str]] = {word: set() for word in asked_words}
        for core, words in self.words_of.items():
            for word in words:
                if word in self.cores_with:
                    self.cores_with[word].add(core)
        self.cores = KeyIndex(self.by_core)
        self._parties_with: dict[str, set[str]] = {}
        for party in self.by_party:
            for start in range(len(party) - _PARTY_FRAGMENT_LENGTH + 1):
                self._parties_with.setdefault(party[start : start + _PARTY_FRAGMENT_LENGTH], set()).add(party)

    def names_with(self, word: str) -> int:
        return self._rarity.names_with.get(word, 0)

    def bits(self, words: Iterable[str]) -> float:
        """How unlikely a name is to have all these words by chance."""
        return sum(map(self._rarity.bits, words))

    def is_brand(self, word: str) -> bool:
        """Whether a word alone may mean one organisation. Surnames, places and plain words also occur mid-name."""
        starts = self._names_led_by.get(word, 0)
        is_rare = self._rarity.bits(word) >= _LEAST_BITS_OF_BRAND
        return is_rare and self.names_with(word) - starts <= 1 + starts * _BRAND_INSIDE_SHARE

    def is_kind_of_organisation(self, words: Words) -> bool:
        """Whether other names end in this one, as `Norvale Teachers Credit Union` ends in `Teachers Credit Union`."""
        if len(words) <= 1 or (words[-1] not in GENERIC_WORDS and words[0] not in GENERIC_WORDS):
            return False
        others = (self.words_of[core] for core in min(map(self.cores_with.__getitem__, words), key=len))
        return len({theirs[0] for theirs in others if theirs[-len(words) :] == words != theirs}) >= _NAMES_OF_A_KIND

    def is_shared_domain(self, domain: str) -> bool:
        """Whether many organisations give this domain, as a state's agencies do."""
        spellings = self.by_domain.get(domain, ())
        names = (spelling.tokens.split() for spelling in spellings if not (spelling.is_address or spelling.mask))
        return unrelated_names(domain, names) >= _NAMES_ON_SHARED_DOMAIN

    def cores_starting_with(self, start: str) -> list[str]:
        return self.cores.starting_with(start, _MOST_EXTENSIONS)

    def filed_for(self, key: str) -> list[Spelling]:
        """The filings on behalf of this name. A long name is also found inside a list of several parties."""
        parties = [party for party in self._parties_with.get(key[:_PARTY_FRAGMENT_LENGTH], ()) if key in party] or [key]
        return [spelling for party in sorted(parties) for spelling in self.by_party.get(party, ())]

    def _add(self, spelling: Spelling) -> None:
        key, domain = spelling.key, spelling.domain
        if domain:
            self.by_domain.setdefault(domain, []).append(spelling)
            self.by_label.setdefault(label_of(domain), []).append(spelling)
        if spelling.mask:
            self.by_mask.setdefault(spelling.mask, []).append(spelling)
            return
        if spelling.cut:
            self.by_cut_key.setdefault(key, []).append(spelling)
        if spelling.aliases or spelling.remarks or spelling.parties:
            for index, keys in (
                (self.by_alias, spelling.aliases),
                (self.by_remark, spelling.remarks),
                (self.by_party, spelling.parties),
            ):
                for other in keys or ():
                    index.setdefault(other, []).append(spelling)
        self.by_key.setdefault(key, []).append(spelling)
        if spelling.is_address and not domain:
            # A page on a shared host says nothing about the host.
            return
        words = (label_of(domain),) if spelling.is_address and domain else tuple(core_tokens(spelling.tokens.split()))
        core = "".join(words)
        self.by_core.setdefault(core, []).append(spelling)
        if len(words) > len(self.words_of.get(core, ())):
            self.words_of[core] = words
