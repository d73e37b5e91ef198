"""The one matcher of masked titles, such as `N****** F******`."""

import re
from collections.abc import Iterable

from threatres.normalize.names import fold

BLANK = "*"
_OTHER_BLANKS = str.maketrans("?•█", BLANK * 3)
_BLANK_RUNS = re.compile(r"\*+")


class Mask:
    def __init__(self, title: str) -> None:
        # Folded, with every blank written as `BLANK`.
        self.text = fold(title).translate(_OTHER_BLANKS)

    def fitting(self, texts: Iterable[str], keeps_length: bool) -> list[str]:
        """The folded texts that the mask can hide.

        With `keeps_length`, each blank hides one character. Without it, a run of blanks hides one or more.
        """
        if not keeps_length:
            shown = _BLANK_RUNS.split(self.text)
            return [text for text in texts if _shows_in_order(shown, text)] if BLANK in self.text else []
        fitting = list(texts)
        for position, letter in enumerate(self.text):
            if letter != BLANK:
                fitting = [text for text in fitting if text[position : position + 1] == letter]
        return [text for text in fitting if len(text) == len(self.text)]


def _shows_in_order(shown: list[str], text: str) -> bool:
    first, *inner, last = shown
    if not (text.startswith(first) and text.endswith(last)):
        return False
    position = len(first)
    for piece in inner:
        if (position := text.find(piece, position + 1)) < 0:
            return False
        position += len(piece)
    return position < len(text) - len(last)
