"""Each pipeline command as a Dagster run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from threatres.model.errors import Refusal
from threatres.model.groups import ACTORS
from threatres.orchestration.common import raw_key, stages
from threatres.orchestration.runner import RunOutcome, _asset_job, materialize, run_job
from threatres.resolution.assets.checks import ACCEPT_JOB
from threatres.resolution.assets.factory import ResolveConfig
from threatres.resolution.assets.jobs import REBUILD_JOB
from threatres.workspace import Workspace


def collect(workspace: Workspace, names: Sequence[str] = ()) -> RunOutcome:
    registry = workspace.registry
    for source in map(registry.get, names):
        if not source.endpoint:
            raise Refusal(f"{source.name} takes files only: use `threatres import {source.name} FILE`")
        if not source.enabled:
            raise Refusal(f"{source.name} is off: set enabled = true under [sources.{source.name}] in threatres.toml")
    live = names or [source.name for source in registry.enabled if source.endpoint]
    faults = RunOutcome(errors=[] if names else list(registry.faults.values()))
    return _load(workspace, "collect", live, {}) | faults if live else faults


def import_files(
    workspace: Workspace, files: Mapping[str, Sequence[Path]], as_of: datetime | None = None
) -> RunOutcome:
    config = {
        "files": {name: [str(path.absolute()) for path in paths] for name, paths in files.items()},
        "as_of": as_of.isoformat() if as_of else "",
    }
    return _load(workspace, "import_files", files, config)


def replay(workspace: Workspace, names: Sequence[str]) -> RunOutcome:
    return _load(workspace, "replay", names, {"replay": True})


def resolve(workspace: Workspace, accept: bool = False, alert: bool = False, rebuild: bool = False) -> RunOutcome:
    selection = stages("resolve", "alert") if alert else stages("resolve")
    name = ACCEPT_JOB if accept else REBUILD_JOB if rebuild else "resolve"
    return materialize(workspace, name, selection, ResolveConfig(accept=accept, rebuild=rebuild))


def unify(workspace: Workspace) -> RunOutcome:
    return materialize(workspace, "unify", dg.AssetSelection.groups(ACTORS))


def _load(workspace: Workspace, job: str, names: Collection[str], config: Mapping[str, object]) -> RunOutcome:
    # A source that is off is left out of the graph, yet its files and payloads load when asked for by name.
    with_named = Workspace(workspace.settings)
    with_named.registry.sources.update(workspace.registry.sources)
    with_named.registry.sources.update({name: replace(workspace.registry.get(name), enabled=True) for name in names})
    selection = dg.AssetSelection.assets(*map(raw_key, names))
    today = datetime.now(UTC).date().isoformat()
    loading = _asset_job(with_named, job, selection)
    return run_job(with_named, loading, {step.name: config for step in loading.nodes}, today)
