"""What is shown for a victim and for an event."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from threatres.incidents.rules.confidence import confidence_band, find_mirrors, independent_sources
from threatres.incidents.rules.resolve import Resolution
from threatres.normalize.intervals import Interval
from threatres.normalize.sectors import canonical_sector
from threatres.resolution.rules.consolidation import Policy, highest, lowest, most_trusted, union

VICTIM_POLICIES: dict[str, Policy] = {"name": union, "domain": union, "country": most_trusted, "sector": most_trusted}
EVENT_POLICIES: dict[str, Policy] = {
    "actor": most_trusted,
    "occurred": most_trusted,
    "discovered": lowest,
    "reported": lowest,
    "affected": highest,
}


# So many events are enough to show which sources copy one another.
_MIRROR_SAMPLE = 20_000


class EventSummary(NamedTuple):
    """A row of the `events` table."""

    id: str
    victim_id: str
    date: date | None
    date_precision: str | None
    date_meaning: str | None
    actor: str | None
    country: str | None
    sector: str | None
    sources: list[str]
    kinds: list[str]
    records: int
    independent_sources: int
    # low, medium or high
    confidence: str
    repeat_victim: bool
    possibly_recycled: bool


def title(resolution: Resolution, members: Sequence[int]) -> str:
    """The most readable name: whole before masked or cut, words before a domain, spaced before run together."""
    names = [resolution.normalized[node].name for node in members]
    if len(names) == 1:
        return names[0].display
    return min(
        names, key=lambda name: (name.masked or name.placeholder, name.cut, name.is_address, " " not in name.display)
    ).display


def summarise_events(
    resolution: Resolution,
    event_ids: Sequence[str],
    victim_of: Sequence[str | None],
    copies: Mapping[str, Iterable[str]] | None = None,
) -> Iterator[EventSummary]:
    """`event_ids` runs beside the event clusters, `victim_of` beside the reports. `copies` is each source's origins."""
    all_reports, all_records, events = resolution.reports, resolution.normalized, resolution.events.clusters
    shared = [members for members in events if len(members) > 1]
    sample = shared[:: len(shared) // _MIRROR_SAMPLE + 1]
    mirrors = find_mirrors(([all_reports[node] for node in members] for members in sample), copies or {})
    repeated, recycled = _later_events(resolution, victim_of)
    for event_id, members in zip(event_ids, events, strict=True):
        reports = [all_reports[node] for node in members]
        when, meaning, actor = _outline(resolution, members)
        country = sector = ""
        for report in reports:
            country, sector = country or report.country, sector or (report.sector and canonical_sector(report.sector))
        independent = independent_sources(reports, mirrors)
        named = not all_records[members[0]].name.masked or any(
            all_records[node].domain or not all_records[node].name.masked for node in members
        )
        yield EventSummary(
            event_id,
            victim_of[members[0]] or "",
            date.fromordinal(when.first) if when else None,
            when.precision if when else None,
            meaning or None,
            actor or None,
            country or None,
            sector or None,
            sorted({report.source for report in reports}),
            sorted({report.kind for report in reports}),
            len(members),
            len(independent),
            confidence_band(independent, named),
            members[0] in repeated,
            members[0] in recycled,
        )


def _outline(resolution: Resolution, members: Sequence[int]) -> tuple[Interval | None, str, str]:
    """An event's date, what that dates, and its actor. The date is the one that ends first, so a day beats its year."""
    when, meaning, actor = None, "", ""
    for node in members:
        record = resolution.normalized[node]
        actor = actor or record.actor
        if record.date and (not when or record.date.last < when.last):
            when, meaning = record.date, record.date_meaning
    return when, meaning, actor


def _later_events(resolution: Resolution, victim_of: Sequence[str | None]) -> tuple[set[int], set[int]]:
    """By first record: events that follow another of their victim, and those that follow one by another group."""
    by_victim: dict[str | None, list[list[int]]] = defaultdict(list)
    for members in resolution.events.clusters:
        by_victim[victim_of[members[0]]].append(members)
    repeated, recycled = set(), set()
    for events in by_victim.values():
        if len(events) > 1:
            outlines = ((_outline(resolution, members), members[0]) for members in events)
            actors: set[str] = set()
            for order, (_, first, actor) in enumerate(
                sorted((when, first, actor) for (when, _, actor), first in outlines if when)
            ):
                if order:
                    repeated.add(first)
                if actor:
                    if len(actors) > (actor in actors):
                        recycled.add(first)
                    actors.add(actor)
    return repeated, recycled
