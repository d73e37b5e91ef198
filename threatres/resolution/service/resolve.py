"""Runs any resolver: compute its result, check it, then write what changed in one transaction."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from types import ModuleType

from threatres.collect.store import fetches, observations
from threatres.features import FEATURES, import_all
from threatres.model.access import OWNER
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.memory import gc_paused
from threatres.model.sources import StoredSource
from threatres.resolution.model import GroupPreview, RecomputationAudit, TypePreview
from threatres.resolution.rules.gate import population_shift
from threatres.resolution.rules.preview import compare, regrouping_summary
from threatres.resolution.service.resolver import Inputs, Result, groups, resolver_of
from threatres.resolution.settings import GateSettings
from threatres.resolution.store import decisions, entities, lineage
from threatres.resolution.store.resolves import Run, last_run, log_run
from threatres.store.database import Database, exclusive, snapshot
from threatres.workspace import Workspace

_WORK_FIGURE_SUFFIXES = ("_created", "_joined", "_processed")
# The figure that says what a release's new rules regrouped. Only the run that published them has it.
UPGRADE_FIGURE = "upgrade"


def resolve_group(workspace: Workspace, group: str, accept: bool = False, rebuild: bool = False) -> Run:
    """Resolve one group of sources. A suspect result is logged and not published, unless `accept` is set.

    Accepting also says that the sample was read. `rebuild` rewrites all that is derived, whether or not it changed.
    """
    if rebuild:
        resolver_of(group).before_rebuild(workspace)
    run = _resolve(workspace, group, accept, rebuild)
    for follower in _followers():
        follower.after_resolve(workspace, group, rebuild)
    return run


def has_current_rules(workspace: Workspace, run: Run) -> bool:
    """Whether the run used this release's rules and today's settings."""
    return run.rules == _digest(resolver_of(run.scope).rules(workspace))


def waiting_groups(workspace: Workspace, db: Database) -> list[str]:
    """The groups that have records, and whose records, decisions or settings have changed since their last run."""
    with snapshot(db):
        filled, waiting = fetches.groups_with_records(db), []
        for group in filter(filled.__contains__, groups()):
            latest = last_run(db, group)
            if not latest or latest.inputs != _input_state(workspace, db, group, _sources_of(db, group)):
                waiting.append(group)
        return waiting


def _input_state(workspace: Workspace, db: Database, group: str, sources: Mapping[str, StoredSource]) -> str:
    """A digest of all that the group's result depends on."""
    resolver, gate = resolver_of(group), workspace.settings.section(GateSettings)
    observed, decided = observations.state_of(db, sources), decisions.last_decision(db, group)
    return _digest((_digest(resolver.rules(workspace)), gate, sources, observed, decided, resolver.state(db)))


def _resolve(workspace: Workspace, group: str, accept: bool, rebuild: bool) -> Run:
    started, resolver = time.perf_counter(), resolver_of(group)
    gate, rules = workspace.settings.section(GateSettings), _digest(resolver.rules(workspace))

    def timed(run: Run) -> Run:
        return run._replace(figures=run.figures | {"milliseconds": round(1000 * (time.perf_counter() - started))})

    with workspace.connect(OWNER) as db, exclusive(db, f"resolve {group}"), gc_paused():
        fetches.register_sources(db, workspace.registry.sources.values(), workspace.settings)
        with snapshot(db):
            lineage.writing_as(db, group)
            if rebuild:
                decisions.drop_automatic(db, group)
            inputs, latest = _inputs(workspace, db, group, rebuild), last_run(db, group)
            decided = decisions.last_decision(db, group)
            state = _input_state(workspace, db, group, inputs.sources)
            if latest and latest.inputs == state and not rebuild and not (accept and latest.held_because):
                idle = {name: 0 for name in latest.figures if name.endswith(_WORK_FIGURE_SUFFIXES)}
                kept = {name: figure for name, figure in latest.figures.items() if name != UPGRADE_FIGURE}
                run = timed(latest._replace(figures=kept | idle))
                if accept and run.sample_due:
                    log_run(db, run := run._replace(sample_due=None))
                return run

            accepted = inputs.accepted
            new_rules = bool(accepted and accepted.rules != rules)
            result = resolver.compute(inputs._replace(whole=inputs.whole or new_rules))
            population = dict(result.population or Counter(observation.source for observation in result.observations))
            held = due = None
            if accepted and not accept:
                held = result.suspicion
                if new_rules and not inputs.upgraded and not held and (moved := _regrouping(db, result)):
                    held = f"the settings changed, which would regroup published records ({moved})"
                due = population_shift(accepted.population, population, gate) or accepted.sample_due
            figures = dict(result.figures)
            if not held:
                if inputs.upgraded and (moved := _regrouping(db, result)):
                    figures[UPGRADE_FIGURE] = f"new rules regrouped published records ({moved})"
                entities.declare_types(db, group, result.groupings)
                if rebuild:
                    entities.invalidate_fingerprints(db, group)
                figures |= result.publish()
            run = Run(
                scope=group,
                inputs=state,
                rules=rules,
                last_observation=observations.last_observation(db),
                last_decision=decided,
                held_because=held,
                sample_due=due,
                population=population,
                figures=figures,
                settings=resolver.settings(workspace),
            )
            log_run(db, run := timed(run))
            return run


