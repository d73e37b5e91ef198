"""Reads the number of affected from a description, where it is unmistakable."""

from decimal import Decimal
from functools import lru_cache

from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.vocabulary import any_pattern, spellings

_UNITS = spellings("units")
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "billion": 10**9}
# A number, up to three words, and a word for what it counts: `2.2 million current and former customers`.
_FIGURE = lazy_pattern(
    r"(?<![\w$€£.,/-])(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(?: ?(k|m|thousand|million|billion)\b)?\+? "
    rf"(?:of its |of their )?(?:(?!(?:of|in|to|for|from|with|by|on|at|that|the)\b)[a-z.'-]+ ){{0,3}}?"
    rf"({'|'.join(_UNITS)})s?\b"
)
# Trying the whole pattern only at these places is several times faster.
_NUMBER_START = lazy_pattern(r"[0-9][0-9,.]*")
_SEVERAL_VICTIMS = lazy_pattern(any_pattern("several_victims_patterns"))
_SENTENCE_END = lazy_pattern(r"(?<=\w\w)[.!?] ")
_TELLS_OF_HARM = lazy_pattern(any_pattern("harm_patterns"))
_BEFORE_OTHER_FIGURE = lazy_pattern(rf"\b(?:{any_pattern('not_a_total_patterns')})$")
_APPROXIMATELY = lazy_pattern(
    r"(?:(?:about|around|approximately|roughly|nearly|almost|over|more than|at least|up to|some|an estimated) )*$"
)
_YEARS = range(1990, 2100)
_SMALLEST_TOTAL = 100


@lru_cache(maxsize=1 << 14)
def described_total(description: str) -> tuple[int, str] | None:
    """`The breach affects 2.2 million customers` gives 2,200,000 people.

    The text must have exactly one such figure, in a sentence that tells of harm, and not as the size of the firm. It
    must not be about several organisations.
    """
    text = description.lower()
    figures = [found for number in _NUMBER_START.finditer(text) if (found := _FIGURE.match(text, number.start()))]
    if len(figures) != 1 or _SEVERAL_VICTIMS.search(text):
        return None
    (found,) = figures
    digits, scale, noun = found.groups()
    count = int(Decimal(digits.replace(",", "")) * _SCALES.get(scale, 1))
    if not _SMALLEST_TOTAL <= count < _SCALES["billion"] * 100 or (digits.isdigit() and not scale and count in _YEARS):
        return None
    before, after = _SENTENCE_END.split(text[: found.start()])[-1], _SENTENCE_END.split(text[found.end() :])[0]
    if _BEFORE_OTHER_FIGURE.search(_APPROXIMATELY.sub("", before, 1).rstrip()):
        return None
    return (count, _UNITS[noun]) if _TELLS_OF_HARM.search(f"{before} {after}") else None
