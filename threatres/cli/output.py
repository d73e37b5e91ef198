"""What commands share: `--json`, and printing outside text as plain text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from threatres.workspace import Workspace

Document = TypeVar("Document")
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

# Control and direction characters would let a record rewrite the terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def open_workspace() -> "Workspace":
    from threatres.workspace import Workspace

    return Workspace()


def named_values(row: Any) -> Mapping[str, object]:
    """The values of a dataclass, a named tuple or a mapping, by name."""
    if is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in fields(row)}
    return dict(row._asdict() if hasattr(row, "_asdict") else row)


def _has_named_values(value: object) -> bool:
    return isinstance(value, Mapping) or is_dataclass(value) or hasattr(value, "_asdict")


def printable(value: object) -> str:
    """Any value as one line."""
    if _has_named_values(value):
        shown = ((name, printable(item)) for name, item in named_values(value).items())
        return ", ".join(f"{printable(name)}: {text}" for name, text in shown if text)
    if isinstance(value, list | tuple):
        return ", ".join(map(printable, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def report(document: Document, as_json: bool, render: Callable[[Document], None] | None = None) -> None:
    """Print a command's result: as JSON, through `render`, or else as a list of names and values."""
    if as_json:
        import orjson

        print(orjson.dumps(document, default=_as_json, option=orjson.OPT_INDENT_2).decode())
    elif render:
        render(document)
    else:
        print_values(document)


def _as_json(value: object) -> object:
    return named_values(value) if _has_named_values(value) else str(value)


def print_values(row: object, indent: str = "") -> None:
    """Print a dataclass, named tuple or mapping, one value to a line. Empty values are left out."""
    shown = {name.replace("_", " "): text for name, value in named_values(row).items() if (text := printable(value))}
    width = max(map(len, shown), default=0)
    for name, text in shown.items():
        print(f"{indent}{printable(name):<{width}}  {text}")


def print_table(rows: Iterable[object], columns: Sequence[str], widest: int = 48) -> None:
    """Print the named columns of dataclasses, named tuples or mappings. All but the last are cut at `widest`."""
    lines = [[name.replace("_", " ").upper() for name in columns]]
    lines += [[printable(row.get(name)) for name in columns] for row in map(named_values, rows)]
    widths = [min(widest, max(map(len, cells))) for cells in zip(*lines, strict=True)]
    for *cells, last in lines:
        print("  ".join([*map(_fitted, cells, widths), last]).rstrip())


def _fitted(text: str, width: int) -> str:
    return text.ljust(width) if len(text) <= width else text[: width - 1] + "…"


def fail_if(errors: Sequence[str]) -> None:
    """End with one line for each error, and a non-zero exit."""
    for line in (line for error in errors for line in error.splitlines()):
        typer.echo(f"threatres: {printable(line)}", err=True)
    if errors:
        raise typer.Exit(1)