def preview_group(
    workspace: Workspace, group: str, suppose: Callable[[Database], object] = lambda _: None
) -> GroupPreview:
    """What resolving would change. `suppose` may write to the store first; that is rolled back with the rest."""
    with workspace.connect(OWNER) as db, gc_paused(), _rolled_back(db):
        fetches.register_sources(db, workspace.registry.sources.values(), workspace.settings)
        suppose(db)
        result = resolver_of(group).compute(_inputs(workspace, db, group, whole=True))
        return GroupPreview(_comparisons(db, result), result.figures, result.suspicion)


def audit_recomputation(workspace: Workspace, group: str) -> RecomputationAudit:
    """Compute a group whole, and count what publishing that would change. Nothing is changed."""
    resolver = resolver_of(group)
    with workspace.connect(OWNER) as db, exclusive(db, f"resolve {group}"), gc_paused(), _rolled_back(db):
        inputs = _inputs(workspace, db, group, whole=False)
        if inputs.whole:
            return RecomputationAudit(0, {}, {})
        # Records and decisions that are still waiting would show as differences.
        waiting = resolver.compute(inputs)
        waiting.publish()
        figures = waiting.figures
        del waiting
        lineage.restart_publication(db)
        whole, before = resolver.compute(inputs._replace(whole=True)), lineage.rows_written(db)
        whole.publish()
        rows = lineage.rows_written(db) - before
    if not rows.pop(lineage.WRITE_LOG, 0):
        raise Refusal("the server does not count written rows; turn its setting track_counts on")
    totals = {name: figure for name, figure in whole.figures.items() if not name.endswith(_WORK_FIGURE_SUFFIXES)}
    differing = {name: figure for name, figure in totals.items() if figure != figures[name]}
    for follower in _followers():
        rows.update(follower.audit_recomputation(workspace, group))
    return RecomputationAudit(len(whole.observations), dict(rows), differing)


def preview_all(workspace: Workspace) -> dict[str, GroupPreview]:
    return {group: preview_group(workspace, group) for group in groups()}


def preview_document(previews: dict[str, GroupPreview]) -> dict[str, object]:
    """The JSON of a dry run. It starts with the totals that a real run's JSON has."""
    totals = {name: figure for name, figure in previews[INCIDENTS].figures.items() if name.endswith("_total")}
    return {**totals, "published": False, "groups": previews}


def _followers() -> Iterable[ModuleType]:
    return import_all(feature.followers for feature in FEATURES)


@contextmanager
def _rolled_back(db: Database) -> Iterator[None]:
    with snapshot(db), db.transaction(force_rollback=True):
        yield


def _sources_of(db: Database, group: str) -> dict[str, StoredSource]:
    return {name: source for name, source in fetches.stored_sources(db).items() if source.asset_group == group}


def _inputs(workspace: Workspace, db: Database, group: str, whole: bool) -> Inputs:
    sources, accepted = _sources_of(db, group), last_run(db, group, published=True)
    upgraded = bool(accepted and not has_current_rules(workspace, accepted) and _has_same_settings(workspace, accepted))
    in_force = decisions.decisions_in_force(db, group)
    return Inputs(workspace, db, sources, in_force, accepted, whole or not accepted, upgraded)


def _has_same_settings(workspace: Workspace, run: Run) -> bool:
    resolver = resolver_of(run.scope)
    if run.settings is None:
        return run.rules == sha256(resolver.first_release_rules(workspace).encode()).hexdigest()
    return run.settings == resolver.settings(workspace)


def _comparisons(db: Database, result: Result) -> dict[str, TypePreview]:
    return {
        entity_type: compare(result.observations, grouping, entities.placements(db, entity_type))
        for entity_type, grouping in result.groupings.items()
    }


def _regrouping(db: Database, result: Result) -> str:
    return regrouping_summary(_comparisons(db, result))


def _digest(state: object) -> str:
    return sha256(repr(state).encode()).hexdigest()
