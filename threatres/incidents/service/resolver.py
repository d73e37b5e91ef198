"""Resolves reports into victims and events."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from threatres.collect.store import observations
from threatres.incidents.fields import FIELDS_VERSION
from threatres.incidents.rules.resolve import Resolution, resolve_reports
from threatres.incidents.service.feed_actors import feed_actors
from threatres.incidents.service.normalize import as_report
from threatres.incidents.service.publishing import Publisher
from threatres.incidents.settings import ResolveSettings
from threatres.incidents.vendors.service import EventRecord, products_state, update_vendors
from threatres.model.entities import EVENT, VICTIM, Link
from threatres.model.groups import INCIDENTS
from threatres.model.records import REPORT, Observation
from threatres.model.rules import RULES_VERSION
from threatres.model.sources import StoredSource
from threatres.organisations.store.lookup import listed_values_state
from threatres.resolution.rules.gate import ResultChange, reduction_percent, suspicion
from threatres.resolution.rules.linking import declined_links, edge_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.settings import GateSettings
from threatres.resolution.store import decisions, entities
from threatres.resolution.store.resolves import Run
from threatres.store.database import Database, analyze, is_bulk_write


@dataclass(frozen=True)
class _Figures:
    """What a run reports. The store keeps it as JSON, and Dagster plots the numbers."""

    observations_total: int
    observations_placed: int
    # Those that are new since the last published run.
    observations_processed: int
    observations_skipped: int
    skipped_by_reason: dict[str, int]
    observations_by_source: dict[str, int]
    events_total: int
    victims_total: int
    reduction_percent: float
    # Publishing fills in these three.
    events_created: int = 0
    events_joined: int = 0
    victims_created: int = 0


def _compute(inputs: Inputs) -> Result:
    db, settings, sources, accepted = inputs.db, inputs.workspace.settings, inputs.sources, inputs.accepted
    stored = {observation.record_id: observation for observation in observations.current_observations(db, [REPORT])}
    reports = (as_report(observation, sources) for observation in stored.values())
    rules = settings.section(ResolveSettings).rules()
    resolution = resolve_reports(reports, rules, inputs.decisions, feeds=feed_actors(db))
    ordered = [stored[report.id] for report in resolution.reports]
    del stored
    figures, previous = _figures(resolution, ordered, accepted), entities.membership(db, EVENT)
    change = _change(inputs, resolution, previous, accepted, figures) if accepted else None
    return Result(
        ordered,
        {VICTIM: resolution.victims, EVENT: resolution.events},
        lambda: _publish(db, resolution, ordered, sources, previous),
        asdict(figures),
        suspicion(change, settings.section(GateSettings)) if change else None,
        figures.observations_by_source,
    )


RESOLVER = Resolver(
    _compute,
    rules=lambda workspace: (RULES_VERSION, workspace.settings.section(ResolveSettings).rules()),
    state=lambda db: (FIELDS_VERSION, products_state(db), listed_values_state(db), feed_actors(db)),
    settings=lambda workspace: workspace.settings.section(ResolveSettings).chosen(),
    first_release_rules=lambda workspace: workspace.settings.section(ResolveSettings).first_release_rules(),
)


def _figures(resolution: Resolution, ordered: Sequence[Observation], accepted: Run | None) -> _Figures:
    placed, events = len(ordered) - len(resolution.skipped), len(resolution.events.clusters)
    seen = accepted.last_observation if accepted else 0
    return _Figures(
        observations_total=len(ordered),
        observations_placed=placed,
        observations_processed=sum(observation.seq > seen for observation in ordered),
        observations_skipped=len(resolution.skipped),
        skipped_by_reason=dict(Counter(resolution.skipped.values())),
        observations_by_source=dict(Counter(observation.source for observation in ordered)),
        events_total=events,
        victims_total=len(resolution.victims.clusters),
        reduction_percent=reduction_percent(placed, events),
    )


def _change(
    inputs: Inputs, resolution: Resolution, previous: Mapping[str, str], accepted: Run, figures: _Figures
) -> ResultChange:
    """How the records that were already placed are grouped now, for the gate to judge."""
    before = [previous.get(report.id) for report in resolution.reports]
    shared = len(before) - before.count(None)
    withdrawn, decided = len(previous) - shared, decisions.records_touched(inputs.db, INCIDENTS, accepted.last_decision)
    return ResultChange(
        shared_records=shared,
        events_before=len(set(before) - {None}),
        events_after=sum(any(map(before.__getitem__, members)) for members in resolution.events.clusters),
        new_inputs=figures.observations_processed + withdrawn + decided,
        new_source=bool(figures.observations_by_source.keys() - accepted.population.keys()),
        reduction_before=accepted.figures["reduction_percent"],
        reduction_after=figures.reduction_percent,
        upgraded=inputs.upgraded,
    )


def _publish(
    db: Database,
    resolution: Resolution,
    ordered: Sequence[Observation],
    sources: Mapping[str, StoredSource],
    previous: Mapping[str, str],
) -> dict[str, int]:
    victims, events = Publisher(db, resolution, ordered, sources).publish(previous)
    entities.publish_links(
        db, INCIDENTS, _links(resolution, ordered, {VICTIM: victims.entity_of, EVENT: events.entity_of})
    )
    entities.publish_skips(db, INCIDENTS, ((ordered[node], reason) for node, reason in resolution.skipped.items()))
    if is_bulk_write(events.created, len(events.ids)):
        analyze(db, "events", "links", "skips")
    update_vendors(db, partial(_records_of, resolution, events.ids))
    return {"events_created": events.created, "events_joined": events.joined, "victims_created": victims.created}


def _records_of(resolution: Resolution, event_ids: Sequence[str], wanted: set[str]) -> Iterator[EventRecord]:
    for event_id, members in zip(event_ids, resolution.events.clusters, strict=True):
        if event_id in wanted:
            yield from (
                EventRecord(event_id, resolution.reports[node], resolution.normalized[node]) for node in members
            )


def _links(
    resolution: Resolution, ordered: Sequence[Observation], entity_of: Mapping[str, Sequence[str | None]]
) -> Iterator[tuple[str, Link]]:
    for entity_type, grouping in ((VICTIM, resolution.victims), (EVENT, resolution.events)):
        yield from declined_links(entity_type, grouping, ordered, entity_of[entity_type])
        related = (
            (edge.rule, edge.evidence, edge) for edge_type, edge in resolution.related if edge_type == entity_type
        )
        yield from edge_links(entity_type, related, ordered, entity_of[entity_type])
