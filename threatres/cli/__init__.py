"""The command line. Commands import what they need when they run, so that `--help` and `search` start quickly."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from threatres.cli.output import printable
from threatres.features import FEATURES, import_all
from threatres.model.errors import Refusal


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="threatres",
        help="Collect ransomware claims and breach disclosures, resolve them into incidents, and watch for your own.",
        no_args_is_help=True,
        add_completion=False,
        # Rich tracebacks print local variables, which can hold secrets.
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for module in import_all(feature.commands for feature in FEATURES):
        app.add_typer(module.app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"threatres {version('threatres')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Skip the garbage collection at exit, which takes seconds after a large run.
    atexit.register(gc.freeze)
    try:
        build_app()()
    except Exception as error:
        from threatres.store.database import StoreUnavailable

        if not isinstance(error, Refusal | OSError | StoreUnavailable):
            raise
        sys.exit(f"threatres: {printable(error)}")
