"""What a feature provides to have a group of sources resolved: a `RESOLVER`, listed in `features.py`."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from threatres.features import FEATURES
from threatres.model.decisions import Decision
from threatres.model.entities import Grouping
from threatres.model.records import ObservationHeader
from threatres.model.sources import StoredSource
from threatres.resolution.store.resolves import Run
from threatres.store.database import Database
from threatres.workspace import Workspace

_MODULES = {group: module for feature in FEATURES for group, module in feature.resolvers.items()}


class Inputs(NamedTuple):
    """One snapshot of the store, under the group's lock. Sources and decisions are the group's own."""

    workspace: Workspace
    db: Database
    sources: dict[str, StoredSource]
    decisions: list[Decision]
    # The last published run.
    accepted: Run | None
    # Whether all must be computed, even by a resolver that could do only what changed.
    whole: bool
    # Whether a release has changed the rules since `accepted`, and the user has changed no setting.
    upgraded: bool


class Result(NamedTuple):
    """What a resolver would publish. Nothing is written until `publish` is called."""

    observations: Sequence[ObservationHeader]
    # By entity type. Positions refer to `observations`.
    groupings: Mapping[str, Grouping]
    # Writes the result, and returns further figures.
    publish: Callable[[], Mapping[str, object]]
    # Those whose names end in _created, _joined or _processed read 0 after a run that had nothing to do.
    figures: Mapping[str, object]
    # Why a person must accept it first, if one must.
    suspicion: str | None = None
    # Counts whose sharp change calls for reading the sample again. By default, observations by source.
    population: Mapping[str, int] | None = None


class Resolver(NamedTuple):
    compute: Callable[[Inputs], Result]
    # Its rules and settings, compared by `repr`. When they change, everything is computed again.
    rules: Callable[[Workspace], object]
    # Whatever else the result depends on, beside the group's sources, observations and decisions.
    state: Callable[[Database], object] = lambda _: None
    # The part of `rules` that the user chose, as JSON. A change that regroups published records waits to be accepted.
    settings: Callable[[Workspace], dict[str, Any]] = lambda _: {}
    # The text whose digest the first release would have logged as `rules`, given today's settings.
    first_release_rules: Callable[[Workspace], str] = lambda _: ""
    # Called before a rebuild, to renew whatever the resolver reads or keeps beside its entities.
    before_rebuild: Callable[[Workspace], object] = lambda _: None


def groups() -> list[str]:
    return sorted(_MODULES)


def resolver_of(group: str) -> Resolver:
    resolver: Resolver = import_module(_MODULES[group]).RESOLVER
    return resolver
