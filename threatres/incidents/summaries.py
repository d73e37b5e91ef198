"""Computes what is shown for a victim and for an event: its title, and its row of the `events` table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from operator import attrgetter
from typing import Any, cast

from threatres.incidents.fields import STORED_FIELDS, StoredEvent
from threatres.incidents.model.declarations import EventField
from threatres.incidents.rules.confidence import confidence_band, find_mirrors, independent_sources
from threatres.incidents.rules.resolve import Resolution
from threatres.model.records import RECORD_FIELDS
from threatres.normalize.intervals import Interval
from threatres.resolution.rules.consolidation import Fact

# This many events are enough to show which sources copy one another.
_MIRROR_SAMPLE = 20_000

# Gives an event's value for one field, from the positions of its records, most trusted first.
_Chooser = Callable[[Sequence[int]], Any]


def title(resolution: Resolution, members: Sequence[int]) -> str:
    """The most readable name. It prefers one that is not masked or cut, is not a domain, and has spaces."""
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
    reliability: Mapping[str, str] | None = None,
) -> Iterator[StoredEvent]:
    """`event_ids` has an id for each event cluster, and `victim_of` one for each report.

    `copies` gives the sources that each source copies. Without `reliability`, all sources are trusted equally.
    """
    all_reports, normalized, events = resolution.reports, resolution.normalized, resolution.events.clusters
    with_several = [members for members in events if len(members) > 1]
    sample = with_several[:: len(with_several) // _MIRROR_SAMPLE + 1]
    mirrors = find_mirrors(([all_reports[node] for node in members] for members in sample), copies or {})
    choosers = {field.name: _chooser(field, resolution) for field in STORED_FIELDS if field.chosen}
    by_trust = events
    if reliability:
        grades = [reliability[report.source] for report in all_reports]
        by_trust = [sorted(members, key=grades.__getitem__) if len(members) > 1 else members for members in events]
    repeated, recycled = _later_events(resolution, by_trust, victim_of, choosers["actor"])
    for position, (event_id, members) in enumerate(zip(event_ids, events, strict=True)):
        reports = [all_reports[node] for node in members]
        when, meaning = _date(resolution, members)
        independent = independent_sources(reports, mirrors)
        is_named = any(normalized[node].domain or not normalized[node].name.masked for node in members)
        chosen = {name: choose(by_trust[position]) for name, choose in choosers.items()}
        counted = (node for node in by_trust[position] if all_reports[node].affected == chosen["affected"])
        yield StoredEvent(
            id=event_id,
            victim_id=victim_of[members[0]] or "",
            date=date.fromordinal(when.first) if when else None,
            date_precision=when.precision if when else None,
            date_meaning=meaning,
            sources=sorted({report.source for report in reports}),
            kinds=sorted({report.kind for report in reports}),
            records=len(members),
            independent_sources=len(independent),
            confidence=confidence_band(independent, is_named),
            repeat_victim=position in repeated,
            possibly_recycled=position in recycled,
            affected_unit=next((normalized[node].affected_unit or None for node in counted), None),
            **chosen,
        )


def _chooser(field: EventField, resolution: Resolution) -> _Chooser:
    assert field.chosen and field.chosen.policy
    policy = field.chosen.policy
    records = resolution.normalized if RECORD_FIELDS[field.name].normalized else resolution.reports
    values = list(map(attrgetter(field.name), records))
    if field.chosen.spelling and not field.is_list:
        values = [value and field.chosen.spelling(value) for value in values]

    def choose_list(nodes: Sequence[int]) -> list[object]:
        facts = [(spelled, node) for node in nodes for item in values[node] if (spelled := field.spell(item))]
        return [value for value, _ in cast(list[Fact], policy(facts))] if facts else []

    def choose_value(nodes: Sequence[int]) -> object:
        facts = [(value, node) for node in nodes if (value := values[node])]
        return policy(facts)[0] if facts else None

    return choose_list if field.is_list else choose_value


def _date(resolution: Resolution, members: Sequence[int]) -> tuple[Interval | None, str | None]:
    """An event's date, and what it is the date of. The one that ends first is chosen, so a day beats its own year."""
    when, meaning = None, None
    for node in members:
        record = resolution.normalized[node]
        if record.date and (not when or record.date.last < when.last):
            when, meaning = record.date, record.date_meaning
    return when, meaning


def _later_events(
    resolution: Resolution, by_trust: Sequence[Sequence[int]], victim_of: Sequence[str | None], actor_of: _Chooser
) -> tuple[set[int], set[int]]:
    """The positions of events that follow another at the same victim, and of those that follow another group's."""
    events = resolution.events.clusters
    by_victim: dict[str | None, list[int]] = defaultdict(list)
    for position, members in enumerate(events):
        by_victim[victim_of[members[0]]].append(position)
    repeated, recycled = set[int](), set[int]()
    for positions in by_victim.values():
        if len(positions) == 1:
            continue
        dates = {position: when for position in positions if (when := _date(resolution, events[position])[0])}
        in_order = sorted(dates, key=lambda position: (dates[position], events[position][0]))
        repeated.update(in_order[1:])
        earlier_actors: set[str] = set()
        for position in in_order:
            if actor := actor_of(by_trust[position]):
                if earlier_actors - {actor}:
                    recycled.add(position)
                earlier_actors.add(actor)
    return repeated, recycled
