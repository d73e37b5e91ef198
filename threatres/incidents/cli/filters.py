"""The event filter as command-line options."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from threatres.incidents.model.filters import EVENT_FILTERS, SORT_HELP, EventFilter, FieldFilter, Sort
from threatres.model.access import owner_at
from threatres.model.markings import Tlp

_SORT = Annotated[Sort, typer.Option(case_sensitive=False, help=SORT_HELP)]
Clearance = Annotated[Tlp, typer.Option(case_sensitive=False, help="Leave out what is marked higher.")]
EditionName = Annotated[str | None, typer.Option(metavar="NAME", help="Read the answers as this edition froze them.")]


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day in the form YYYY-MM-DD") from None


def _option(declared: FieldFilter) -> Parameter:
    value_type = list[str] if declared.takes_many else declared.field.value_type
    if value_type is date:
        option = typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help=declared.help)
    else:
        option = typer.Option(help=declared.help)
    annotation = Annotated[value_type | None, option]  # type: ignore[valid-type]
    return Parameter(declared.option.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def filtered(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the filters, `--sort` and `--clearance`, in place of its `wanted` and `reader` parameters.

    If the command has a `text` argument or option, that also becomes the filter's text.
    """
    options = [_option(declared) for declared in EVENT_FILTERS.values() if not declared.option.api_only]
    own = [parameter for name, parameter in signature(command).parameters.items() if name not in ("wanted", "reader")]
    parameters = [
        *own,
        *options,
        Parameter("sort", Parameter.KEYWORD_ONLY, default=Sort.RELEVANCE, annotation=_SORT),
        Parameter("clearance", Parameter.KEYWORD_ONLY, default=Tlp.RED, annotation=Clearance),
    ]

    @wraps(command)
    def run(sort: Sort, clearance: Tlp, **given: Any) -> None:
        values = {option.name: given.pop(option.name) for option in options}
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        command(wanted=EventFilter(given.get("text") or "", sort, **values), reader=owner_at(clearance), **given)

    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
