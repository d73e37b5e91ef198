"""Assembles the definitions from the assets of every feature."""

import dagster as dg

from threatres.features import FEATURES, import_all
from threatres.orchestration.resources import Store
from threatres.orchestration.settings import ExecutorSettings
from threatres.resolution.assets.jobs import resolve_jobs
from threatres.workspace import Workspace


def build_definitions(workspace: Workspace) -> dg.Definitions:
    modules = import_all(feature.assets for feature in FEATURES)
    features = dg.Definitions.merge(*(module.build(workspace) for module in modules))
    shared = dg.Definitions(
        resources={"store": Store(home=str(workspace.settings.home))},
        executor=_executor(workspace.settings.section(ExecutorSettings)),
    )
    return dg.Definitions.merge(shared, features, resolve_jobs(features.assets or ()))


def _executor(settings: ExecutorSettings) -> dg.ExecutorDefinition:
    if settings.kind != "celery":
        return dg.in_process_executor if settings.kind == "in_process" else dg.multiprocess_executor
    from dagster_celery import celery_executor

    # By name, so that a password in the address stays out of each run's stored config.
    broker = {"env": "THREATRES_CELERY_BROKER"}
    celery: dg.ExecutorDefinition = celery_executor.configured({"broker": broker, "backend": broker})
    return celery
