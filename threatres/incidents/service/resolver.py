"""Resolves reports into victims and events."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial

from threatres.incidents.fields import FIELDS_VERSION
from threatres.incidents.rules.resolve import Resolution
from threatres.incidents.service.feed_actors import feed_actors
from threatres.incidents.service.figures import result_change, run_figures
from threatres.incidents.service.normalize import normalize_observations
from threatres.incidents.service.parts import ResolvedPart, ResolverInputs, resolve_whole
from threatres.incidents.service.publishing import Publisher, Replaced
from threatres.incidents.service.regions import resolve_change
from threatres.incidents.settings import ResolveSettings
from threatres.incidents.store import bookmarks, corpus_state, neighbourhoods
from threatres.incidents.store.corrections import corrections_in_force
from threatres.incidents.summaries.corpus import make_lookups, tomorrow
from threatres.incidents.vendors.service import EventRecord, products_state, update_vendors
from threatres.model.entities import EVENT, VICTIM, Link
from threatres.model.groups import INCIDENTS
from threatres.model.records import ObservationHeader
from threatres.model.rules import RULES_VERSION
from threatres.organisations.store.lookup import listed_values_state
from threatres.resolution.rules.gate import suspicion
from threatres.resolution.rules.linking import declined_links, edge_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.settings import GateSettings
from threatres.resolution.store import entities
from threatres.store.database import Database, analyze, digest, is_bulk_write
from threatres.store.write_queue import write_queue


def _compute(inputs: Inputs) -> Result:
    db, accepted, given = inputs.db, inputs.accepted, _resolver_inputs(inputs)
    changed = None if inputs.whole or not accepted else resolve_change(db, given, sum(accepted.population.values()))
    part = changed or resolve_whole(db, given)
    replaced = _replaced(db, part)
    figures = run_figures(inputs, part, replaced)
    change = result_change(inputs, accepted, part, replaced, figures) if accepted else None
    return Result(
        part.ordered,
        {VICTIM: part.resolution.victims, EVENT: part.resolution.events},
        lambda: _publish(db, given, part, replaced),
        asdict(figures),
        suspicion(change, inputs.workspace.settings.section(GateSettings)) if change else None,
        figures.observations_by_source,
    )


RESOLVER = Resolver(
    _compute,
    rules=lambda workspace: (RULES_VERSION, workspace.settings.section(ResolveSettings).rules()),
    state=lambda db: (FIELDS_VERSION, products_state(db), listed_values_state(db), feed_actors(db)),
    settings=lambda workspace: workspace.settings.section(ResolveSettings).chosen(),
    first_release_rules=lambda workspace: workspace.settings.section(ResolveSettings).first_release_rules(),
    before_rebuild=partial(normalize_observations, again=True),
)


def _resolver_inputs(inputs: Inputs) -> ResolverInputs:
    db, sources = inputs.db, inputs.sources
    rules, feeds = inputs.workspace.settings.section(ResolveSettings).rules(), feed_actors(db)
    terms = sorted(
        (name, source.kind, source.reliability, source.tlp, source.copies) for name, source in sources.items()
    )
    # A redaction changes an observation in place.
    stored = feeds, listed_values_state(db), corpus_state.last_redaction(db)
    basis = digest(repr((RULES_VERSION, FIELDS_VERSION, rules, terms, stored)).encode())
    return ResolverInputs(sources, rules, feeds, inputs.decisions, corrections_in_force(db), basis, tomorrow())


def _replaced(db: Database, part: ResolvedPart) -> Replaced:
    if part.replaces is None:
        return Replaced({entity_type: entities.membership(db, entity_type) for entity_type in (VICTIM, EVENT)}, None)
    ids = [observation.record_id for observation in part.replaces]
    return Replaced({entity_type: entities.holding(db, entity_type, ids) for entity_type in (VICTIM, EVENT)}, ids)


def _publish(db: Database, given: ResolverInputs, part: ResolvedPart, replaced: Replaced) -> dict[str, int]:
    resolution, ordered, sources = part.resolution, part.ordered, given.sources
    part.write_counts()
    corpus_state.write_state(db, part.state)
    bookmarks.set_bookmark(db, "resolve")
    lookups = make_lookups(part.summary_counts, sources, given.last_day, given.corrections)
    with write_queue(db) as queue:
        # Neighbourhoods are more work for the server and summaries are more for Python, so their batches alternate.
        steps = neighbourhoods.write_in_steps(queue, part.neighbourhoods, part.region)
        next(steps, None)
        publisher = Publisher(queue, resolution, ordered, sources)
        victims, events = publisher.publish(replaced, lookups, after_batch=lambda: next(steps, None))
        for _ in steps:
            pass
    links = _links(resolution, ordered, {VICTIM: victims.entity_of, EVENT: events.entity_of})
    entities.publish_links(db, INCIDENTS, links, replaced.ids(VICTIM, EVENT))
    skipped = ((ordered[node], reason) for node, reason in resolution.skipped.items())
    entities.publish_skips(db, INCIDENTS, skipped, replaced.record_ids)
    if part.replaces is None and is_bulk_write(events.created, len(events.ids)):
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
    resolution: Resolution, ordered: Sequence[ObservationHeader], entity_of: Mapping[str, Sequence[str | None]]
) -> Iterator[tuple[str, Link]]:
    for entity_type, grouping in ((VICTIM, resolution.victims), (EVENT, resolution.events)):
        yield from declined_links(entity_type, grouping, ordered, entity_of[entity_type])
        related = (
            (edge.rule, edge.evidence, edge) for edge_type, edge in resolution.related if edge_type == entity_type
        )
        yield from edge_links(entity_type, related, ordered, entity_of[entity_type])
