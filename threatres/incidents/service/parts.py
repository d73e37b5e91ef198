"""A resolved part of the corpus, which may be all of it, and what the next run needs to know of it."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from threatres.incidents.model.corpus_state import CorpusState, Neighbourhood, StoredReport
from threatres.incidents.model.corrections import Correction
from threatres.incidents.rules.actor_aliases import FeedActors
from threatres.incidents.rules.corpus import build_corpus, oldest_first
from threatres.incidents.rules.neighbourhoods import keys
from threatres.incidents.rules.neighbourhoods.grouping import neighbourhood_numbers
from threatres.incidents.rules.resolve import Resolution, junk_records, resolve_proposals
from threatres.incidents.rules.statistics import CorpusCounts, CorpusStatistics, measure_corpus
from threatres.incidents.rules.victims.grouping import propose_victims
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.service.normalize import stored_reports
from threatres.incidents.store import corpus_state
from threatres.incidents.summaries.corpus import SummaryCounts, count_for_summaries
from threatres.model.batches import batches
from threatres.model.decisions import Decision
from threatres.model.rules import Rules
from threatres.model.sources import StoredSource
from threatres.store.database import Database, digest

# So few stay in the processor's cache while each kind of key is made.
_NEIGHBOURHOODS_AT_ONCE = 200


@dataclass(frozen=True)
class ResolverInputs:
    """All that the result depends on, beside the records."""

    sources: Mapping[str, StoredSource]
    rules: Rules
    feeds: FeedActors
    decisions: Sequence[Decision]
    corrections: Sequence[Correction]
    # See `CorpusState`.
    basis: int
    last_day: int

    def digests_by_record(self) -> dict[str, int]:
        """For each record that decisions name, a number that changes when they do."""
        texts: dict[str, list[str]] = defaultdict(list)
        for decision in self.decisions:
            for record_id in filter(None, (decision.left, decision.right)):
                texts[record_id].append(repr(decision))
        for correction in self.corrections:
            texts[correction.record_id].append(correction.id)
        return {record_id: digest(repr(named).encode()) for record_id, named in texts.items()}


class ResolvedPart(NamedTuple):
    resolution: Resolution
    # The resolution's reports.
    ordered: list[StoredReport]
    # The published records that it takes the place of. None stands for all.
    replaces: list[StoredReport] | None
    # Of the whole corpus.
    summary_counts: SummaryCounts
    state: CorpusState
    # They can be read once. They take the place of those in `region`, where None stands for all.
    neighbourhoods: Iterator[Neighbourhood]
    region: Collection[int] | None
    # Writes the counts of words and posts.
    write_counts: Callable[[], None]


def in_order(stored: list[StoredReport]) -> list[StoredReport]:
    return sorted(stored, key=oldest_first)


def resolve_whole(db: Database, inputs: ResolverInputs) -> ResolvedPart:
    reports = in_order(stored_reports(db, inputs.sources))
    records, junk_ids = [found.record for found in reports], junk_records(inputs.decisions)
    statistics, counts = measure_corpus(reports, records, junk_ids)
    index = VictimIndex(build_corpus(reports, records, junk_ids, statistics, inputs.feeds))
    proposals = propose_victims(index, inputs.rules)
    statistics = statistics._replace(crowded_halves=index.spellings.crowded_halves())
    # The index and the proposals are large, so each is freed before the next step.
    del index, records
    resolution = resolve_proposals(proposals, inputs.rules, inputs.decisions)
    del proposals
    summary_counts = count_for_summaries(reports, resolution.events.clusters, inputs.sources)
    found = find_neighbourhoods(resolution, reports, inputs)

    def write_counts() -> None:
        corpus_state.write_word_counts(db, counts.names_with_word, are_all=True)
        corpus_state.write_posts(db, counts.posts, are_all=True)

    state = make_state(inputs, statistics, counts, summary_counts)
    return ResolvedPart(resolution, reports, None, summary_counts, state, found, None, write_counts)


def find_neighbourhoods(
    resolution: Resolution, ordered: Sequence[StoredReport], inputs: ResolverInputs
) -> Iterator[Neighbourhood]:
    """A neighbourhood's keys depend on no other records, so they are made a batch at a time."""
    numbers = neighbourhood_numbers(resolution, inputs.decisions)
    in_turn = array("i", sorted(range(len(numbers)), key=numbers.__getitem__))
    members = (list(nodes) for _, nodes in groupby(in_turn, numbers.__getitem__))
    for batch in batches(members, _NEIGHBOURHOODS_AT_ONCE):
        nodes = sorted(chain.from_iterable(batch))
        index, number_of = VictimIndex(resolution.corpus.part(nodes)), [numbers[node] for node in nodes]
        found = {number: list[int]() for number in number_of}
        keys_of_node = list(map(found.__getitem__, number_of))
        for kind, texts in keys.texts_by_kind(index, inputs.decisions, inputs.last_day):
            kind.add_keys(texts, keys_of_node)
        spellings: dict[int, set[tuple[str, bool]]] = defaultdict(set)
        for text, node, is_compared in keys.spellings(index):
            spellings[number_of[node]].add((text, is_compared))
        for own in batch:
            observations = sorted([ordered[node].seq for node in own])
            yield Neighbourhood(observations, sorted(set(found[own[0]])), sorted(spellings[own[0]]))


def make_state(
    inputs: ResolverInputs, statistics: CorpusStatistics, counts: CorpusCounts, summary_counts: SummaryCounts
) -> CorpusState:
    """Of `counts`, it takes only those by breach day and by group."""
    bulk_days, batch_minutes = statistics.bulk_loads
    shared, copied = summary_counts.mirrors.shared, summary_counts.mirrors.copied
    return CorpusState(
        basis=inputs.basis,
        last_day=inputs.last_day,
        decided=inputs.digests_by_record(),
        junk_ids=junk_records(inputs.decisions),
        stand_in_names={name: set(sources) for name, sources in statistics.stand_in_names.items()},
        bulk_days=set(bulk_days),
        batch_minutes={(*day, minute) for day, minutes in batch_minutes.items() for minute in minutes},
        crowded_halves=set(statistics.crowded_halves),
        names_breached_on=dict(counts.names_breached_on),
        claims_by_group=dict(counts.claims_by_group),
        actor_cells=dict(summary_counts.actor_cells),
        shared_events={(*pair, events, copied[pair]) for pair, events in shared.items()},
    )
