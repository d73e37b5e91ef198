"""Which names a masked title fits. With nothing else to go on, the fit must be exact and the mask must show enough."""

import re
from collections.abc import Iterable, Iterator

from threatres.normalize.names import GENERIC_WORDS, fold

_BLANKS = re.compile(r"([*?•█]+)")
# A blank stands for one character, except in `De****ep`, where four stand for any number.
_ELASTIC = re.compile(r"\w\w\*{4}\w\w")
_ENDING = re.compile(r"\.[a-z.]{2,6}$")
_BITS_PER_LETTER, _BITS_PER_LENGTH, _TELLING = 4, 3, 11


def fitting(masks: Iterable[str], texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a mask and a folded text."""
    # By length and first letter. 0 and "" stand for any.
    blocks: dict[tuple[int, str], list[str]] = {}
    for text in filter(None, texts):
        for block in ((len(text), text[0]), (len(text), ""), (0, text[0])):
            blocks.setdefault(block, []).append(text)
    for mask in masks:
        shown = fold(mask)
        if not _is_telling(shown):
            continue
        if _ELASTIC.fullmatch(shown):
            ends = (text for text in blocks.get((0, shown[0]), ()) if (text[:2], text[-2:]) == (shown[:2], shown[-2:]))
            yield from ((mask, text) for text in ends if len(text) > 5 and " " not in text)
            continue
        candidates = blocks.get((len(shown), "" if _BLANKS.match(shown) else shown[0]), [])
        for at, letter in enumerate(_BLANKS.sub(lambda blanks: "*" * len(blanks[0]), shown)):
            if letter != "*":
                candidates = [text for text in candidates if text[at] == letter]
        yield from ((mask, text) for text in candidates if text.count(" ") == shown.count(" "))


def _is_telling(mask: str) -> bool:
    words = [word for word in _ENDING.sub("", mask).split() if word.strip(".,") not in GENERIC_WORDS]
    letters = sum(letter.isalnum() for word in words for letter in word)
    return letters > 1 and letters * _BITS_PER_LETTER + len(words) * _BITS_PER_LENGTH >= _TELLING
