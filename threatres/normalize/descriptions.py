"""Titles that name no one: placeholders such as `Unknown`, and descriptions such as `Android users`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import digits

from threatres.model.values import Value
from threatres.normalize.places import country_code
from threatres.normalize.vocabulary import words

PLACEHOLDERS = words("placeholder_names")
_MAX_PLACEHOLDER_WORDS = 3
_CROWDS = words("crowds")
_NEVER_IN_A_NAME = words("crowds_never_in_names")
_ALSO_IN_NAMES = words("crowds_also_in_names")
_HEADINGS = words("heading_words")
_UNNAMED = words("unnamed_words")
_VAGUE = words("vague_words")
_ARTICLES = words("articles")
_ORGANISATION_NOUNS = words("organisation_nouns")
_DESCRIPTION_WORDS = _CROWDS | _HEADINGS | _UNNAMED | _VAGUE | _ARTICLES | _ORGANISATION_NOUNS
# The last word of a phrase, and the word before it.
_HEAD_NOUN = re.compile(
    r"(?:^|(\S+) )([\w-]+)\W*?(?:$|,| (?:in|of|from|across|with|using|and|at|on|worldwide|including|mainly|mostly)\b)"
)


class TitleKind(Value, frozen=True):
    placeholder: bool = False
    descriptive: bool = False


_NAME, _PLACEHOLDER, _DESCRIPTION = TitleKind(), TitleKind(placeholder=True), TitleKind(descriptive=True)


def classify_title(text: str, tokens: Sequence[str], generic_words: frozenset[str]) -> TitleKind:
    """Whether a title is a placeholder, a description, both (`Multiple targets`), or a name."""
    if not tokens or (len(tokens) <= _MAX_PLACEHOLDER_WORDS and "".join(tokens).rstrip(digits) in PLACEHOLDERS):
        return _PLACEHOLDER
    if _DESCRIPTION_WORDS.isdisjoint(tokens):
        return _NAME
    first, rest = tokens[0], tokens[1:]
    if first in _UNNAMED:
        return _PLACEHOLDER
    is_crowd = _is_crowd(text, tokens)
    rest_is_generic = bool(rest) and generic_words.issuperset(rest)
    if first in _VAGUE and (is_crowd or rest_is_generic):
        return TitleKind(placeholder=True, descriptive=True)
    if is_crowd or all(word in _HEADINGS or word.isdigit() for word in tokens):
        return _DESCRIPTION
    if first in _ARTICLES and first != "a" and rest_is_generic:
        return _DESCRIPTION
    return _DESCRIPTION if not text.islower() and _is_sentence_case_phrase(text, tokens, generic_words) else _NAME


def _is_sentence_case_phrase(text: str, tokens: Sequence[str], generic_words: frozenset[str]) -> bool:
    """Whether lower case shows that a title is a description, as in `Chemical company` or `A chain of bakeries`."""
    first = tokens[0]
    opening, _, last = text.rpartition(" ")
    if last in _ORGANISATION_NOUNS:
        adjectives = tokens[1:-1] if first in ("us", "uk") else tokens[:-1]
        if generic_words.issuperset(adjectives) or country_code(opening):
            return True
    return (first in _VAGUE or first in _ARTICLES) and text.partition(" ")[2][:1].islower()


def _is_crowd(text: str, tokens: Sequence[str]) -> bool:
    if _CROWDS.isdisjoint(tokens):
        return False
    if tokens[-1] in _NEVER_IN_A_NAME or any(word in _CROWDS and after == "in" for word, after in pairwise(tokens)):
        return True
    return not text.islower() and any(
        noun.lower() in _NEVER_IN_A_NAME or (noun in _CROWDS and (noun not in _ALSO_IN_NAMES or before.islower()))
        for before, noun in _HEAD_NOUN.findall(text)
    )
