"""Publishes the links that follow from resolved infrastructure: co-occurrence, and holders that are known victims."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import NamedTuple

from threatres.infrastructure.model.addresses import ResourceKey
from threatres.infrastructure.model.cooccurrence import CooccurrenceLink
from threatres.infrastructure.model.entity_types import ADDRESS, CO_OCCURS, KNOWN_VICTIM
from threatres.infrastructure.rules.cooccurrence import AddressPair, SightingPool, co_occurring, pool_of
from threatres.infrastructure.rules.holders import victim_links
from threatres.infrastructure.rules.reputation import listings_of
from threatres.infrastructure.settings import InfrastructureSettings
from threatres.infrastructure.store.inputs import has_benign_lists, holder_matches, resolved_sightings, strongest_pairs
from threatres.infrastructure.store.lookup_queries import records_about
from threatres.model.entities import Link
from threatres.model.groups import INCIDENTS, INFRASTRUCTURE
from threatres.resolution.rules.gate import population_shift
from threatres.resolution.settings import GateSettings
from threatres.resolution.store import entities
from threatres.resolution.store.lineage import writing_as
from threatres.resolution.store.resolves import Run, last_run, log_run
from threatres.store.database import Database, exclusive, snapshot
from threatres.workspace import Workspace


@dataclass(frozen=True)
class CooccurrenceFigures:
    """The figures of a run of `relate_sightings`."""

    addresses_sighted: int
    addresses_above_threshold: int
    highest_score: float | None
    windows: int
    links: int
    links_checked: int
    # The addresses of the checked links that are on known-benign lists, each with the names of those lists.
    known_benign: dict[str, list[str]]
    benign_lists_loaded: bool


class _LinkingResult(NamedTuple):
    figures: Mapping[str, object]
    # Counts of the input. When they change sharply, a person is asked to check the links again.
    population: Mapping[str, int]


def relate_sightings(workspace: Workspace, accept: bool = False) -> Run:
    """`accept` records that a person has checked the links since the pool last changed sharply."""
    settings = workspace.settings.section(InfrastructureSettings).cooccurrence

    def publish(db: Database) -> _LinkingResult:
        sightings = resolved_sightings(db)
        pool = pool_of(sightings, settings)
        pairs = co_occurring(pool, settings)
        entity_ids = {sighting.address: sighting.entity_id for sighting in sightings}
        entities.publish_links(db, CO_OCCURS, _links(pairs, pool, entity_ids, settings.window_minutes))
        checked = strongest_links(db, settings.checked_links)
        figures = CooccurrenceFigures(
            addresses_sighted=pool.addresses_sighted,
            addresses_above_threshold=len(pool.windows),
            highest_score=pool.highest_score,
            windows=pool.window_count,
            links=len(pairs),
            links_checked=len(checked),
            known_benign={address: names for link in checked for address, names in link.known_benign.items()},
            benign_lists_loaded=has_benign_lists(db),
        )
        by_layer = Counter(f"{'+'.join(sorted(layers))} addresses".strip() for layers in pool.layers.values())
        return _LinkingResult(asdict(figures), by_layer)

    return _publish_if_changed(workspace, CO_OCCURS, [INFRASTRUCTURE], settings, publish, accept)


def link_victims(workspace: Workspace) -> Run:
    def publish(db: Database) -> _LinkingResult:
        links = list(victim_links(holder_matches(db)))
        entities.publish_links(db, KNOWN_VICTIM, links)
        return _LinkingResult({"links": len(links), "victims": len({link.to_id for _, link in links})}, population={})

    return _publish_if_changed(workspace, KNOWN_VICTIM, [INFRASTRUCTURE, INCIDENTS], None, publish)


def strongest_links(db: Database, limit: int) -> list[CooccurrenceLink]:
    """The strongest co-occurrence links, each with the known-benign lists that have either address."""
    with snapshot(db):
        links = strongest_pairs(db, limit)
        addresses = {address for link in links for address in link.addresses}
        lists = {
            address: listings_of(records_about(db, ResourceKey(ADDRESS, address))).known_benign for address in addresses
        }
    for link in links:
        link.known_benign = {address: lists[address] for address in link.addresses if lists[address]}
    return links


def _links(
    pairs: Sequence[AddressPair], pool: SightingPool, entity_ids: Mapping[str, str], minutes: int
) -> Iterator[tuple[str, Link]]:
    def activity(address: str) -> str:
        return f"{address} in {len(pool.windows[address])} ({', '.join(sorted(pool.layers[address])) or 'no layer'})"

    for pair in pairs:
        overlap = f"both active in {pair.shared} windows of {minutes} minutes, with a lift of {pair.lift:.1f}"
        link = Link(
            CO_OCCURS,
            from_id=entity_ids[pair.left],
            to_id=entity_ids[pair.right],
            reason=f"{overlap}, {'starting together' if pair.start_together else 'during a surge'}",
            confidence=pair.confidence,
            evidence=f"of {pool.window_count} windows, {activity(pair.left)} and {activity(pair.right)}",
        )
        yield ADDRESS, link


def _publish_if_changed(
    workspace: Workspace,
    scope: str,
    input_groups: Sequence[str],
    settings: object,
    publish: Callable[[Database], _LinkingResult],
    accept: bool = False,
) -> Run:
    """Call `publish` if the settings, or the published result of one of the input groups, have changed."""
    with workspace.connect() as db, exclusive(db, f"relate {scope}"), snapshot(db):
        writing_as(db, scope)
        input_runs = [last_run(db, group, published=True) for group in input_groups]
        inputs = sha256(repr((settings, input_runs)).encode()).hexdigest()
        before = run = last_run(db, scope)
        if not run or run.inputs != inputs:
            figures, population = publish(db)
            gate = workspace.settings.section(GateSettings)
            due = (population_shift(before.population, population, gate) or before.sample_due) if before else None
            run = Run(
                scope=scope,
                inputs=inputs,
                rules="",
                last_observation=0,
                last_decision=0,
                held_because=None,
                sample_due=due,
                population=dict(population),
                figures=dict(figures),
            )
        if accept:
            run = run._replace(sample_due=None)
        if run != before:
            log_run(db, run)
        return run
