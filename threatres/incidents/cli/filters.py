"""The event filter as command-line options."""

import inspect
from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from threatres.incidents.model.filters import Confidence, EventFilter, EventKind
from threatres.model.markings import Tlp


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day in the form YYYY-MM-DD") from None


def _options(
    since: Annotated[date | None, typer.Option(parser=parse_day, metavar="DAY", help="From this YYYY-MM-DD.")] = None,
    until: Annotated[date | None, typer.Option(parser=parse_day, metavar="DAY", help="Up to and including it.")] = None,
    actor: Annotated[list[str] | None, typer.Option(help="Claimed by this group. Repeat for any of several.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Reported by this source.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help=", ".join(get_args(EventKind)))] = None,
    country: Annotated[list[str] | None, typer.Option(help="A code or an English name.")] = None,
    sector: Annotated[list[str] | None, typer.Option(help="Such as Healthcare, Finance or Education.")] = None,
    confidence: Annotated[list[str] | None, typer.Option(help=", ".join(get_args(Confidence)))] = None,
    repeat_victim: Annotated[
        bool | None, typer.Option("--repeat-victim/--no-repeat-victim", help="The victim has an earlier incident.")
    ] = None,
    watchlist: Annotated[list[str] | None, typer.Option(help="Matches a supplier on this watchlist.")] = None,
    clearance: Annotated[Tlp, typer.Option(case_sensitive=False, help="Leave out what is marked higher.")] = Tlp.RED,
) -> None:
    """Only its signature is used."""


def filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the filter's options in place of its `wanted: EventFilter` parameter.

    A `text` parameter of the command's own, an argument or an option, also becomes the filter's text.
    """
    options = inspect.signature(_options).parameters
    own = [one for one in inspect.signature(command).parameters.values() if one.name != "wanted"]

    @wraps(command)
    def run(**given: Any) -> None:
        chosen: dict[str, Any] = {
            name: tuple(one) if type(one) is list else one for name in options if (one := given.pop(name)) is not None
        }
        command(wanted=EventFilter(given.get("text") or "", **chosen), **given)

    run.__signature__ = inspect.Signature([*own, *options.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in (*own, *options.values())}
    return run
