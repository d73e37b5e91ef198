"""What a run reports, and what the gate judges. Both are the last published totals plus this run's change."""

from collections import Counter
from dataclasses import dataclass

from threatres.incidents.service.parts import ResolvedPart
from threatres.incidents.service.publishing import Replaced
from threatres.model.entities import EVENT, VICTIM
from threatres.model.groups import INCIDENTS
from threatres.resolution.rules.gate import ResultChange, reduction_percent
from threatres.resolution.service.resolver import Inputs
from threatres.resolution.store import decisions, entities
from threatres.resolution.store.resolves import Run


@dataclass(frozen=True)
class RunFigures:
    """The store keeps it as JSON, and Dagster plots the numbers."""

    observations_total: int
    observations_placed: int
    # Those that are new since the last published run.
    observations_processed: int
    # The others that were resolved again, because the change could reach them.
    neighbours_processed: int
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


def run_figures(inputs: Inputs, part: ResolvedPart, replaced: Replaced) -> RunFigures:
    resolution, accepted = part.resolution, inputs.accepted
    by_source = Counter(observation.source for observation in part.ordered)
    by_reason = Counter(resolution.skipped.values())
    events, victims = len(resolution.events.clusters), len(resolution.victims.clusters)
    if accepted and part.replaces is not None:
        by_source.update(accepted.figures["observations_by_source"])
        by_source -= Counter(observation.source for observation in part.replaces)
        by_reason.update(accepted.figures["skipped_by_reason"])
        by_reason -= Counter(entities.skip_reasons(inputs.db, replaced.record_ids or ()))
        events += accepted.figures["events_total"] - len(replaced.ids(EVENT) or ())
        victims += accepted.figures["victims_total"] - len(replaced.ids(VICTIM) or ())
    seen = accepted.last_observation if accepted else 0
    placed, new = by_source.total() - by_reason.total(), sum(observation.seq > seen for observation in part.ordered)
    return RunFigures(
        observations_total=by_source.total(),
        observations_placed=placed,
        observations_processed=new,
        neighbours_processed=len(part.ordered) - new,
        observations_skipped=by_reason.total(),
        skipped_by_reason=dict(by_reason),
        observations_by_source=dict(by_source),
        events_total=events,
        victims_total=victims,
        reduction_percent=reduction_percent(placed, events),
    )


def result_change(
    inputs: Inputs, accepted: Run, part: ResolvedPart, replaced: Replaced, figures: RunFigures
) -> ResultChange:
    """How the records that were already placed are grouped now."""
    resolution, previous = part.resolution, replaced.entity_of[EVENT]
    before = [previous.get(report.id) for report in resolution.reports]
    shared = len(before) - before.count(None)
    withdrawn, decided = len(previous) - shared, decisions.records_touched(inputs.db, INCIDENTS, accepted.last_decision)
    other_events = figures.events_total - len(resolution.events.clusters)
    other_records = figures.observations_placed - (len(part.ordered) - len(resolution.skipped))
    return ResultChange(
        shared_records=other_records + shared,
        events_before=other_events + len(set(before) - {None}),
        events_after=other_events
        + sum(any(map(before.__getitem__, members)) for members in resolution.events.clusters),
        new_inputs=figures.observations_processed + withdrawn + decided,
        new_source=bool(figures.observations_by_source.keys() - accepted.population.keys()),
        reduction_before=accepted.figures["reduction_percent"],
        reduction_after=figures.reduction_percent,
        upgraded=inputs.upgraded,
    )
