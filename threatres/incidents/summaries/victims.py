"""Summarises one victim and its incidents. It is a pure function of that victim's records and a few look-ups."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from threatres.incidents.fields import STORED_FIELDS, UPPER_BOUND, VICTIM_FIELDS, StoredEvent
from threatres.incidents.rules.confidence import Mirrors, corroboration
from threatres.incidents.summaries.corrections import (
    CorrectionsByRecord,
    apply_corrections,
    corrected_values,
)
from threatres.incidents.summaries.counts import choose_total
from threatres.incidents.summaries.dates import choose_dates, days_to_filing
from threatres.incidents.summaries.incident_types import choose_type
from threatres.incidents.summaries.listed import listed_values
from threatres.incidents.summaries.titles import choose_title, name_use, title_of
from threatres.incidents.summaries.votes import RatedRecord, by_trust, reliable, support
from threatres.model.entities import EVENT, VICTIM
from threatres.model.records import RECORD_FIELDS
from threatres.model.values import Value
from threatres.normalize.actor_names import display_name
from threatres.normalize.incident_types import HACKING
from threatres.normalize.places import nation_of_domain
from threatres.organisations.model.listings import ListedValues
from threatres.resolution.rules.consolidation import best_supported

# For each field that is chosen from records, what reads a record's value.
_READERS = {
    field.name: attrgetter(f"{'normalized' if RECORD_FIELDS[field.name].normalized else 'report'}.{field.name}")
    for field in STORED_FIELDS
    if field.from_records
}
_NAME = attrgetter("report.name")
_LISTS = [field.name for field in STORED_FIELDS if field.from_records and field.is_list]
_SINGLE_VALUES = [name for name in _READERS if name not in _LISTS]


class Lookups(NamedTuple):
    """All that a summary depends on, beside one victim's records."""

    mirrors: Mirrors
    # The most common readable spelling of each actor.
    actor_spellings: Mapping[str, str]
    corrections: CorrectionsByRecord
    # Tomorrow, as an ordinal.
    last_day: int
    # What reference lists say, by domain and by name key.
    listed: Mapping[str, ListedValues] = {}


class Summary(Value, frozen=True):
    """What a victim or an incident shows."""

    # Most trusted first.
    records: list[RatedRecord]
    title: str
    # For each best known value, the record that states it.
    stated_by: dict[str, RatedRecord]
    # The fields that a person has corrected, with their values. None clears one.
    corrected: dict[str, Any]


class EventSummary(Value, frozen=True):
    entity: Summary
    # Its ids are empty until publishing has issued them.
    row: StoredEvent

    def identified(self, event_of: Sequence[str | None], victim_of: Sequence[str | None]) -> StoredEvent:
        """The row with its ids, given those of each record by its position."""
        position = self.entity.records[0].position
        self.row.id, self.row.victim_id = event_of[position] or "", victim_of[position] or ""
        return self.row


class VictimSummary(Value, frozen=True):
    entity: Summary
    # In the order in which they were given.
    events: list[EventSummary]


def summarise_victim(events: Sequence[list[RatedRecord]], lookups: Lookups) -> VictimSummary:
    """`events` has the records of each of the victim's incidents, most trusted first."""
    records = events[0] if len(events) == 1 else by_trust(chain.from_iterable(events))
    corrected = corrected_values(lookups.corrections, VICTIM, records)
    title = corrected.get("name") or _title(records)
    for_events = {name: corrected[name] for name in VICTIM_FIELDS if name in corrected} if corrected else {}
    # The only incident of a victim has the same records, and so the same votes.
    votes = _vote(records, _SINGLE_VALUES if len(events) == 1 else VICTIM_FIELDS, lookups.mirrors)
    stated_by, known = {}, {}
    for name in VICTIM_FIELDS:
        if record := votes.get(name):
            stated_by[name], known[name] = record, _READERS[name](record)
    if len(known) < len(VICTIM_FIELDS):
        known = listed_values(records, lookups.listed) | inferred_values(records) | known
    summaries = []
    if len(events) == 1:
        summaries.append(_summarise_event(records, title, votes, known, for_events, lookups))
    else:
        for event in events:
            its_title = title if "name" in corrected else _title(event)
            its_votes = _vote(event, _SINGLE_VALUES, lookups.mirrors)
            summaries.append(_summarise_event(event, its_title, its_votes, known, for_events, lookups))
        _flag_later_events(summaries)
    return VictimSummary(Summary(records, title, stated_by, corrected), summaries)


def inferred_values(records: Sequence[RatedRecord]) -> dict[str, str]:
    """A victim's `country` and `sector`, as far as they can be told when none of its records states them."""
    countries = {nation_of_domain(record.normalized.domain) for record in records if record.normalized.domain}
    # A firm with domains in several countries, or with a `.com` as well, could be based in any.
    return {"country": countries.pop()} if len(countries) == 1 and "" not in countries else {}


