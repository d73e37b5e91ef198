"""The sensor that imports files from the inbox. The assets downstream then resolve, as after any new data."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import dagster as dg
from pydantic import Field

from threatres.collect.assets.loading import LoadEvent, import_sources, report_loads
from threatres.collect.service.inbox import move_out_of_inbox, waiting_files
from threatres.orchestration.common import LOADS_DATA, frequent_sensor
from threatres.orchestration.resources import Store
from threatres.orchestration.runs import loading_runs
from threatres.workspace import Workspace


class InboxConfig(dg.Config):
    files: list[str] | None = Field(
        default=None, description="The fingerprints of the files that have stopped changing. By default, every file."
    )


@dg.op(out={})
def load_inbox(context: dg.OpExecutionContext, store: Store, config: InboxConfig) -> Iterator[LoadEvent]:
    with store.guarded() as workspace:
        enabled = {source.name for source in workspace.registry.enabled}
        files: dict[str, list[Path]] = {}
        for fingerprint, path in waiting_files(workspace).items():
            if path.parent.name in enabled and (config.files is None or fingerprint in config.files):
                files.setdefault(path.parent.name, []).append(path)
        yield from report_loads(context.instance, store, import_sources(store, files, after_each=move_out_of_inbox))


@dg.job(tags=LOADS_DATA)
def import_inbox() -> None:
    """Load files from the inbox."""
    load_inbox()


def inbox(context: dg.SensorEvaluationContext, store: Store) -> dg.SensorResult:
    """Import the files in inbox/<source>/ that have stopped changing."""
    with store.guarded() as workspace:
        waiting, enabled = waiting_files(workspace), {source.name for source in workspace.registry.enabled}
    seen_before, cursor = set(json.loads(context.cursor or "[]")), json.dumps(list(waiting))
    finished = [file for file, path in waiting.items() if file in seen_before and path.parent.name in enabled]
    if not finished or any(run.job_name == import_inbox.name for run in loading_runs(context.instance)):
        stray = sum(path.parent.name not in enabled for path in waiting.values())
        reason = f"{stray} files are in folders that are named after no source that is on." if stray else None
        return dg.SensorResult(skip_reason=reason or "No file is ready.", cursor=cursor)
    request = dg.RunRequest(
        # Files that a crashed run leaves behind are tried again each hour.
        run_key=sha256(f"{datetime.now(UTC):%F %H} {finished}".encode()).hexdigest(),
        run_config=dg.RunConfig({load_inbox.name: InboxConfig(files=finished)}),
    )
    return dg.SensorResult([request], cursor=cursor)


def build(workspace: Workspace) -> dg.Definitions:
    if workspace.is_demo:
        return dg.Definitions()
    return dg.Definitions(jobs=[import_inbox], sensors=[frequent_sensor(workspace, inbox, import_inbox.name)])
