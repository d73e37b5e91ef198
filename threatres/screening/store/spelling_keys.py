"""The table of the keys under which spellings are filed."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from threatres.normalize.key_index import halves_of, typos_among
from threatres.screening.rules.words import Words
from threatres.store.database import Database, analyze, column, copy_rows, value
from threatres.store.text_indexes import Block, begins_with, equals, indexed, lines_of, texts_in_blocks

_HAS_KEY = equals("key", "wanted")
_SPACED = "array_to_string(words, ' ')"
# Follows a key that has no words, to tell it from a name of one word.
_NO_NAME = "?"


class KeyRow(NamedTuple):
    key: str
    # Array literals.
    words: str | None
    observations: str


class Core(NamedTuple):
    key: str
    # Empty unless it is the core of a name.
    words: Words


def is_filled(db: Database) -> bool:
    return bool(value(db, "select true from spelling_keys limit 1"))


def observations_under(db: Database, keys: Collection[str]) -> Iterator[int]:
    return iter(column(db, f"select unnest(observations) from {_found(_HAS_KEY)}", [list(keys)]))


def endings_after(db: Database, starts: Collection[str]) -> list[str]:
    """What follows these starts in the keys that have them."""
    query = f"select substr(key, length(wanted) + 1) from {_found(begins_with('key', 'wanted'))}"
    return column(db, query, [list(starts)]) if starts else []


def cores_among(db: Database, keys: Collection[str]) -> Iterator[Core]:
    return _cores(db, keys, _HAS_KEY)


def cores_starting_with(db: Database, starts: Collection[str], most: int) -> Iterator[Core]:
    """For each start, the first in sorted order."""
    condition = f"{begins_with('key', 'wanted')} and starts_with(key, wanted)"
    return _cores(db, starts, f"{condition} order by {indexed('key')}, key limit {most}")


def cores_with_words(db: Database, words: Collection[str], most: int | None = None) -> Iterator[Core]:
    """With `most`, no more than that for each word."""
    return _cores(db, words, f'words @> array[wanted collate "C"] and words is not null limit {most or "all"}')


def misspelt_cores(db: Database, texts: Collection[str], of_first_words: bool) -> Iterator[Core]:
    """Those that may be a misspelling of one of these texts, or whose first word may be. Its first letter is right."""
    compared, shown = ("words[1]", _SPACED) if of_first_words else ("key", "key")
    found: set[str] = set()
    for is_start, indexed_text in ((True, "key"), (False, f"left({compared}, 1) || reverse({compared})")):
        texts_by_block: dict[Block, list[str]] = {}
        for text in texts:
            for half in halves_of(text):
                if half.is_start is is_start:
                    start = half.text if is_start else text[0] + half.text[::-1]
                    texts_by_block.setdefault(Block(start, half.key_lengths()), []).append(text)
        blocks = texts_in_blocks(db, texts_by_block, "spelling_keys", shown, indexed_text, compared)
        for searched, names in zip(texts_by_block.values(), blocks, strict=True):
            others = [name.partition(" ")[0] for name in names] if of_first_words else names
            if typos := {typo for text in searched for typo in typos_among(text, others)}:
                found.update(name.replace(" ", "") for name, other in zip(names, others, strict=True) if other in typos)
    return cores_among(db, found)


def take(db: Database, keys: Collection[str]) -> Iterator[int]:
    """Delete these keys, and return their observations."""
    rows = f"array(select ctid from {_found(_HAS_KEY)})"
    query = f"delete from spelling_keys where ctid = any({rows}) returning observations"
    return chain.from_iterable(column(db, query, [list(keys)]))


def add(db: Database, rows: Iterable[KeyRow]) -> None:
    copy_rows(db, "spelling_keys", KeyRow._fields, rows)
    # New words wait in a list, which every search would read in full.
    db.execute("select gin_clean_pending_list('spelling_key_words')")


def replace_all(db: Database, rows: Iterable[KeyRow]) -> None:
    db.execute("delete from spelling_keys")
    # Many keys share a first letter and a common ending. In this order, a search for their typos reads few pages.
    add(db, sorted(rows, key=lambda row: row.key[:1] + row.key[::-1]))
    analyze(db, "spelling_keys")


def forget(db: Database, names: Collection[str], mark: str) -> None:
    """The next normalising fills the table again."""
    db.execute("delete from spelling_keys")


def _cores(db: Database, texts: Collection[str], condition: str) -> Iterator[Core]:
    """They are read as the lines of one text, which is much faster than reading many arrays."""
    query = f"select string_agg(coalesce({_SPACED}, key || '{_NO_NAME}'), e'\\n') from {_found(condition)}"
    for line in lines_of(value(db, query, [list(texts)])) if texts else ():
        words = () if line.endswith(_NO_NAME) else tuple(line.split())
        yield Core("".join(words) or line.removesuffix(_NO_NAME), words)


def _found(condition: str) -> str:
    """The rows that meet the condition for any text `wanted`. `offset 0` makes each text one look-up in an index."""
    return f"unnest(%s::text[]) wanted, lateral (select ctid, * from spelling_keys where {condition} offset 0) s"
