"""Prepares a resolution for summarising: rates its records, and makes the look-ups that summaries share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from threatres.incidents.fields import StoredEvent
from threatres.incidents.model.corpus_state import StoredReport
from threatres.incidents.model.corrections import Correction
from threatres.incidents.rules.confidence import MirrorCounts, Mirrors
from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.summaries.corrections import by_record
from threatres.incidents.summaries.victims import Lookups, summarise_victim
from threatres.incidents.summaries.votes import WEIGHTS, RatedRecord, by_trust
from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Report
from threatres.model.sources import StoredSource
from threatres.normalize.actor_names import readable_spelling

# The grade of every source in a table that is resolved without a store.
_UNRATED: Reliability = "C"


class SummaryCounts(NamedTuple):
    """What the look-ups are made from. The counts of different victims add up."""

    mirrors: MirrorCounts
    # How often each text stands in a record's actor field. Every reader sees one name, so only TLP:CLEAR records count.
    actor_cells: Counter[str]


def count_for_summaries(
    reports: Sequence[StoredReport], events: Iterable[Sequence[int]], sources: Mapping[str, StoredSource]
) -> SummaryCounts:
    public = {name for name, source in sources.items() if source.tlp is Tlp.CLEAR}
    cells = (report.actor for report in reports if report.actor and report.source in public and not report.is_marked)
    return SummaryCounts(_count_mirrors(reports, events), Counter(cells))


def _count_mirrors(reports: Sequence[Report], events: Iterable[Sequence[int]]) -> MirrorCounts:
    mirrors = MirrorCounts()
    for members in events:
        if len(members) > 1:
            mirrors.add([reports[node] for node in members])
    return mirrors


def make_lookups(
    counts: SummaryCounts, sources: Mapping[str, StoredSource], last_day: int, corrections: Iterable[Correction] = ()
) -> Lookups:
    return Lookups(mirrors_of(counts, sources), actor_spellings(counts), by_record(corrections), last_day)


def mirrors_of(counts: SummaryCounts, sources: Mapping[str, StoredSource]) -> Mirrors:
    return counts.mirrors.mirrors({name: source.copies for name, source in sources.items()})


def tomorrow() -> int:
    """As an ordinal. No time zone has reached a later day."""
    return datetime.now(UTC).toordinal() + 1


def events_by_victim(
    resolution: Resolution, victims: Iterable[Sequence[int]], sources: Mapping[str, StoredSource]
) -> Iterator[list[list[RatedRecord]]]:
    """For each of these victims, given by its members: the records of each of its incidents, most trusted first."""
    weights = {name: WEIGHTS[source.reliability] for name, source in sources.items()}
    unrated, corpus = WEIGHTS[_UNRATED], resolution.corpus
    event_from: list[list[int] | None] = [None] * len(corpus.reports)
    for members in resolution.events.clusters:
        event_from[members[0]] = members

    def rated(node: int) -> RatedRecord:
        report, record = corpus.reports[node], corpus.records[node]
        weight = weights.get(report.source, unrated)
        return RatedRecord(report, record, weight, node, corpus.is_bulk_loaded(node))

    for victim in victims:
        events = filter(None, map(event_from.__getitem__, victim))
        yield [by_trust(map(rated, members)) if len(members) > 1 else [rated(members[0])] for members in events]


def summarise_events(
    resolution: Resolution,
    event_of: Sequence[str | None],
    victim_of: Sequence[str | None],
    sources: Mapping[str, StoredSource] | None = None,
) -> Iterator[StoredEvent]:
    """The rows of all incidents, given each report's two ids. Without `sources`, all are trusted equally."""
    counts = SummaryCounts(_count_mirrors(resolution.reports, resolution.events.clusters), Counter())
    lookups = make_lookups(counts, sources or {}, tomorrow())
    for events in events_by_victim(resolution, resolution.victims.clusters, sources or {}):
        for event in summarise_victim(events, lookups).events:
            yield event.identified(event_of, victim_of)


def actor_spellings(counts: SummaryCounts) -> dict[str, str]:
    """The most common readable spelling of each actor."""
    spellings: Counter[tuple[str, str]] = Counter()
    for cell, times in sorted(counts.actor_cells.items()):
        if found := readable_spelling(cell):
            spellings[found] += times
    return dict(found for found, _ in reversed(spellings.most_common()))
