"""Reads the word lists in `data/`. They are files, so that fixing a dirty value needs no code."""

from functools import cache
from importlib.resources import files

_FOLDER = files(__package__) / "data"


def _lines(name: str) -> list[str]:
    text = (_FOLDER / f"{name}.txt").read_text("utf-8")
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


@cache
def words(name: str) -> frozenset[str]:
    """The entries of a comma-separated file."""
    return frozenset(entry.strip() for line in _lines(name) for entry in line.split(",") if entry.strip())


@cache
def spelling_lists(name: str) -> dict[str, list[str]]:
    """Each canonical form in a file of `canonical: spelling, spelling` lines, with its spellings in order."""
    pairs = (line.split(":", 1) for line in _lines(name))
    return {canonical.strip(): [spelling.strip() for spelling in rest.split(",")] for canonical, rest in pairs}


@cache
def spellings(name: str) -> dict[str, str]:
    """Each spelling in a file of `canonical: spelling, spelling` lines, mapped to its canonical form."""
    pairs = (line.split(":", 1) for line in _lines(name))
    return {spelling.strip(): canonical.strip() for canonical, rest in pairs for spelling in rest.split(",")}


def any_word(name: str) -> str:
    """A regular expression for any entry of a comma-separated file of plain words."""
    return f"(?:{'|'.join(sorted(words(name)))})"


def any_pattern(name: str) -> str:
    """The alternatives of a regular expression, from a file that has one on each line."""
    return "|".join(_lines(name))
