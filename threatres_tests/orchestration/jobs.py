"""Runs a job of the code location in this process."""

from threatres.orchestration.graph import build_definitions
from threatres.orchestration.instance import open_instance


def run_job(workspace, name):
    with open_instance(workspace) as instance:
        job = build_definitions(workspace).resolve_job_def(name)
        return job.execute_in_process(instance=instance, raise_on_error=False)
