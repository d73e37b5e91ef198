"""The capitalised phrases of a text: all that can be a name, and far less than the text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import words

MAX_PHRASE_WORDS = 8
_JOINERS = frozenset({"of", "and", "the", "for", "&"})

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
    words: list[str]
    keys: list[str]
    # The lower-case word, or the legal form, that follows.
    after: str
    times: int

    def opens(self, at: int) -> bool:
        """Whether a name can start here, with no other capitalised word attached before it."""
        before = self.keys[at - 1] if at else ""
        return self._parts(at - 1) or before in words("sentence_openers") or before in words("name_titles")

    def closes(self, end: int) -> bool:
        return self._parts(end) or bool(_POSSESSIVE.search(self.words[end - 1]))

    def following(self, end: int) -> str:
        return self.keys[end] if end < len(self.keys) else self.after

    def spans(self) -> Iterator[tuple[int, int]]:
        """Every run of words, longest first."""
        for length in range(min(len(self.keys), MAX_PHRASE_WORDS), 0, -1):
            yield from ((at, at + length) for at in range(len(self.keys) - length + 1))

    def text(self, at: int, end: int) -> str:
        return _POSSESSIVE.sub("", " ".join(self.words[at:end]))

    def _parts(self, at: int) -> bool:
        return not 0 <= at < len(self.words) or self.words[at].lower() in _JOINERS or self.words[at].isdigit()


def phrase_key(text: str) -> str:
    """Without case, accents, spaces or punctuation, so that `APT 29` is `APT29`."""
    return _NOT_KEY.sub("", fold(text))


def find_phrases(text: str) -> list[Phrase]:
    phrases = []
    for (found, after), count in Counter(_PHRASE.findall(text)).items():
        tokens = _TOKEN.findall(found)
        keys = [phrase_key(_POSSESSIVE.sub("", token)) for token in tokens]
        phrases.append(Phrase(tokens, keys, after.lower(), count))
    return phrases