def _title(records: Sequence[RatedRecord]) -> str:
    if len(records) == 1 or len(set(map(_NAME, records))) == 1:
        return title_of(name_use(records[0].report, records[0].normalized.name).name)
    return choose_title([name_use(record.report, record.normalized.name) for record in _readable_records(records)])


def _readable_records(records: Sequence[RatedRecord]) -> Sequence[RatedRecord]:
    """An unreliable source's name is used only when it is the one that reveals who the victim is."""
    trusted = reliable(records)
    if trusted is records or not all(record.normalized.name.masked for record in trusted):
        return trusted
    return records


def _vote(records: Sequence[RatedRecord], names: Sequence[str], mirrors: Mirrors) -> dict[str, RatedRecord]:
    """For each of these fields that some record states, the most trusted record with the best supported value."""
    chosen = {}
    for name in names:
        read = _READERS[name]
        for record in records:
            if not (value := read(record)):
                continue
            if name not in chosen:
                chosen[name], first_value = record, value
            elif value != first_value:
                facts = [(read(stating), stating) for stating in reliable(list(filter(read, records)))]
                _, chosen[name] = best_supported(facts, partial(support, mirrors=mirrors))
                break
    return chosen


def _summarise_event(
    records: list[RatedRecord],
    title: str,
    stated_by: dict[str, RatedRecord],
    of_victim: Mapping[str, str],
    corrected_for_victim: Mapping[str, Any],
    lookups: Lookups,
) -> EventSummary:
    """`stated_by` has the results of its votes. The records of its dates and its total are added to it."""
    mirrors = lookups.mirrors
    values: dict[str, Any] = {}
    inferred = []
    for name in _SINGLE_VALUES:
        if name in stated_by:
            values[name] = _READERS[name](stated_by[name])
        else:
            values[name] = of_victim.get(name)
            if name in of_victim:
                inferred.append(name)
    for name in _LISTS:
        lists = list(filter(None, map(_READERS[name], records)))
        values[name] = sorted(set().union(*lists)) if lists else []

    dates, total = choose_dates(records, mirrors, lookups.last_day), choose_total(records, mirrors)
    for stated in (dates.occurred, dates.discovered, dates.reported):
        if stated and stated.field:
            stated_by[stated.field] = stated.record
    if total and total.is_described:
        inferred.append("affected")
    elif total and total.record:
        stated_by["affected"] = total.record

    reports, sources, kinds, is_named = [], set(), set(), False
    for record in records:
        reports.append(record.report)
        sources.add(record.report.source)
        kinds.add(record.report.kind)
        is_named = is_named or bool(record.normalized.domain) or not record.normalized.name.masked
    if not (incident_type := choose_type(records, mirrors)) and "directory" in kinds:
        # Nearly every database that these lists hold was stolen.
        incident_type = HACKING
        inferred.append("incident_type")

    independent_sources, confidence = corroboration(reports, mirrors, is_named)
    shown = dates.shown
    row = StoredEvent(
        id="",
        victim_id="",
        date=date.fromordinal(shown.days.first) if shown else None,
        date_precision=shown.days.precision if shown else None,
        date_meaning=shown.meaning if shown else None,
        sources=sorted(sources),
        kinds=sorted(kinds),
        records=len(records),
        independent_sources=independent_sources,
        confidence=confidence,
        repeat_victim=False,
        possibly_recycled=False,
        affected=total.figure if total else None,
        affected_unit=(total and total.unit) or None,
        affected_qualifier=total.qualifier if total else None,
        incident_type=incident_type,
        actor_name=None,
        inferred=sorted(inferred),
        corrected=[],
        days_to_filing=None,
        **values,
    )
    corrected = corrected_values(lookups.corrections, EVENT, records)
    if corrected or corrected_for_victim:
        corrected = {**corrected_for_victim, **corrected}
        apply_corrections(row, corrected)
    if "claim" in kinds and "notice" in kinds and row.date_meaning not in (None, UPPER_BOUND):
        row.days_to_filing = days_to_filing(records)
    if row.actor:
        as_written = corrected.get("actor") or stated_by["actor"].report.actor
        row.actor_name = display_name(row.actor, lookups.actor_spellings, as_written)
    return EventSummary(Summary(records, title, stated_by, corrected), row)


def _flag_later_events(summaries: Sequence[EventSummary]) -> None:
    """Mark each incident that follows another at this victim, and each that follows another group's."""
    dated = (summary for summary in summaries if summary.row.date)
    in_order = sorted(dated, key=lambda summary: (summary.row.date, summary.entity.records[0].position))
    earlier_actors: set[str] = set()
    for place, event in enumerate(summary.row for summary in in_order):
        event.repeat_victim = place > 0
        if event.actor:
            event.possibly_recycled = bool(earlier_actors - {event.actor})
            earlier_actors.add(event.actor)
