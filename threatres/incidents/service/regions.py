"""Resolves only the neighbourhoods that a change can reach, with the same result as resolving everything.

- A neighbourhood is *dirty* when its records, its decisions or a statistic that it reads have changed.
- The *region* is what is published again: the dirty ones, and those whose rules look at a dirty one.
- The *context* is what the rules look at to resolve the region. It is resolved too, and that result is dropped.

When the rules tie the region to a neighbourhood of the context, that one joins the region.
"""

from collections.abc import Collection, Iterable, Mapping, Set
from itertools import chain

from threatres.incidents.model.corpus_state import CorpusState, StoredReport
from threatres.incidents.rules.corpus import Corpus, build_corpus
from threatres.incidents.rules.neighbourhoods import keys
from threatres.incidents.rules.neighbourhoods.blocks import nodes_with_results
from threatres.incidents.rules.neighbourhoods.grouping import bonds, neighbourhood_numbers
from threatres.incidents.rules.resolve import Resolution, junk_records, part_of, resolve_proposals
from threatres.incidents.rules.statistics import (
    CorpusCounts,
    CorpusStatistics,
    count_corpus,
    find_shared_domains,
    find_stand_in_names,
    spelling_of,
)
from threatres.incidents.rules.victims.grouping import propose_victims
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.service.neighbours import NeighbourSearch
from threatres.incidents.service.normalize import stored_reports
from threatres.incidents.service.parts import ResolvedPart, ResolverInputs, find_neighbourhoods, in_order, make_state
from threatres.incidents.service.recounting import (
    Recount,
    WordCounts,
    recount_summaries,
    stored_statistics,
    stored_summary_counts,
)
from threatres.incidents.store import bookmarks, corpus_state, neighbourhoods
from threatres.incidents.store.bookmarks import ReportChanges
from threatres.incidents.summaries.corpus import SummaryCounts, actor_spellings, count_for_summaries, mirrors_of
from threatres.model.entities import EVENT
from threatres.normalize.rarity import Rarity
from threatres.resolution.store import entities
from threatres.store.database import Database

# Past this share of the corpus, resolving everything is as fast. Any part of a small corpus is fast enough.
_LARGEST_SHARE, _FEW_RECORDS = 0.3, 2000


class _ReachesTooFar(Exception):
    """Everything must be resolved."""


def resolve_change(db: Database, inputs: ResolverInputs, records_total: int) -> ResolvedPart | None:
    """None when everything must be resolved. `records_total` is the size of the published corpus."""
    state, most_records = corpus_state.read_state(db), max(_FEW_RECORDS, _LARGEST_SHARE * records_total)
    changes = bookmarks.changes_since(db, "resolve") if state and state.basis == inputs.basis else None
    if not state or not changes or len(changes.added) + len(changes.removed) > most_records:
        return None
    try:
        with neighbourhoods.searching(db):
            return _Region(db, inputs, state, changes, most_records).resolve()
    except _ReachesTooFar:
        return None


