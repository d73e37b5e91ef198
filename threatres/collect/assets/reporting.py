"""Tells Dagster what the store holds of some sources: their partitions, their health, and that there is new data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

import dagster as dg

from threatres.collect.assets.health import HEALTH, Arrived, health_finding, shown_problem
from threatres.collect.assets.partitions import HeldPartition, dynamic_name, held_partitions, is_monthly, offered_keys
from threatres.collect.model import SourceHealth
from threatres.collect.service.health import source_health
from threatres.collect.store.deliveries import whole_replies
from threatres.collect.store.fetches import stored_sources
from threatres.collect.store.observations import state_of
from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.common import DATA_VERSION_TAG, observations_key, raw_key
from threatres.orchestration.resources import Store
from threatres.sources.declaration import Source
from threatres.store.clearance import reading_as, sources_with_hidden_records


@dataclass(frozen=True)
class SourceReport:
    source: Source
    # Whether it and all its records are TLP:CLEAR.
    is_public: bool
    health: SourceHealth
    held: list[HeldPartition]
    # The partitions that can be asked for now, unless it has months.
    offered: list[str]

    @property
    def check(self) -> dg.AssetCheckKey:
        return dg.AssetCheckKey(raw_key(self.source.name), HEALTH)

    def materializations(
        self,
        partitions: Sequence[HeldPartition],
        figures: Callable[[HeldPartition], Mapping[str, float]] = lambda _: {},
    ) -> list[dg.AssetMaterialization]:
        total = {"dagster/row_count": self.health.records}
        return [partition.materialization({**total, **figures(partition)}) for partition in partitions]

    def shown(self, store: Store, problems: Mapping[str, str]) -> dict[str, str]:
        return {
            aspect: shown_problem(store, self.source, self.is_public, aspect, problem)
            for aspect, problem in problems.items()
        }

    def finding(
        self, store: Store, errors: Mapping[str, str] | None = None, arrived: Arrived = "nothing"
    ) -> CheckFinding:
        """`errors` are the run's own, by aspect. They can say more than the fetch log does."""
        problems = self.shown(store, {**self.health.problems, **(errors or {})})
        return health_finding(self.source.name, self.health, problems, arrived)


def source_reports(store: Store, sources: Sequence[Source]) -> list[SourceReport]:
    with store.connect() as db:
        with reading_as(db, owner_at(Tlp.CLEAR)):
            hidden = sources_with_hidden_records(db)
        health = source_health(store.workspace, db, sources)
        replies = whole_replies(db, [source.name for source in sources])
        reports = []
        for source in sources:
            is_public = source.tlp is Tlp.CLEAR and source.name not in hidden
            own = [reply for reply in replies if reply.source == source.name]
            held = held_partitions(store.workspace, db, source, own, is_public)
            offered = offered_keys(store.workspace, db, source)
            reports.append(SourceReport(source, is_public, health[source.name], held, offered))
    return reports


def update_partition_keys(store: Store, instance: dg.DagsterInstance, report: SourceReport) -> list[str]:
    """Give a source the keys of what is held or can be asked for. Returns them, or none if it has months.

    A past day without a snapshot loses its key, since nothing could ever fill it.
    """
    source = report.source
    if is_monthly(store.workspace, source):
        return []
    keys = list(dict.fromkeys([*(partition.key for partition in report.held if partition.key), *report.offered]))
    known = set(instance.get_dynamic_partitions(dynamic_name(source)))
    if new := [key for key in keys if key not in known]:
        instance.add_dynamic_partitions(dynamic_name(source), new)
    for key in known.difference(keys):
        instance.delete_dynamic_partition(dynamic_name(source), key)
    return keys


def observations_updates(store: Store, reports: Sequence[SourceReport]) -> Iterator[dg.AssetMaterialization]:
    """One event for each group that these sources feed. It is what starts an automatic resolve."""
    with store.connect() as db:
        stored = stored_sources(db).values()
        for group in sorted({report.source.group for report in reports}):
            state = state_of(db, [source.name for source in stored if source.asset_group == group])
            names = ", ".join(report.source.name for report in reports if report.source.group == group)
            yield dg.AssetMaterialization(
                observations_key(group),
                metadata={"from": names},
                tags={DATA_VERSION_TAG: sha256(state.encode()).hexdigest()},
            )
