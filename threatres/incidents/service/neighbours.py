"""Finds the stored neighbourhoods that the rules would look at together with some records."""

from collections import defaultdict
from collections.abc import Set
from itertools import accumulate
from typing import NamedTuple

from threatres.incidents.rules.neighbourhoods import keys
from threatres.incidents.rules.neighbourhoods.keys import DEPENDENCIES, KeyKind
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.store import neighbourhoods
from threatres.normalize.key_index import Half, halves_of, is_crowded, typos_among
from threatres.store.database import Database

KeyTexts = dict[KeyKind, set[str]]
_SEARCHED_KINDS = {keys.CUT_TITLE}.union(*((dependency.reader, dependency.input) for dependency in DEPENDENCIES))


class TypoSearch(NamedTuple):
    # The neighbourhoods with a spelling that may be a typo of a dirty one's.
    neighbours: set[int]
    # Of the whole corpus, after the change.
    crowded_halves: set[Half]
    # Those with typos that are now found, or no longer, because a half has stopped or started being crowded.
    regrouped: set[int]


class NeighbourSearch:
    """The stored keys of the `dirty` neighbourhoods are out of date."""

    def __init__(self, db: Database, dirty: Set[int], last_day: int) -> None:
        self._db, self._dirty, self._last_day = db, dirty, last_day
        self._asked: dict[KeyKind, set[str]] = defaultdict(set)

    def readers(self, dirty: KeyTexts, *indexes: VictimIndex) -> set[int]:
        """Those whose rules look at any record of these indexes, other than through a block."""
        wanted: set[int] = set()
        for dependency in DEPENDENCIES:
            if not dependency.block_finders:
                wanted.update(map(dependency.reader.key, dirty[dependency.input]))
        if self._has_cut_titles():
            spelled = (text for index in indexes for text, _, _ in keys.spellings(index))
            wanted.update(map(keys.CUT_TITLE.key, {start for text in spelled for start in accumulate(text)}))
        return neighbourhoods.having(self._db, wanted)

    def in_blocks(self, dirty: KeyTexts) -> set[int]:
        """Those in a block with these texts. A block that is too large without the dirty ones is left out."""
        found: set[int] = set()
        for reader, kind, most, finders in DEPENDENCIES:
            if finders:
                texts = {kind.key(text): text for text in dirty[kind]}
                if most:
                    for key in neighbourhoods.shared_by_more(self._db, texts, most, self._dirty):
                        del texts[key]
                found |= neighbourhoods.having(self._db, {*texts, *map(reader.key, texts.values())})
        return found

    def inputs(self, own: KeyTexts) -> set[int]:
        """Those that the rules look at to resolve records with these texts, apart from any that were given before.

        Typos are left out. Whether two keys are compared depends on those two alone, so only dirty ones need a search.
        """
        texts = {kind: found - self._asked[kind] for kind, found in own.items()}
        by_limit: dict[int | None, set[int]] = defaultdict(set)
        for reader, kind, most, _ in DEPENDENCIES:
            by_limit[most and most + 1].update(map(kind.key, texts[reader]))
        found = neighbourhoods.spelled_from(self._db, texts[keys.CUT_TITLE])
        for limit, wanted in by_limit.items():
            found |= neighbourhoods.having(self._db, wanted, limit, self._dirty if limit else ())
        for kind, asked in texts.items():
            self._asked[kind] |= asked
        return found

    def typos(self, before: VictimIndex, after: VictimIndex, crowded: Set[Half]) -> TypoSearch:
        """`before` and `after` index the dirty neighbourhoods. `crowded` is as it was before the change."""
        old_keys, new_keys = set(before.spellings.keys), set(after.spellings.keys)
        lost = old_keys - new_keys
        own_keys: dict[Half, list[str]] = {half: [] for key in lost for half in halves_of(key)}
        may_shrink = set(own_keys)
        for key in new_keys:
            for half in halves_of(key):
                if half not in crowded or half in may_shrink:
                    own_keys.setdefault(half, []).append(key)
        now_crowded, similar, regrouped = set(crowded), set[str](), set[str]()
        for half, stored in neighbourhoods.keys_with_halves(self._db, own_keys).items():
            block = list(set(stored).difference(lost).union(own_keys[half]))
            if is_crowded(block) != (half in crowded):
                now_crowded ^= {half}
                regrouped.update(key for key in block if typos_among(key, block))
            if len(block) > 1 and half not in now_crowded:
                similar.update(typo for key in own_keys[half] for typo in typos_among(key, block))
        return TypoSearch(self._spelling(similar - new_keys), now_crowded, self._spelling(regrouped))

    def _spelling(self, texts: Set[str]) -> set[int]:
        return neighbourhoods.having(self._db, set(map(keys.BOND.key, texts)))

    def _has_cut_titles(self) -> bool:
        return bool(neighbourhoods.having(self._db, [keys.FLAG.key(keys.HAS_CUT_TITLE)], most=1))

    def texts_of(self, *indexes: VictimIndex) -> KeyTexts:
        found: KeyTexts = {kind: set() for kind in _SEARCHED_KINDS}
        for index in indexes:
            for kind, texts in keys.texts_by_kind(index, (), self._last_day):
                if kind in found:
                    found[kind].update(text for text, _ in texts)
        return found
