"""Which names a masked title fits. With no other evidence, the fit must be exact and the mask must show enough."""

import re
from collections.abc import Iterable, Iterator

from threatres.normalize.masks import BLANK, Mask
from threatres.normalize.names import GENERIC_WORDS, fold

# A blank hides one character, except in masks like `De****ep`, where four blanks hide any number.
_ELASTIC = re.compile(r"\w\w\*{4}\w\w")
_SHORTEST_ELASTIC_NAME = 6
_DOMAIN_ENDING = re.compile(r"\.[a-z.]{2,6}$")
# What a shown letter and the length of a word each reveal, and how much a mask must reveal in all.
_BITS_PER_LETTER, _BITS_PER_LENGTH, _LEAST_BITS = 4, 3, 11
_ANY_LENGTH = 0


def fitting_masks(titles: Iterable[str], texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a masked title and a folded text that it can hide."""
    by_length_and_initial: dict[tuple[int, str], list[str]] = {}
    for text in filter(None, texts):
        for block in {(len(text), text[0]), (len(text), BLANK), (_ANY_LENGTH, text[0])}:
            by_length_and_initial.setdefault(block, []).append(text)
    for title in titles:
        mask = Mask(title)
        if not _shows_enough(mask.text):
            continue
        is_elastic = bool(_ELASTIC.fullmatch(fold(title)))
        candidates = by_length_and_initial.get((_ANY_LENGTH if is_elastic else len(mask.text), mask.text[0]), [])
        for text in mask.fitting(candidates, keeps_length=not is_elastic):
            if text.count(" ") == mask.text.count(" ") and (len(text) >= _SHORTEST_ELASTIC_NAME or not is_elastic):
                yield title, text


def _shows_enough(mask: str) -> bool:
    words = [word for word in _DOMAIN_ENDING.sub("", mask).split() if word.strip(".,") not in GENERIC_WORDS]
    letters = sum(letter.isalnum() for word in words for letter in word)
    return letters > 1 and letters * _BITS_PER_LETTER + len(words) * _BITS_PER_LENGTH >= _LEAST_BITS
