"""The one matcher of masked titles, such as `N****** F******`."""

import re
from collections.abc import Iterable

from threatres.normalize.names import GENERIC_WORDS, fold

BLANK = "*"
_OTHER_BLANKS = str.maketrans("?•█", BLANK * 3)
_ELASTIC = re.compile(r"\w\w\*{4}\w\w")
_SHORTEST_ELASTIC_NAME = 6
_DOMAIN_ENDING = re.compile(r"\.[a-z.]{2,6}$")
_BITS_PER_LETTER, _BITS_PER_LENGTH = 4, 3


class Mask:
    def __init__(self, title: str) -> None:
        # Folded, with every blank written as `BLANK`.
        self.text = fold(title).translate(_OTHER_BLANKS)
        # A blank hides one character, except in masks like `De****ep`, where four blanks hide any number.
        self.is_elastic = bool(_ELASTIC.fullmatch(fold(title)))

    def revealed_bits(self) -> int:
        """How much the mask tells of the name, by its shown letters and the lengths of its words."""
        words = [word for word in _DOMAIN_ENDING.sub("", self.text).split() if word.strip(".,") not in GENERIC_WORDS]
        letters = sum(letter.isalnum() for word in words for letter in word)
        return letters * _BITS_PER_LETTER + len(words) * _BITS_PER_LENGTH if letters > 1 else 0

    def fitting(self, texts: Iterable[str]) -> list[str]:
        """The folded texts that the mask can hide."""
        if self.is_elastic:
            start, *_, end = self.text.split(BLANK)
            fitting = [
                text
                for text in texts
                if text.startswith(start) and text.endswith(end) and len(text) >= _SHORTEST_ELASTIC_NAME
            ]
        else:
            fitting = [text for text in texts if len(text) == len(self.text)] if BLANK in self.text else []
            for position, letter in enumerate(self.text):
                if letter != BLANK:
                    fitting = [text for text in fitting if text[position] == letter]
        return [text for text in fitting if text.count(" ") == self.text.count(" ")]
