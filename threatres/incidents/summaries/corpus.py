"""Prepares a whole resolution for summarising: rates its records, and makes the look-ups that summaries share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from threatres.incidents.fields import StoredEvent
from threatres.incidents.model.corrections import Correction
from threatres.incidents.rules.confidence import MirrorCounts
from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.summaries.corrections import by_record
from threatres.incidents.summaries.victims import Lookups, summarise_victim
from threatres.incidents.summaries.votes import WEIGHTS, RatedRecord, by_trust
from threatres.model.markings import Reliability, Tlp
from threatres.model.sources import StoredSource
from threatres.normalize.actor_names import readable_spelling

# The grade of every source in a table that is resolved without a store.
_UNRATED: Reliability = "C"


def make_lookups(
    resolution: Resolution, sources: Mapping[str, StoredSource], corrections: Iterable[Correction] = ()
) -> Lookups:
    counts = MirrorCounts()
    for members in resolution.events.clusters:
        if len(members) > 1:
            counts.add([resolution.reports[node] for node in members])
    mirrors = counts.mirrors({name: source.copies for name, source in sources.items()})
    tomorrow = datetime.now(UTC).toordinal() + 1
    return Lookups(mirrors, _actor_spellings(resolution, sources), by_record(corrections), tomorrow)


def events_by_victim(resolution: Resolution, sources: Mapping[str, StoredSource]) -> list[list[list[RatedRecord]]]:
    """For each victim of the resolution, in order: the records of each of its incidents, most trusted first."""
    weights = {name: WEIGHTS[source.reliability] for name, source in sources.items()}
    reports, normalized, load_flags = resolution.reports, resolution.normalized, resolution.statistics.load_flags

    def rated(node: int) -> RatedRecord:
        report, record = reports[node], normalized[node]
        weight = weights.get(report.source, WEIGHTS[_UNRATED])
        return RatedRecord(report, record, weight, node, load_flags(report, record).bulk_loaded)

    victim_of = {node: victim for victim, members in enumerate(resolution.victims.clusters) for node in members}
    events: list[list[list[RatedRecord]]] = [[] for _ in resolution.victims.clusters]
    for members in resolution.events.clusters:
        events[victim_of[members[0]]].append(by_trust(map(rated, members)) if members[1:] else [rated(members[0])])
    return events


def summarise_events(
    resolution: Resolution,
    event_of: Sequence[str | None],
    victim_of: Sequence[str | None],
    sources: Mapping[str, StoredSource] | None = None,
) -> Iterator[StoredEvent]:
    """The rows of all incidents, given each report's two ids. Without `sources`, all are trusted equally."""
    lookups = make_lookups(resolution, sources or {})
    for events in events_by_victim(resolution, sources or {}):
        for event in summarise_victim(events, lookups).events:
            yield event.identified(event_of, victim_of)


def _actor_spellings(resolution: Resolution, sources: Mapping[str, StoredSource]) -> dict[str, str]:
    """Every reader sees the same name, so only TLP:CLEAR sources supply it."""
    public = {name for name, source in sources.items() if source.tlp is Tlp.CLEAR}
    cells = Counter(report.actor for report in resolution.reports if report.actor and report.source in public)
    spellings: Counter[tuple[str, str]] = Counter()
    for cell, times in sorted(cells.items()):
        if found := readable_spelling(cell):
            spellings[found] += times
    return dict(found for found, _ in reversed(spellings.most_common()))
