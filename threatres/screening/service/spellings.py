"""Matches suppliers against the spellings in the store, and reads no more of those than the matching looks up."""

from collections import Counter
from collections.abc import Iterable, Mapping

from threatres.collect.store.observations import last_observation
from threatres.screening.model import Supplier
from threatres.screening.rules.index import MOST_EXTENSIONS, MOST_NAMES_COUNTED, SpellingIndex
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.masks import blocks_of_text, fitting_masks, key_of_title
from threatres.screening.rules.matching import SpellingMatch, match_suppliers
from threatres.screening.rules.readings import readings
from threatres.screening.rules.spellings import FiledSpellings
from threatres.screening.rules.words import PLAIN_WORDS
from threatres.screening.store import spelling_keys
from threatres.screening.store.spelling_keys import Core
from threatres.screening.store.spellings import added_spellings, all_spellings, spellings_of
from threatres.store.clearance import unrestricted
from threatres.store.database import Database

# Looking up one supplier takes about as long as reading this many records. A few are always looked up.
_RECORDS_PER_SUPPLIER, FEW_SUPPLIERS = 100, 60

MatchesBySupplier = dict[Supplier, list[SpellingMatch]]


class StoredSpellings:
    """Create it and use it inside one `snapshot`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._whole: SpellingIndex | None = None
        self._part: _PartOfSpellings | None = None

    def match(self, suppliers: Mapping[Supplier, Lookups]) -> MatchesBySupplier:
        """What is searched for is added to each supplier's look-ups."""
        db = self._db
        # Every spelling counts towards how rare a word is, so that all readers get the same matches.
        with unrestricted(db):
            if not self._whole and self._is_whole_faster(len(suppliers)):
                self._whole = SpellingIndex(FiledSpellings([*all_spellings(db), *added_spellings(db)]))
            if self._whole:
                return match_suppliers(suppliers, self._whole)
            self._part = self._part or _PartOfSpellings(db)
            return self._part.match(suppliers)

    def _is_whole_faster(self, suppliers: int) -> bool:
        most = max(FEW_SUPPLIERS, last_observation(self._db) / _RECORDS_PER_SUPPLIER)
        return suppliers > most or not spelling_keys.is_filled(self._db)


class _PartOfSpellings:
    """A supplier is matched on what has been read so far. If that looks up anything else, it is read, and so on."""

    def __init__(self, db: Database) -> None:
        self._db, self._filed = db, FiledSpellings(added := added_spellings(db))
        # An added spelling can split a name in another way, and so take it from the count of a word.
        self._most_counted = MOST_NAMES_COUNTED + len(added)
        self._answered = Lookups()
        self._read_cores: set[str] = set()
        self._read_observations: set[str] = set()

    def match(self, suppliers: Mapping[Supplier, Lookups]) -> MatchesBySupplier:
        # Every word would seem rare at first, and start searches that its real count rules out.
        words = {word for supplier in suppliers for reading in readings(supplier) for word in reading.words}
        wanted, waiting = Lookups(counted_words=words - PLAIN_WORDS) - self._answered, list(suppliers)
        found: MatchesBySupplier = {}
        while waiting:
            self._read(wanted)
            tried, wanted, waiting = {supplier: Lookups() for supplier in waiting}, Lookups(), []
            found |= match_suppliers(tried, SpellingIndex(self._filed))
            for supplier, lookups in tried.items():
                if unanswered := lookups - self._answered:
                    wanted.include(unanswered)
                    waiting.append(supplier)
                else:
                    suppliers[supplier].include(lookups)
        return found

    def _read(self, wanted: Lookups) -> None:
        db = self._db
        self._answered.include(wanted)
        self._add(spelling_keys.cores_starting_with(db, wanted.starts, MOST_EXTENSIONS))
        self._add(spelling_keys.cores_with_words(db, wanted.listed_words))
        self._add(spelling_keys.misspelt_cores(db, wanted.typos_of, of_first_words=False))
        self._add(spelling_keys.misspelt_cores(db, wanted.first_word_typos_of, of_first_words=True))
        self._count(wanted.counted_words)
        if keys := wanted.keys.union(self._keys_of_masks(wanted.masks_of)):
            for spelling in spellings_of(db, spelling_keys.observations_under(db, keys), wanted.keys):
                if self._read_observations.isdisjoint(observations := spelling.observations.split()):
                    self._read_observations.update(observations)
                    self._filed.add(spelling)
        # Another spelling of a core may split it into other words.
        unread = self._filed.by_core.keys() - self._read_cores
        self._read_cores |= unread
        self._add(spelling_keys.cores_among(db, unread))

    def _keys_of_masks(self, texts: set[str]) -> Iterable[str]:
        """Those of the masked titles that fit any of these texts."""
        titles = spelling_keys.endings_after(self._db, {block for text in texts for block in blocks_of_text(text)})
        return filter(None, (key_of_title(title) for title, _ in fitting_masks(titles, texts)))

    def _count(self, words: set[str]) -> None:
        cores = set(spelling_keys.cores_with_words(self._db, words, self._most_counted))
        self._add(cores)
        counts = Counter(word for core in cores for word in set(core.words))
        # A count also tells whether the word is frequent and, if it is not, which names have it.
        self._answered.frequent_words |= words
        self._answered.listed_words |= {word for word in words if counts[word] < self._most_counted}

    def _add(self, cores: Iterable[Core]) -> None:
        for core, words in cores:
            self._read_cores.add(core)
            self._filed.add_core(core, words)
