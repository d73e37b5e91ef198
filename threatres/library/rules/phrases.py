"""Finds the capitalised phrases of a text. Only these can be names, so the search for names reads nothing else."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import words

MAX_NAME_WORDS = 8
_JOINERS = words("phrase_joiners")

# A word that does not start in lower case, or is written like eBay. An initial or a title keeps its full stop.
_WORD = r"(?:[A-Z]\.|(?:Mrs?|Ms|Dr|St)\.|(?:[a-z](?=[A-Z])|[^\W_a-zß-ÿа-яα-ω])[^\W_]*(?:[-'’][^\W_]+)*)"
_GAP = r"(?: *\n *| +)"
_JOINER = "|".join(sorted(_JOINERS | words("name_particles")))
_PHRASE = re.compile(
    rf"(?<![^\W_])(?<![./@-])({_WORD}(?:(?:(?<=\.)|{_GAP}(?:(?:{_JOINER}){_GAP}){{0,2}}){_WORD}){{0,20}})"
    r"(?![^\W_]|\[?\.\]?[a-z])(?=(?:,? ([a-z]+|Inc|LLC|Ltd))?)"
)
_TOKEN = re.compile(r"[^\s.]+")
_POSSESSIVE = re.compile(r"['’][sS]$")
_NOT_KEY = re.compile(r"[\W_]")


class Phrase(NamedTuple):
    """A run of capitalised words. Its methods take `start` and `end` as in a slice of `words`."""

    words: list[str]
    # The `phrase_key` of each word.
    keys: list[str]
    # The lower-case word, or the legal form, that follows the phrase.
    next_word: str
    occurrences: int

    def can_start_name(self, start: int) -> bool:
        """Whether the word before, if there is one, is no part of a name."""
        before = self.keys[start - 1] if start else ""
        return self._is_boundary(start - 1) or before in words("sentence_openers") or before in words("name_titles")

    def can_end_name(self, end: int) -> bool:
        return self._is_boundary(end) or bool(_POSSESSIVE.search(self.words[end - 1]))

    def word_after(self, end: int) -> str:
        return self.keys[end] if end < len(self.keys) else self.next_word

    def spans(self) -> Iterator[tuple[int, int]]:
        """The start and end of every run of words that is short enough to be a name, longest first."""
        for length in range(min(len(self.keys), MAX_NAME_WORDS), 0, -1):
            yield from ((start, start + length) for start in range(len(self.keys) - length + 1))

    def text(self, start: int, end: int) -> str:
        return _POSSESSIVE.sub("", " ".join(self.words[start:end]))

    def _is_boundary(self, index: int) -> bool:
        is_outside = not 0 <= index < len(self.words)
        return is_outside or self.words[index].lower() in _JOINERS or self.words[index].isdigit()


def phrase_key(text: str) -> str:
    """The text without case, accents, spaces or punctuation, so that `APT 29` matches `APT29`."""
    return _NOT_KEY.sub("", fold(text))


def find_phrases(text: str) -> list[Phrase]:
    phrases = []
    for (written, next_word), count in Counter(_PHRASE.findall(text)).items():
        tokens = _TOKEN.findall(written)
        keys = [phrase_key(_POSSESSIVE.sub("", token)) for token in tokens]
        phrases.append(Phrase(tokens, keys, next_word.lower(), count))
    return phrases
