"""Every way in which the catalogues spell a victim, indexed for the words and keys that suppliers will ask for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from math import log2
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from threatres.normalize.domains import label_of
from threatres.normalize.names import GENERIC_WORDS, core_tokens
from threatres.normalize.rarity import Rarity

Words = tuple[str, ...]

# A word weighs as it would among this many names at least, so that a small store judges as a large one does.
_FEWEST_NAMES = 50_000
_HEAVIEST_GENERIC = 7.0
_HEAVIEST_SHORT = 9.0
_LIGHTEST_BRAND, _BRAND_INSIDE_SHARE = 10.0, 0.2
_KIND_OF, _UNDER_UMBRELLA = 2, 4
_MOST_EXTENSIONS = 60
_TWO_TYPOS_LENGTH = 16
_GRAM = 9


class Spelling(NamedTuple):
    """The records that the normaliser reads alike."""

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


Index = dict[str, list[Spelling]]


class SpellingIndex:
    def __init__(self, spellings: Sequence[Spelling], asked_words: Collection[str]) -> None:
        self.by_domain: Index = {}
        self.by_label: Index = {}
        self.by_key: Index = {}
        self.by_alias: Index = {}
        self.by_remark: Index = {}
        self.by_party: Index = {}
        self.by_cut_key: Index = {}
        self.by_mask: Index = {}
        # By the words that carry the name, joined. An address is one word: its label.
        self.by_core: Index = {}
        self.words_of: dict[str, Words] = {}
        for spelling in spellings:
            self._add(spelling)
        self._names_with = Rarity(self.words_of.values()).names_with
        self._names_led_by = Counter(words[0] for words in self.words_of.values() if words)
        self._names = max(len(self.words_of), _FEWEST_NAMES)
        self.cores_with: dict[str, set[str]] = {word: set() for word in asked_words}
        for core, words in self.words_of.items():
            for word in words:
                if word in self.cores_with:
                    self.cores_with[word].add(core)
        self._cores = sorted(self.by_core)
        self._backwards = sorted(core[::-1] for core in self._cores)
        self._parties_with: dict[str, set[str]] = {}
        for party in self.by_party:
            for start in range(len(party) - _GRAM + 1):
                self._parties_with.setdefault(party[start : start + _GRAM], set()).add(party)

    def names_with(self, word: str) -> int:
        return self._names_with.get(word, 0)

    def weight(self, word: str) -> float:
        """In bits: how unlikely a name is to hold the word by chance."""
        bits = log2(self._names / (self.names_with(word) or 1))
        return min(bits, _HEAVIEST_GENERIC if word in GENERIC_WORDS else _HEAVIEST_SHORT if len(word) < 3 else bits)

    def is_brand(self, word: str) -> bool:
        """Whether a word alone may mean one organisation. Surnames, places and plain words also turn up mid-name."""
        led = self._names_led_by.get(word, 0)
        rare = self.weight(word) >= _LIGHTEST_BRAND and len(word) > 2
        return rare and self.names_with(word) - led <= 1 + led * _BRAND_INSIDE_SHARE

    def is_a_kind(self, words: Words) -> bool:
        """Whether other names end in this one, as `Norvale Teachers Credit Union` does, so that it names a kind."""
        if len(words) < 2 or (words[-1] not in GENERIC_WORDS and words[0] not in GENERIC_WORDS):
            return False
        holders = (self.words_of[core] for core in min(map(self.cores_with.__getitem__, words), key=len))
        return len({theirs[0] for theirs in holders if theirs[-len(words) :] == words != theirs}) >= _KIND_OF

    def is_umbrella(self, domain: str) -> bool:
        """Whether many organisations carry this domain, as a state's agencies do."""
        named = (
            one.tokens.partition(" ")[0] for one in self.by_domain.get(domain, ()) if not (one.is_address or one.mask)
        )
        return len({word for word in named if word[:4] not in domain}) >= _UNDER_UMBRELLA

    def extensions(self, core: str) -> list[str]:
        """The first cores that begin with this one."""
        return self._cores[_span(self._cores, core)][:_MOST_EXTENSIONS]

    def near(self, core: str) -> list[str]:
        """Every core one edit away, and most that are two from a long one.

        Wherever a core is cut, one edit leaves one side as it was. Resolution may miss a pair; screening may not.
        """
        edits, backwards = 1 if len(core) < _TWO_TYPOS_LENGTH else 2, core[::-1]
        # Names start distinctly and end alike, so an early cut mostly leaves the fewest to compare.
        cuts = (
            (_span(self._cores, core[:at]), _span(self._backwards, backwards[: -at - 1])) for at in (4, len(core) // 2)
        )
        spans = min(cuts, key=lambda pair: sum(span.stop - span.start for span in pair))
        found = set()
        for ordered, span, step in zip((self._cores, self._backwards), spans, (1, -1), strict=True):
            close = extract(core[::step], ordered[span], scorer=OSA.distance, score_cutoff=edits, limit=None)
            found |= {other[::step] for other, distance, _ in close if distance}
        return sorted(found)

    def filed_for(self, key: str) -> list[Spelling]:
        """Filings on behalf of this name, alone or, if it is long enough to tell, in a list of several."""
        parties = [party for party in self._parties_with.get(key[:_GRAM], ()) if key in party] or [key]
        return [spelling for party in sorted(parties) for spelling in self.by_party.get(party, ())]

    def _add(self, spelling: Spelling) -> None:
        key, tokens, domain, aliases, remarks, parties, is_address, cut, _, mask, _ = spelling
        if domain:
            self.by_domain.setdefault(domain, []).append(spelling)
            self.by_label.setdefault(label_of(domain), []).append(spelling)
        if mask:
            self.by_mask.setdefault(mask, []).append(spelling)
            return
        if cut:
            self.by_cut_key.setdefault(key, []).append(spelling)
        if aliases or remarks or parties:
            for index, keys in ((self.by_alias, aliases), (self.by_remark, remarks), (self.by_party, parties)):
                for other in keys or ():
                    index.setdefault(other, []).append(spelling)
        self.by_key.setdefault(key, []).append(spelling)
        if is_address and not domain:
            # A page on a shared host says nothing of the host.
            return
        words = (label_of(domain),) if is_address and domain else tuple(core_tokens(tokens.split()))
        core = "".join(words)
        self.by_core.setdefault(core, []).append(spelling)
        if len(words) > len(self.words_of.get(core, ())):
            self.words_of[core] = words


def _span(ordered: list[str], start: str) -> slice:
    return slice(bisect_left(ordered, start), bisect_left(ordered, start + "\U0010ffff"))
