"""Links that follow from resolved infrastructure: co-occurrence, and holders that are known victims."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any

from threatres.infrastructure.model.addresses import Key
from threatres.infrastructure.model.entity_types import ADDRESS, CO_OCCURS, KNOWN_VICTIM
from threatres.infrastructure.rules.cooccurrence import Pair, Pool, co_occurring, pool_of
from threatres.infrastructure.rules.holders import victim_links
from threatres.infrastructure.settings import InfrastructureSettings
from threatres.infrastructure.store import inputs as infrastructure
from threatres.infrastructure.store import lookup
from threatres.model.entities import Link
from threatres.model.groups import INCIDENTS, INFRASTRUCTURE
from threatres.resolution.rules.gate import population_shift
from threatres.resolution.settings import GateSettings
from threatres.resolution.store import entities
from threatres.resolution.store.lineage import writing_as
from threatres.resolution.store.resolves import Run, last_run, log_run
from threatres.store.database import Database, Row, exclusive, snapshot
from threatres.workspace import Workspace

# Returns the figures, and the counts whose sharp change calls for a fresh look.
Relate = Callable[[Database], tuple[dict[str, Any], dict[str, int]]]


def relate_sightings(workspace: Workspace, accept: bool = False) -> Run:
    """`accept` says that a person has verified the links since the pool last changed sharply."""
    settings = workspace.settings.section(InfrastructureSettings).cooccurrence

    def relate(db: Database) -> tuple[dict[str, Any], dict[str, int]]:
        sightings, ids = infrastructure.sightings(db)
        pool = pool_of(sightings, settings)
        pairs = co_occurring(pool, settings)
        entities.publish_links(db, CO_OCCURS, _links(pairs, pool, ids, settings.window_minutes))
        strongest = strongest_links(db, settings.checked_links)
        figures = {
            "addresses_sighted": pool.sighted,
            "addresses_above_threshold": len(pool.windows),
            "highest_score": pool.highest_score,
            "windows": pool.all_windows,
            "links": len(pairs),
            "links_checked": len(strongest),
            "known_benign": {address: names for link in strongest for address, names in link["known_benign"].items()},
            "benign_lists_loaded": infrastructure.has_benign_lists(db),
        }
        return figures, Counter(f"{'+'.join(sorted(layers))} addresses".strip() for layers in pool.layers.values())

    return _when_changed(workspace, CO_OCCURS, [INFRASTRUCTURE], settings, relate, accept)


def link_victims(workspace: Workspace) -> Run:
    def relate(db: Database) -> tuple[dict[str, Any], dict[str, int]]:
        links = list(victim_links(infrastructure.victim_candidates(db)))
        entities.publish_links(db, KNOWN_VICTIM, links)
        return {"links": len(links), "victims": len({link.to_id for _, link in links})}, {}

    return _when_changed(workspace, KNOWN_VICTIM, [INFRASTRUCTURE, INCIDENTS], None, relate)


def strongest_links(db: Database, limit: int) -> list[Row]:
    """Of co-occurrence, each with the known-benign lists that hold either address."""
    with snapshot(db):
        links = infrastructure.strongest_pairs(db, limit)
        listed = {address: _benign_lists(db, address) for link in links for address in link["addresses"]}
    return [link | {"known_benign": {one: listed[one] for one in link["addresses"] if listed[one]}} for link in links]


def _benign_lists(db: Database, address: str) -> list[str]:
    stated = (one.observation.fields for one in lookup.statements(db, Key(ADDRESS, address), ()) if one.counts)
    return sorted({fields["known_benign"] for fields in stated if "known_benign" in fields})


def _links(pairs: Sequence[Pair], pool: Pool, ids: dict[str, str], minutes: int) -> Iterator[tuple[str, Link]]:
    for left, right, shared, lift, confidence in pairs:
        reason = f"both active in {shared} windows of {minutes} minutes, with a lift of {lift:.1f}"
        sides = (
            f"{one} in {len(pool.windows[one])} ({', '.join(sorted(pool.layers[one])) or 'no layer'})"
            for one in (left, right)
        )
        evidence = f"of {pool.all_windows} windows, {' and '.join(sides)}"
        yield ADDRESS, Link(CO_OCCURS, ids[left], ids[right], reason, confidence, evidence=evidence)


def _when_changed(
    workspace: Workspace, scope: str, after: Sequence[str], settings: object, relate: Relate, accept: bool = False
) -> Run:
    """Relate again if the settings, or the published result of a group in `after`, have changed."""
    with workspace.connect() as db, exclusive(db, f"relate {scope}"), snapshot(db):
        writing_as(db, scope)
        inputs = sha256(repr((settings, [last_run(db, group, published=True) for group in after])).encode()).hexdigest()
        before = run = last_run(db, scope)
        if not run or run.inputs != inputs:
            figures, population = relate(db)
            gate = workspace.settings.section(GateSettings)
            due = (population_shift(before.population, population, gate) or before.sample_due) if before else None
            run = Run(scope, inputs, "", 0, 0, None, due, dict(population), figures)
        if accept:
            run = run._replace(sample_due=None)
        if run != before:
            log_run(db, run)
        return run
