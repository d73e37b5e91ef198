"""The sensor that imports files from the inbox. The assets downstream then resolve, as after any new data."""

import json
from datetime import UTC, datetime
from hashlib import sha256

import dagster as dg

from threatres.collect.service.inbox import finished_files, waiting_files
from threatres.orchestration.common import raw_key
from threatres.workspace import Workspace

_BUSY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


def build(workspace: Workspace) -> dg.Definitions:
    sources = {source.name: source for source in workspace.registry.enabled}
    if workspace.is_demo or not sources:
        return dg.Definitions()
    job = dg.define_asset_job("import_inbox", list(map(raw_key, sources)), description="Load files from the inbox.")

    @dg.sensor(job=job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Import the files in inbox/<source>/ that have stopped changing."""
        waiting = waiting_files(workspace)
        finished = finished_files(waiting, json.loads(context.cursor or "{}"))
        unknown_folders = sorted(finished.keys() - sources.keys())
        files = {name: paths for name, paths in finished.items() if name in sources}
        if not files or context.instance.get_runs(dg.RunsFilter(job_name=job.name, statuses=_BUSY), limit=1):
            reason = (
                f"No source that is on is called {', '.join(unknown_folders)}."
                if unknown_folders
                else "No file is ready."
            )
            return dg.SensorResult(skip_reason=reason, cursor=json.dumps(waiting))
        now = datetime.now(UTC)
        ops = {"raw_live" if sources[name].endpoint else "raw_files" for name in files}
        request = dg.RunRequest(
            # Files that a crashed run leaves behind are tried again each hour.
            run_key=sha256(f"{now:%F %H} {files} {waiting}".encode(errors="replace")).hexdigest(),
            asset_selection=list(map(raw_key, files)),
            partition_key=now.date().isoformat() if any(source.endpoint for source in sources.values()) else None,
            run_config={"ops": {op: {"config": {"files": files, "inbox": True}} for op in ops}},
        )
        return dg.SensorResult([request], cursor=json.dumps(waiting))

    return dg.Definitions(jobs=[job], sensors=[inbox])