class _Region:
    def __init__(
        self, db: Database, inputs: ResolverInputs, state: CorpusState, changes: ReportChanges, most_records: float
    ) -> None:
        self._db, self._inputs, self._state, self._most_records = db, inputs, state, most_records
        self._junk_ids, self._words = junk_records(inputs.decisions), WordCounts(db)
        self._added, self._removed = stored_reports(db, inputs.sources, changes.added), set(changes.removed)
        # The published records of each neighbourhood that has been read, and the neighbourhood of each observation.
        self._published: dict[int, list[StoredReport]] = {}
        self._neighbourhood_of: dict[int, int] = {}

    def resolve(self) -> ResolvedPart:
        db, inputs, state = self._db, self._inputs, self._state
        edited = self._edited()
        before, after = self._before(edited), self._after(edited)
        recount = Recount(db, state, self._count(before, state.junk_ids), self._count(after, self._junk_ids))
        dirty = edited | neighbourhoods.having(db, set(recount.changed_keys())) | self._loaded_otherwise(recount)
        # A domain's label is split in front of any word that some name holds.
        dirty |= neighbourhoods.spelled_to(db, keys.label_endings(recount.new_and_lost_words()))

        search, new_words = NeighbourSearch(db, dirty, inputs.last_day), recount.counts.names_with_word
        old_index, new_index = self._old_and_new_index(dirty, recount)
        typos, texts = (
            search.typos(old_index, new_index, recount.old.crowded_halves),
            search.texts_of(old_index, new_index),
        )
        statistics = recount.new._replace(crowded_halves=typos.crowded_halves)
        region = dirty | typos.regrouped | search.readers(texts, old_index, new_index)
        region |= self._with_results(dirty | search.in_blocks(texts), recount) | self._shown_otherwise(before, after)
        stored, resolution = self._settle(region, typos.neighbours, search, statistics, new_words)

        nodes = self._nodes_in(region, stored)
        replaced, part = self._before(region), part_of(resolution, nodes)
        self._check_stand_ins(resolution, {found.name for found in replaced}.union(r.name for r in part.reports))
        own = [stored[node] for node in nodes]
        summary_counts = self._recount_summaries(replaced, own, part.events.clusters)
        return ResolvedPart(
            part,
            own,
            replaced,
            summary_counts,
            make_state(inputs, statistics, recount.counts, summary_counts),
            find_neighbourhoods(part, own, inputs),
            region,
            recount.write,
        )

    def _edited(self) -> set[int]:
        """The neighbourhoods that have lost or gained a record, or in which a decision has changed."""
        db, inputs = self._db, self._inputs
        decided = {record_id for record_id, _ in inputs.digests_by_record().items() ^ self._state.decided.items()}
        named = stored_reports(db, inputs.sources, [*self._removed, *corpus_state.versions_of(db, decided)])
        asked: set[str] = set()
        edited: set[int] = set()
        texts = {spelling_of(found.record.name) for found in (*named, *self._added)}
        while texts:
            asked |= texts
            edited |= neighbourhoods.having(db, set(map(keys.BOND.key, texts)))
            # A new record can make a domain a shared one, and so give each of its tenants a domain of its own.
            corpus = self._corpus(self._after(edited), stored_statistics(self._state), self._junk_ids)
            texts = {text for text, _ in bonds(corpus, inputs.decisions)} - asked
        if not self._removed <= self._neighbourhood_of.keys():
            # The stored keys are not those that this code would make.
            raise _ReachesTooFar
        return edited

    def _loaded_otherwise(self, recount: Recount) -> set[int]:
        """The neighbourhoods with a claim that has started or stopped counting as part of a bulk load or a batch."""
        old, new = recount.old.load_flags, recount.new.load_flags
        self._read(on_those_days := neighbourhoods.having(self._db, set(recount.changed_posting_days())))
        return {
            id
            for id in on_those_days
            if any(old(found, found.record) != new(found, found.record) for found in self._published[id])
        }

    def _with_results(self, in_blocks: Set[int], recount: Recount) -> set[int]:
        """Those of these neighbourhoods for which a rule that searches blocks has a result, now or before."""
        found = set()
        versions = self._before(in_blocks), self._after(in_blocks)
        for stored, index in zip(versions, self._old_and_new_index(in_blocks, recount), strict=True):
            found |= {stored[node].seq for node in nodes_with_results(index)}
        return {self._neighbourhood_of[seq] for seq in found & self._neighbourhood_of.keys()}

    def _old_and_new_index(self, ids: Set[int], recount: Recount) -> tuple[VictimIndex, VictimIndex]:
        return (
            self._index(self._before(ids), recount.old, {}, self._state.junk_ids),
            self._index(self._after(ids), recount.new, recount.counts.names_with_word, self._junk_ids),
        )

    def _shown_otherwise(self, before: list[StoredReport], after: list[StoredReport]) -> set[int]:
        """The neighbourhoods with a group whose usual spelling has changed, or with a date that may have come."""
        db, inputs = self._db, self._inputs
        total = stored_summary_counts(self._state)
        old, new = (count_for_summaries(part, (), inputs.sources) for part in (before, after))
        wanted = set() if inputs.last_day == self._state.last_day else {keys.FLAG.key(keys.IN_THE_FUTURE)}
        if old.actor_cells != new.actor_cells:
            respelled = actor_spellings(total).items() ^ actor_spellings(recount_summaries(total, old, new)).items()
            wanted |= {keys.ACTOR.key(actor) for actor, _ in respelled}
            corrected = [made.record_id for made in inputs.corrections if respelled and made.field == "actor"]
            for found in stored_reports(db, inputs.sources, corpus_state.versions_of(db, corrected)):
                wanted.add(keys.BOND.key(spelling_of(found.record.name)))
        return neighbourhoods.having(db, wanted)

    def _settle(
        self,
        region: set[int],
        context: set[int],
        search: NeighbourSearch,
        statistics: CorpusStatistics,
        new_words: Mapping[str, int],
    ) -> tuple[list[StoredReport], Resolution]:
        """Resolve the region in its context, and add to `region` until nothing ties it to anything else."""
        rules, decisions = self._inputs.rules, self._inputs.decisions
        loaded: set[int] = set()
        reached, resolution = set(region), None
        while True:
            own = self._index(self._after(reached), statistics, new_words, self._junk_ids)
            context |= region | search.inputs(search.texts_of(own))
            if not resolution or context - loaded:
                stored = self._after(loaded := set(context))
                proposals = propose_victims(self._index(stored, statistics, new_words, self._junk_ids), rules)
                resolution = resolve_proposals(proposals, rules, decisions)
                numbers = neighbourhood_numbers(resolution, decisions)
            touched = {numbers[node] for node in self._nodes_in(region, stored)}
            tied = (found.seq for found, number in zip(stored, numbers, strict=True) if number in touched)
            if not (reached := {self._neighbourhood_of[seq] for seq in tied if seq in self._neighbourhood_of} - region):
                return stored, resolution
            region |= reached

    def _check_stand_ins(self, resolution: Resolution, names: Set[str]) -> None:
        """A name seldom starts or stops being a stand-in, and that changes what every rule sees of it."""
        found = find_stand_in_names(resolution.reports, resolution.normalized)
        if any(found.get(name) != self._state.stand_in_names.get(name) for name in names):
            raise _ReachesTooFar

    def _recount_summaries(
        self, replaced: list[StoredReport], resolved: list[StoredReport], new_events: list[list[int]]
    ) -> SummaryCounts:
        """Which sources mirror one another bears on the confidence of most events."""
        sources, total = self._inputs.sources, stored_summary_counts(self._state)
        event_of = entities.holding(self._db, EVENT, [found.id for found in replaced])
        events: dict[str | None, list[int]] = {}
        for node, found in enumerate(replaced):
            events.setdefault(event_of.get(found.id), []).append(node)
        events.pop(None, None)
        before = count_for_summaries(replaced, events.values(), sources)
        counts = recount_summaries(total, before, count_for_summaries(resolved, new_events, sources))
        if mirrors_of(counts, sources) != mirrors_of(total, sources):
            raise _ReachesTooFar
        return counts

    def _before(self, ids: Collection[int]) -> list[StoredReport]:
        """The records of these neighbourhoods as they were published, oldest first."""
        self._read(ids)
        return in_order([found for id in ids for found in self._published[id]])

    def _after(self, ids: Collection[int]) -> list[StoredReport]:
        """Those of their records that still count, and all new records."""
        self._read(ids)
        kept = (found for id in ids for found in self._published[id] if found.seq not in self._removed)
        return in_order([*kept, *self._added])

    def _read(self, ids: Collection[int]) -> None:
        if not (unread := [id for id in ids if id not in self._published]):
            return
        if len(self._neighbourhood_of) + len(unread) > self._most_records:
            raise _ReachesTooFar
        members = neighbourhoods.observations_in(self._db, unread)
        self._neighbourhood_of |= {seq: id for id, seqs in members.items() for seq in seqs}
        if len(self._neighbourhood_of) > self._most_records:
            raise _ReachesTooFar
        for found in stored_reports(self._db, self._inputs.sources, list(chain.from_iterable(members.values()))):
            self._published.setdefault(self._neighbourhood_of[found.seq], []).append(found)

    def _nodes_in(self, region: Set[int], stored: Iterable[StoredReport]) -> list[int]:
        """A new record has no neighbourhood yet, and is always in the region."""
        ids = (self._neighbourhood_of.get(found.seq) for found in stored)
        return [node for node, id in enumerate(ids) if id is None or id in region]

    def _count(self, stored: list[StoredReport], junk_ids: Set[str]) -> CorpusCounts:
        records = [found.record for found in stored]
        shared_domains = find_shared_domains(stored, records)
        return count_corpus(stored, records, junk_ids, shared_domains, self._state.stand_in_names)

    def _corpus(self, stored: list[StoredReport], statistics: CorpusStatistics, junk_ids: Set[str]) -> Corpus:
        records = [found.record for found in stored]
        statistics = statistics._replace(shared_domains=find_shared_domains(stored, records))
        return build_corpus(stored, records, junk_ids, statistics, self._inputs.feeds)

    def _index(
        self, stored: list[StoredReport], statistics: CorpusStatistics, new_words: Mapping[str, int], junk_ids: Set[str]
    ) -> VictimIndex:
        """`new_words` are the counts that differ from the stored ones."""
        counts = self._words.of((word for found in stored for word in found.record.name.tokens), new_words)
        index = VictimIndex(self._corpus(stored, statistics._replace(rarity=Rarity(counts)), junk_ids))
        counts |= self._words.of(keys.derived_words(index), new_words)
        return index
