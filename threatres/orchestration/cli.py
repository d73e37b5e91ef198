"""Dagster's own interface."""

import json
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.output import open_workspace
from threatres.tables.streams import write_file

app = typer.Typer()

_LOCATIONS_FILE = "threatres-locations.yaml"
# `dagster dev` advises `dg dev`, which is in a package that threatres does not need.
_NO_ADVICE = "ignore:Function `dev_command` is superseded"

OwnFiles = Annotated[
    list[Path] | None,
    typer.Option("--with", exists=True, dir_okay=False, help="A Python file with Dagster definitions of your own."),
]


def _prepared_environment() -> dict[str, str]:
    from threatres.orchestration.instance import dagster_environment, open_instance

    workspace = open_workspace()
    with open_instance(workspace):
        outside = {"THREATRES_DATABASE_URL": workspace.database_url} if workspace.settings.database_url else {}
        return dagster_environment(workspace) | outside


@app.command()
def ui(
    port: Annotated[int, typer.Option()] = 3000,
    host: Annotated[str, typer.Option(help="The UI has no accounts: whoever reaches it can start runs.")] = "127.0.0.1",
    with_daemon: Annotated[bool, typer.Option("--daemon/--no-daemon", help="Whether to run the daemon too.")] = True,
    own_files: OwnFiles = None,
) -> None:
    """Run Dagster's webserver and daemon."""
    program = ["-W", _NO_ADVICE, "-m", "dagster", "dev"] if with_daemon else ["-m", "dagster_webserver"]
    _become([*program, "--host", host, "--port", str(port)], own_files)


@app.command()
def daemon(own_files: OwnFiles = None) -> None:
    """Run only Dagster's daemon, which collects, resolves and alerts."""
    _become(["-m", "dagster._daemon", "run"], own_files)


def _become(python_arguments: list[str], own_files: list[Path] | None) -> None:
    """Replace this process with one of Dagster's programs."""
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
    write_file(Path(_LOCATIONS_FILE), [json.dumps({"load_from": locations}, ensure_ascii=False).encode()])
    # A script's background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, *python_arguments, "-w", _LOCATIONS_FILE], environment)


@app.command()
def env() -> None:
    """Print a .env for plain `dagster dev`, and start the store."""
    for name, value in _prepared_environment().items():
        print(f"{name}={shlex.quote(value)}")
