"""One name for each group, however a catalogue spells it."""

import re
from functools import lru_cache
from string import digits

from threatres.normalize.names import fold
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.vocabulary import any_word, spellings, words

_BETWEEN_NAMES = lazy_pattern(r" \(|\)|[,;/\n]|\b(?:a\.?k\.?a\b\.?|also known as )| (?:and|with|&|\+) ")
# A key has no dots, so exports could not recognise such an address in it.
_HIDDEN_SERVICE = lazy_pattern(r"(?<![^\s(])[^\s(]*(?:\.|\[\.\])(?:onion|i2p)\b\S*")
_OPENING_OR_ENDINGS = lazy_pattern(rf"^the |(?: {any_word('actor_endings')})+$")
_GLUED_ENDING = lazy_pattern(r"(?<=....)(?:team|group|gang)$")
_ZERO_FOR_O = lazy_pattern(r"(?<=[a-z])0(?=[a-z])")
_VERSION = lazy_pattern(r"\d\.\d$")
_NOT_A_GROUP = lazy_pattern(rf"\?|\S or |\b(?:{any_word('unnamed_actor_words')}|ransomware$)\b")


@lru_cache(maxsize=1 << 16)
def named_actors(text: str) -> tuple[str, ...]:
    """Every group in a cell, in order: `Nightjar with Moorhen AKA UNC12` gives three. None if the first is a guess."""
    names = _BETWEEN_NAMES.split(_HIDDEN_SERVICE.sub("", fold(text)).strip())
    actors = [_actor_key(name.strip(" .").removeprefix("or ")) for name in names]
    return tuple(dict.fromkeys(filter(None, actors))) if actors[0] else ()


@lru_cache(maxsize=1 << 16)
def canonical_actor(text: str) -> str:
    """`LockBit 3.0` and `lockbit ransomware` both give `lockbit`. Empty when the text names no group.

    Of several groups, it gives the first.
    """
    return next(iter(named_actors(text)), "")


@lru_cache(maxsize=1 << 16)
def actor_set(text: str) -> frozenset[str]:
    return frozenset(named_actors(text))


def _actor_key(text: str) -> str:
    name = _OPENING_OR_ENDINGS.sub("", text)
    key = _ZERO_FOR_O.sub("o", _GLUED_ENDING.sub("", re.sub(r"[\W_]", "", name)))
    if key in words("placeholder_names") or _NOT_A_GROUP.search(name):
        return ""
    known = spellings("actors")
    # A digit at the end is a version only for a listed group: in `apt28` it is the name.
    unversioned = key.rstrip(digits)
    if key in known or key in spellings("actor_families"):
        return known.get(key, key)
    if unversioned in known or unversioned in known.values():
        return known.get(unversioned, unversioned)
    if re.search(r"\bv\d$", name):
        return unversioned.removesuffix("v")
    return unversioned if _VERSION.search(name) else key


def are_related_actors(actor: str, other: str) -> bool:
    """Whether two different actors are reported to be rebrands or affiliates of one another."""
    family = spellings("actor_families")
    return family.get(actor, actor) == family.get(other, other)
