"""Dagster's own interface."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.output import open_workspace

app = typer.Typer()

_LOCATIONS_FILE = "threatres-locations.yaml"
# `dagster dev` advises `dg dev`, which is in a package that threatres does not need.
_NO_ADVICE = "ignore:Function `dev_command` is superseded"


def _prepared_environment() -> dict[str, str]:
    from threatres.orchestration.instance import dagster_environment, open_instance

    workspace = open_workspace()
    with open_instance(workspace):
        outside = {"THREATRES_DATABASE_URL": workspace.database_url} if workspace.settings.database_url else {}
        return dagster_environment(workspace) | outside


@app.command()
def ui(
    port: Annotated[int, typer.Option()] = 3000,
    own_files: Annotated[
        list[Path] | None,
        typer.Option("--with", exists=True, dir_okay=False, help="A Python file with Dagster definitions of your own."),
    ] = None,
) -> None:
    """Run Dagster's webserver and daemon on loopback."""
    environment = os.environ | _prepared_environment()
    home = environment["DAGSTER_HOME"]
    # Each file is a code location of its own, so that a mistake in it cannot stop collection or alerts.
    locations = [
        {"python_module": {"module_name": "threatres.definitions", "working_directory": home}},
        *({"python_file": str(path.absolute())} for path in own_files or ()),
    ]
    # Dagster reads a .env in the working folder, which may name another store.
    os.chdir(home)
    # JSON is also YAML.
    Path(_LOCATIONS_FILE).write_text(json.dumps({"load_from": locations}, ensure_ascii=False), "utf-8")
    command = [
        "-W",
        _NO_ADVICE,
        "-m",
        "dagster",
        "dev",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-w",
        _LOCATIONS_FILE,
    ]
    os.execve(sys.executable, [sys.executable, *command], environment)


@app.command()
def env() -> None:
    """Print a .env for plain `dagster dev`, and start the store."""
    for name, value in _prepared_environment().items():
        print(f"{name}={shlex.quote(value)}")
