"""Reads one cell as the value of a field. Each reader returns an empty string for a cell that holds no value."""

import ast
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

_FILLERS = frozenset({"", "\\n", "null", "nan", "none", "n/a", "#n/a", "n/d", "not found", "unknown", "-", "?"})
_LONGEST_FILLER = max(map(len, _FILLERS))
_GROUPED_DIGITS = re.compile(r"(\d{1,15}|\d{1,3}(?:[,.'’ ]\d{2,3}){0,3}[,.'’ ]\d{3})(?:[.,]00?)?,?")
_WITHOUT_SEPARATORS = str.maketrans("", "", ",.'’ ")
_SCALED_NUMBER = re.compile(r"(\d{1,6}(?:\.\d{1,15})?) ?(k|m|million|bn?|billion|e\+?\d\d?)", re.IGNORECASE)
_EXPONENTS = {"k": "e3", "m": "e6", "b": "e9"}
_COUNT_LIMIT = 10**15


def tidy(cell: str) -> str:
    """Collapse white space and compose accents, so that the same text is equal whichever program saved it."""
    text = " ".join(cell.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def text(cell: str) -> str:
    """The cell, unless it is a filler such as `N/A`."""
    return "" if len(cell) <= _LONGEST_FILLER and cell.lower() in _FILLERS else cell


def items(cell: str) -> list[str] | str:
    """`a; b`, `a, b` and `["a", "b"]` all give the same two items."""
    parts = re.split(r"[;|]" if ";" in cell or "|" in cell else ",", cell)
    if cell.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            parts = [part for part in ast.literal_eval(cell) if isinstance(part, str)]
    return list(dict.fromkeys(filter(text, map(str.strip, parts)))) or ""


def count(cell: str) -> int | str:
    """`1,200`, `1.200` and `1.2k` are all 1200."""
    if grouped := _GROUPED_DIGITS.fullmatch(cell):
        return int(grouped[1].translate(_WITHOUT_SEPARATORS))
    if scaled := _SCALED_NUMBER.fullmatch(cell):
        number = int(Decimal(scaled[1] + _EXPONENTS.get(scaled[2][0].lower(), scaled[2])))
        return number if number < _COUNT_LIMIT else ""
    return ""


def mended_date(cell: str) -> str:
    """`12/19,2024` and `12-19--2024` both give `12/19/2024`."""
    parts = re.fullmatch(r"\s*(\d\d?)([-/,. ]+)(\d\d?)([-/,. ]+)(\d{4})\s*", cell)
    return f"{parts[1]}/{parts[3]}/{parts[5]}" if parts and parts[2] != parts[4] else cell


def whole_item(cell: str) -> list[str] | str:
    """A list of one item, for text whose items have commas of their own."""
    return [cell] if text(cell) else ""


def identifier(cell: str) -> str:
    """An id. A numeric one loses the separators, fraction and leading zeros that spreadsheets add and drop."""
    is_number = re.fullmatch(r"\d{1,15}(\.00?)?|\d{1,3}([,.'’ ]\d{3})+(\.00)?", cell)
    return str(count(cell)) if is_number else text(cell)
