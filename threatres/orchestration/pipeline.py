"""Each pipeline command as a Dagster run."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import dagster as dg

from threatres.collect.assets import raw
from threatres.collect.assets.loading import import_sources, loading_job, replay_sources
from threatres.model.groups import ACTORS
from threatres.orchestration.common import stages
from threatres.orchestration.runner import RunOutcome, materialize, run_job
from threatres.resolution.assets.checks import ACCEPT_JOB
from threatres.resolution.assets.factory import ResolveConfig
from threatres.resolution.assets.jobs import REBUILD_JOB
from threatres.workspace import Workspace


def collect(workspace: Workspace, names: Sequence[str] = (), force: bool = False) -> RunOutcome:
    faults = RunOutcome(errors=[] if names else list(workspace.registry.faults.values()))
    if not raw.live_sources(workspace, names):
        return faults
    return run_job(workspace, raw.collect, {raw.poll_sources.name: {"sources": list(names), "force": force}}) | faults


def import_files(
    workspace: Workspace, files: Mapping[str, Sequence[Path]], as_of: datetime | None = None
) -> RunOutcome:
    return run_job(
        workspace, loading_job("import_files", "Load saved files.", lambda store: import_sources(store, files, as_of))
    )


def replay(workspace: Workspace, names: Sequence[str]) -> RunOutcome:
    known = [workspace.registry.get(name).name for name in names]
    return run_job(
        workspace, loading_job("replay", "Parse archived payloads again.", lambda store: replay_sources(store, known))
    )


def resolve(workspace: Workspace, accept: bool = False, alert: bool = False, rebuild: bool = False) -> RunOutcome:
    selection = stages("resolve", "alert") if alert else stages("resolve")
    name = ACCEPT_JOB if accept else REBUILD_JOB if rebuild else "resolve"
    return materialize(workspace, name, selection, ResolveConfig(accept=accept, rebuild=rebuild))


def unify(workspace: Workspace) -> RunOutcome:
    return materialize(workspace, "unify", dg.AssetSelection.groups(ACTORS))
