"""What the four lists of breached sites share. Their services search leaked data, so they are never polled."""

import re
from collections.abc import Mapping

from threatres.model.records import Fields
from threatres.sources import cells
from threatres.sources.declaration import Source
from threatres.sources.layout import Layout

_COMPILATION = re.compile(r"^collection[ #-]+\d|combo[ _-]?list|stealer[ _-]?logs?\b", re.IGNORECASE)
# The largest 32-bit integer is an overflow, not a count.
_OVERFLOW = 2**31 - 1


def _clean_row(fields: Fields) -> None:
    if _COMPILATION.search(fields.get("name", "")):
        fields["not_a_victim"] = "compilation"
    if fields.get("affected") in (0, _OVERFLOW):
        del fields["affected"]


def _passwords(hashing: str) -> list[str] | str:
    """A list names a hashing algorithm, or says `plaintext`, when a dump holds passwords."""
    return ["Passwords"] if cells.text(hashing) and hashing.lower() != "no passwords" else ""


def directory(name: str, title: str, date: Mapping[str, str], copies: tuple[str, ...] = ()) -> Source:
    """Each list has one date column. `date` maps the field that it holds, `occurred` or `reported`, to its header."""
    return Source(
        name=name,
        title=title,
        kind="directory",
        licence="None stated",
        credit=title,
        reliability="D",
        redistributable=False,
        copies=copies,
        key_fields=tuple(date),
        parse=Layout(
            columns={
                "name": "dump_name",
                "affected": "record_count",
                "sector": "category",
                "data_types": "hashing_algorithm",
                **date,
            },
            key=("name", *date),
            ignored=("source", "info"),
            readers={"data_types": _passwords},
            adjust=_clean_row,
        ),
    )
