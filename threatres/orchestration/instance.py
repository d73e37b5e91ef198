"""Dagster's own home and storage, on the same PostgreSQL as the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from dagster._core.instance import InstanceRef
from dagster_postgres.utils import DagsterPostgresException
from sqlalchemy import URL, Engine
from sqlalchemy.exc import OperationalError

from threatres.model.errors import Refusal
from threatres.packaged import packaged
from threatres.store.connection import connection_parameters
from threatres.store.database import exclusive
from threatres.workspace import Workspace

# What a command prints is for its user alone, so Dagster must not keep a copy for its UI.
_NO_CAPTURE = {
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
}
_MAX_EXTRA_CONNECTIONS = 20


def dagster_environment(workspace: Workspace) -> dict[str, str]:
    """Prepare the instance's folder, and return the variables that any Dagster process needs."""
    home = workspace.settings.folder("dagster")
    # Dagster ignores the checkout's copy once DAGSTER_HOME is set. The user's own edits are kept.
    if not (home / "dagster.yaml").exists():
        (home / "dagster.yaml").write_bytes(packaged("dagster.yaml").read_bytes())
    return {
        "THREATRES_HOME": str(workspace.settings.home),
        "DAGSTER_HOME": str(home),
        "THREATRES_DAGSTER_URL": _storage_url(workspace.database_url),
    }


def _storage_url(url: str) -> str:
    given = connection_parameters(url)
    # For a role named threatres, the default search path would put Dagster's tables among the store's.
    # With options of their own, users also choose where those go.
    given.setdefault("options", "-csearch_path=public")
    user, password = given.pop("user", ""), given.pop("password", None)
    # dagster-postgres needs psycopg2, which SQLAlchemy 2.1 no longer picks for a plain URL.
    return URL.create("postgresql+psycopg2", user, password, query=given).render_as_string(hide_password=False)


@contextmanager
def open_instance(workspace: Workspace, for_command: bool = False) -> Iterator[dg.DagsterInstance]:
    environment = dagster_environment(workspace)
    os.environ["THREATRES_DAGSTER_URL"] = environment["THREATRES_DAGSTER_URL"]
    reference = InstanceRef.from_dir(environment["DAGSTER_HOME"], overrides=_NO_CAPTURE if for_command else None)
    # The first process creates Dagster's tables; the lock keeps a second from doing so at the same time.
    with workspace.connect() as db, exclusive(db, "dagster tables"):
        try:
            instance = dg.DagsterInstance.from_ref(reference)
            instance.get_runs_count()
        except DagsterPostgresException as error:
            cause = str(getattr(error.__cause__, "orig", error)).partition("\n")[0]
            raise Refusal(f"Dagster cannot connect to PostgreSQL, which it must reach directly: {cause}") from None
    if for_command:
        # This keeps connections open. By default Dagster makes a new one for each event, which is most of a short run.
        instance.optimize_for_webserver(statement_timeout=0, pool_recycle=-1, max_overflow=_MAX_EXTRA_CONNECTIONS)
    try:
        with instance:
            yield instance
    except (DagsterPostgresException, OperationalError):
        raise Refusal("lost PostgreSQL during the run, perhaps to a full disk; the next run resumes") from None
    finally:
        _close_connections(instance)


def _close_connections(instance: dg.DagsterInstance) -> None:
    """Dagster has no public way to close the connections that it keeps open."""
    for storage in (instance.run_storage, instance.event_log_storage, instance.schedule_storage):
        if isinstance(engine := getattr(storage, "_engine", None), Engine):
            engine.dispose()
