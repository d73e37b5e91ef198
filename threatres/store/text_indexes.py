"""Searches an index on `left(text, 64)`. An index entry has a limited size, and a name may be longer."""

from collections.abc import Collection
from typing import NamedTuple

from threatres.store.database import Database, array, column

_INDEXED_LENGTH = 64


class Block(NamedTuple):
    """The texts that begin in this way, and have one of these lengths."""

    start: str
    lengths: range


def indexed(text: str) -> str:
    return f'left({text}, {_INDEXED_LENGTH}) collate "C"'


def equals(text: str, wanted: str) -> str:
    return f"{indexed(text)} = {indexed(wanted)} and {text} = {wanted}"


def begins_with(text: str, start: str) -> str:
    """It compares only the letters that the index holds."""
    return f"{indexed(text)} >= {indexed(start)} and {indexed(text)} < {indexed(start)} || chr(1114111)"


def texts_in_blocks(
    db: Database, blocks: Collection[Block], rows: str, shown: str, indexed_text: str, measured: str
) -> list[list[str]]:
    """For each block, the value `shown` of those of the rows that are in it. The last three are SQL about a row."""
    query = f"""select (select string_agg({shown}, e'\\n') from {rows}
            where {begins_with(indexed_text, "wanted")} and length({measured}) between shortest and too_long - 1)
        from unnest(%s::text[], %s::int[], %s::int[]) with ordinality h (wanted, shortest, too_long, position)
        order by position"""
    starts, lengths = [block.start for block in blocks], [block.lengths for block in blocks]
    parameters = [starts, array(span.start for span in lengths), array(span.stop for span in lengths)]
    return list(map(lines_of, column(db, query, parameters))) if blocks else []


def lines_of(text: str | None) -> list[str]:
    return text.split("\n") if text else []
