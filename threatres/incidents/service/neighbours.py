"""Finds the stored neighbourhoods that the rules would look at together with some records."""

from collections import defaultdict
from collections.abc import Container, Set
from itertools import accumulate
from typing import NamedTuple

from threatres.incidents.rules.neighbourhoods import keys
from threatres.incidents.rules.neighbourhoods.grouping import bonds
from threatres.incidents.rules.neighbourhoods.keys import DEPENDENCIES, KeyKind
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.store import neighbourhoods
from threatres.normalize.key_index import Half, halves_of, is_crowded, typos_among
from threatres.store.database import Database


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

    def readers(self, *indexes: VictimIndex) -> set[int]:
        """Those whose rules look at any record of these indexes."""
        wanted: set[int] = set()
        for index in indexes:
            texts = self._texts(index, range(len(index.corpus.records)))
            for dependency in DEPENDENCIES:
                wanted.update(map(dependency.reader.key, texts[dependency.input]))
            starts = {start for text, _, _ in keys.spellings(index) for start in accumulate(text)}
            wanted.update(map(keys.CUT_TITLE.key, starts) if self._has_cut_titles() else ())
        return neighbourhoods.having(self._db, wanted)

    def inputs(self, index: VictimIndex, nodes: Container[int]) -> set[int]:
        """Those that the rules look at to resolve these nodes, apart from any that an earlier call has given.

        Typos are left out. Whether two keys are compared depends on those two alone, so only dirty ones need a search.
        """
        texts = {kind: found - self._asked[kind] for kind, found in self._texts(index, nodes).items()}
        by_limit: dict[int | None, set[int]] = defaultdict(set)
        for reader, kind, most in DEPENDENCIES:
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

    def _texts(self, index: VictimIndex, nodes: Container[int]) -> dict[KeyKind, set[str]]:
        related = {keys.CUT_TITLE}.union(*(dependency[:2] for dependency in DEPENDENCIES))
        return {
            kind: {text for text, node in texts if node in nodes}
            for kind, texts in keys.texts_by_kind(index, bonds(index), self._last_day)
            if kind in related
        }
