"""Writes the victims and events of a resolution, as everyone and as each lower clearance sees them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from threatres.incidents.fields import EVENT_POLICIES, FIELDS_VERSION, VICTIM_POLICIES
from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.store import lower_summaries
from threatres.incidents.store.events import event_values, synced_events
from threatres.incidents.store.lower_summaries import Audience, LowerSummary
from threatres.incidents.store.tallies import updating_tallies
from threatres.incidents.summaries.corpus import events_by_victim
from threatres.incidents.summaries.listed import listing_keys
from threatres.incidents.summaries.victims import Lookups, Summary, summarise_victim
from threatres.incidents.summaries.votes import RatedRecord
from threatres.model.batches import batches
from threatres.model.entities import EVENT, VICTIM, Description
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import ObservationHeader
from threatres.model.rules import RULES_VERSION
from threatres.model.sources import StoredSource
from threatres.organisations.store.lookup import values_by_key
from threatres.resolution.rules.consolidation import Fact, choose_values
from threatres.resolution.store import entities
from threatres.resolution.store.publication import Publication, Published
from threatres.store.write_queue import BATCH_ROWS, WriteQueue

_POLICIES = {VICTIM: VICTIM_POLICIES, EVENT: EVENT_POLICIES}
# The best known value that holds a corrected field, when their names differ.
_CORRECTED_AS = {"date": "occurred", "name": "title"}
# What a `Report` has in a field that its source left out.
_UNSTATED = ("", None, ())
_SOURCE = attrgetter("report.source")


class Replaced(NamedTuple):
    """What was last published of the records that have been resolved again."""

    # By entity type and record id.
    entity_of: Mapping[str, Mapping[str, str]]
    # None when they are all the records.
    record_ids: Sequence[str] | None

    def ids(self, *entity_types: str) -> set[str] | None:
        """The entities of these types, or None for all."""
        if self.record_ids is None:
            return None
        return {entity_id for entity_type in entity_types for entity_id in self.entity_of[entity_type].values()}


class PublishedIncidents(NamedTuple):
    victims: Published
    events: Published


class Publisher:
    """`ordered` has the observation of each of the resolution's reports."""

    def __init__(
        self,
        queue: WriteQueue,
        resolution: Resolution,
        ordered: Sequence[ObservationHeader],
        sources: Mapping[str, StoredSource],
    ) -> None:
        self._queue, self._resolution, self._ordered, self._sources = queue, resolution, ordered, sources
        self._marking = {name: source.tlp for name, source in sources.items()}
        self._markings_of: dict[frozenset[str], tuple[list[str], Tlp]] = {}

    def publish(self, replaced: Replaced, lookups: Lookups, after_batch: Callable[[], object]) -> PublishedIncidents:
        queue, resolution = self._queue, self._resolution
        lookups = lookups._replace(listed=values_by_key(queue.when_sent(), listing_keys(resolution.normalized)))
        victims, by_victim = resolution.victims.clusters, partial(events_by_victim, resolution, sources=self._sources)
        mixed = list(filter(self._has_mixed_markings, victims)) if len(set(self._marking.values())) > 1 else []
        shown_before = lower_summaries.last_shown(
            queue.when_sent(), (resolution.reports[node].id for members in mixed for node in members)
        )
        of_victims, of_events = (self._publication(entity_type, replaced) for entity_type in (VICTIM, EVENT))
        event_rows = synced_events(queue, old_events := replaced.ids(EVENT))
        with updating_tallies(queue, None if old_events is None else old_events.union(of_events.ids)):
            for batch in batches(by_victim(victims), BATCH_ROWS):
                rows = []
                for victim in map(partial(summarise_victim, lookups=lookups), batch):
                    self._add(of_victims, VICTIM, victim.entity)
                    for event in victim.events:
                        self._add(of_events, EVENT, event.entity)
                        rows.append(event_values(event.identified(of_events.entity_of, of_victims.entity_of)))
                of_victims.write()
                of_events.write()
                event_rows.write(rows)
                after_batch()
            revised = event_rows.finish()
        published = PublishedIncidents(of_victims.finish(), of_events.finish())
        entities.mark_changed(db := queue.when_sent(), revised)
        lower = chain.from_iterable(self._lower_summaries(events, lookups, published) for events in by_victim(mixed))
        lower_summaries.write(db, lower, shown_before, replaced.ids(VICTIM, EVENT))
        return published

    def _publication(self, entity_type: str, replaced: Replaced) -> Publication:
        grouping = self._resolution.victims if entity_type == VICTIM else self._resolution.events
        # An entity is described again when this text changes for any of its sources, or when its digest does.
        terms = {
            name: f"{RULES_VERSION}{FIELDS_VERSION}{source.reliability}{source.tlp}"
            for name, source in self._sources.items()
        }
        previous, within = replaced.entity_of[entity_type], replaced.ids(entity_type)
        return Publication(self._queue, entity_type, self._ordered, grouping, terms, previous, within)

    def _add(self, publication: Publication, entity_type: str, summary: Summary) -> None:
        number = publication.cluster_of[summary.records[0].position]
        publication.add(number, partial(self._describe, entity_type, summary), _digest(summary))

    def _describe(self, entity_type: str, summary: Summary) -> Description:
        policies, facts = _POLICIES[entity_type], dict[str, list[Fact]]()
        for record in summary.records:
            for name in policies:
                if stated := getattr(record.report, name):
                    for item in stated if type(stated) is list else (stated,):
                        facts.setdefault(name, []).append((item, self._ordered[record.position].seq))
        golden, provenance = choose_values(facts, policies)
        for name, record in summary.stated_by.items():
            # The normaliser can derive a value from another field, as it does a sector from an industry code.
            if (stated := getattr(record.report, name)) not in _UNSTATED:
                golden[name], provenance[name] = stated, self._ordered[record.position].seq
        for field, value in summary.corrected.items():
            name = _CORRECTED_AS.get(field, field)
            golden.pop(name, None)
            # No record states it, and that is how readers tell a correction.
            provenance[name] = None
            if value:
                golden[name] = value
        if (sources := frozenset(map(_SOURCE, summary.records))) not in self._markings_of:
            self._markings_of[sources] = sorted(sources), strictest(map(self._marking.__getitem__, sources))
        return Description(summary.title, *self._markings_of[sources], golden, provenance)

    def _has_mixed_markings(self, members: Sequence[int]) -> bool:
        return len({self._marking[self._resolution.reports[node].source] for node in members}) > 1

    def _lower_summaries(
        self, events: Sequence[list[RatedRecord]], lookups: Lookups, published: PublishedIncidents
    ) -> Iterator[LowerSummary]:
        """Summarise one victim again for each of its markings but the highest, as if it had no other records."""
        sources = {record.report.source for event in events for record in event}
        levels = sorted({self._marking[name] for name in sources}, key=TLP_RANK.__getitem__)
        visible = [
            sorted(name for name in sources if TLP_RANK[self._marking[name]] <= TLP_RANK[level]) for level in levels
        ]
        for audience in map(Audience, levels, visible, visible[1:]):
            seen = ([record for record in event if record.report.source in audience.based_on] for event in events)
            victim = summarise_victim(list(filter(None, seen)), lookups)
            rows = [
                event.identified(published.events.entity_of, published.victims.entity_of) for event in victim.events
            ]
            for entity_id, entity_type, summary, row in (
                (rows[0].victim_id, VICTIM, victim.entity, None),
                *((row.id, EVENT, event.entity, row) for event, row in zip(victim.events, rows, strict=True)),
            ):
                description = self._describe(entity_type, summary)
                yield LowerSummary(entity_id, entity_type, audience, description, len(summary.records), row)


def _digest(summary: Summary) -> int:
    """Of the choices that can change while an entity's records stay the same."""
    if len(summary.records) == 1 and not summary.corrected and summary.title == summary.records[0].report.name:
        return len(summary.stated_by)
    stated_by = {name: record.report.id for name, record in summary.stated_by.items()}
    return crc32(repr((summary.title, stated_by, summary.corrected)).encode())
