"""What the commands that read a supplier sheet share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.model.errors import BadPayload, Refusal

if TYPE_CHECKING:
    from threatres.screening.sheets import ChosenColumns

SupplierFile = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, a workbook, or one supplier on each line.")]
NameColumns = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="The names, by heading or number. Repeat for several.")
]
DomainColumns = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="The domains, websites or e-mails.")]


def chosen_columns(names: list[str] | None, domains: list[str] | None) -> "ChosenColumns":
    from threatres.screening.sheets import ChosenColumns

    return ChosenColumns(names or (), domains or ())


@contextmanager
def reading(file: Path) -> Iterator[bytes]:
    """Yield the file's bytes. An error in reading them as a sheet is reported with the file's name."""
    from threatres.screening.sheets import MAX_SHEET_BYTES

    with file.open("rb") as opened:
        data = opened.read(MAX_SHEET_BYTES + 1)
    try:
        yield data
    except BadPayload as fault:
        raise Refusal(f"{file}: {fault}") from None
