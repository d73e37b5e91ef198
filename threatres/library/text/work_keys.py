"""The keys by which works are compared: ISBNs, titles, and a sketch of the text."""

import heapq
import re
from collections.abc import Iterable, Iterator
from zlib import crc32

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import words

SKETCH_SIZE = 64
_PASSAGE_WORDS = 4
_WORD = re.compile(r"[^\W_]+")


def isbn13(text: str) -> str:
    """An ISBN of either length as 13 digits; empty when its check digit is wrong."""
    digits = re.sub(r"^(?:urn:)?isbn(?:-1[03])?|[\s:=\"'‐‑–-]", "", text.strip().lower())
    if re.fullmatch(r"[0-9]{7,9}[0-9x]", digits):
        # A spreadsheet drops the leading zeros of a number.
        digits = digits.zfill(10)
        valid = sum((10 - place) * "0123456789x".index(digit) for place, digit in enumerate(digits)) % 11 == 0
        return _with_check_digit(f"978{digits[:9]}") if valid else ""
    return digits if re.fullmatch(r"97[89][0-9]{10}", digits) and _with_check_digit(digits[:12]) == digits else ""


def _with_check_digit(digits: str) -> str:
    return f"{digits}{-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10}"


def text_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def title_key(title: str) -> str:
    """Turn `The Salt Road!` into `salt road`."""
    # `+` and `#` stay, so that C, C# and C++ have different keys.
    found = re.findall(r"[^\W_]+[+#]*", fold(title.replace("&", " and ")).replace("'", "").replace("’", ""))
    return " ".join(found[1:] if found[1:] and found[0] in words("title_articles") else found)


def title_in_text(title: str, text: str) -> bool:
    """Whether every word of a proposed title is a word of the text."""
    wanted = set(text_words(title))
    return any(word.isalpha() and len(word) > 1 for word in wanted) and wanted <= set(text_words(text))


def year_of(text: str) -> int | None:
    found = re.search(r"(?<!\d)(?:1[0-9]|20)\d\d(?!\d)", text)
    return int(found[0]) if found else None


def passages(text: list[str]) -> Iterator[str]:
    """Every run of four consecutive words of a text."""
    return map(" ".join, zip(*(text[start:] for start in range(_PASSAGE_WORDS)), strict=False))


def sketch(parts: Iterable[str]) -> str:
    """A MinHash sketch: the lowest hashes of a text's parts. Copies of a text have nearly the same one."""
    lowest = heapq.nsmallest(SKETCH_SIZE, set(map(crc32, map(str.encode, parts))))
    return " ".join(f"{number:08x}" for number in lowest)


def resemblance(left: str, right: str) -> float:
    """The share of their parts that two texts have in common, estimated from their sketches."""
    left_hashes, right_hashes = set(left.split()), set(right.split())
    lowest = sorted(left_hashes | right_hashes)[:SKETCH_SIZE]
    return len(left_hashes.intersection(right_hashes, lowest)) / len(lowest) if lowest else 0
