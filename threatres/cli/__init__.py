"""The command line. Commands import what they need when they run, so that `--help` and `search` start quickly."""

import atexit
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from threatres.cli.output import printable
from threatres.features import FEATURES
from threatres.model.errors import Refusal, error_text

# Python's default is 700. Imports make many objects and no garbage, so collecting that often only slows the start.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _WholeSummaries(TyperGroup):
    """Help cuts each command's summary at the end of the line, but wraps one that is set explicitly."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _set_summaries(self)


def _set_summaries(group: TyperGroup) -> None:
    for command in group.commands.values():
        command.short_help = command.get_short_help_str(limit=sys.maxsize)
        if isinstance(command, TyperGroup):
            _set_summaries(command)


def build_app(command: str | None = None) -> typer.Typer:
    """With the name of a command, the app needs only that command's module. Help and suggestions need them all."""
    app = typer.Typer(
        name="threatres",
        cls=_WholeSummaries,
        help="Collect ransomware claims and breach disclosures, resolve them into incidents, and watch for your own.",
        no_args_is_help=True,
        add_completion=False,
        # Rich tracebacks print local variables, which can hold secrets.
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    modules = {module: names for feature in FEATURES for module, names in feature.commands.items()}
    for module in [module for module, names in modules.items() if command in names] or modules:
        app.add_typer(import_module(module).app)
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
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Skip the garbage collection at exit, which takes seconds after a large run.
    atexit.register(gc.freeze)
    try:
        build_app(*sys.argv[1:2])()
    except Exception as error:
        from threatres.store.database import StoreUnavailable

        if not isinstance(error, Refusal | OSError | StoreUnavailable):
            raise
        sys.exit(f"threatres: {printable(error_text(error))}")
