"""One short list of sectors, however a source words them."""

import re
from functools import lru_cache

from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.vocabulary import spellings

SECTORS = tuple(sorted(set(spellings("sectors").values()) - {""}))

_PHRASE = lazy_pattern(rf"\b({'|'.join(sorted(spellings('sectors'), key=len, reverse=True))})s?\b")


@lru_cache(maxsize=1 << 12)
def canonical_sector(text: str) -> str:
    """`Health Care` and `Health - Medicine` are both `Healthcare`. Empty when the text names no known sector.

    The first listed phrase in the text decides.
    """
    found = _PHRASE.search(" ".join(word for word in re.findall(r"\w+", text.lower()) if word != "and"))
    return spellings("sectors")[found[1]] if found else ""


@lru_cache(maxsize=1 << 12)
def sector_of_naics(code: str) -> str:
    """The sector of a North American industry code, by the longest start of it that is listed."""
    listed = spellings("naics")
    return next((listed[code[:length]] for length in range(len(code), 0, -1) if code[:length] in listed), "")
