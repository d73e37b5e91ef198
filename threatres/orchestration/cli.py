"""Dagster's own interface."""

import os
import shlex
import sys
from typing import Annotated

import typer

from threatres.cli.output import open_workspace

app = typer.Typer()


def _prepared_environment() -> dict[str, str]:
    from threatres.orchestration.instance import dagster_environment, open_instance

    workspace = open_workspace()
    with open_instance(workspace):
        outside = {"THREATRES_DATABASE_URL": workspace.database_url} if workspace.settings.database_url else {}
        return dagster_environment(workspace) | outside


@app.command()
def ui(port: Annotated[int, typer.Option()] = 3000) -> None:
    """Run Dagster's webserver and daemon on loopback."""
    command = ["-m", "dagster", "dev", "--host", "127.0.0.1", "--port", str(port), "-m", "threatres.definitions"]
    environment = os.environ | _prepared_environment()
    # Dagster reads a .env in the working folder, which may name another store.
    os.chdir(environment["DAGSTER_HOME"])
    os.execve(sys.executable, [sys.executable, *command], environment)


@app.command()
def env() -> None:
    """Print a .env for plain `dagster dev`, and start the store."""
    for name, value in _prepared_environment().items():
        print(f"{name}={shlex.quote(value)}")
