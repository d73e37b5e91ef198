"""Parses and compares people's names, in either order, in full or with initials."""

import re
from functools import lru_cache
from typing import NamedTuple

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import words

MAX_NAME_WORDS = 8
# A given name and a surname.
FULL_NAME_PARTS = 2
# A word of up to this many letters can be an abbreviation such as `Jr.`, or both a name and a small word.
_SHORT_WORD_LETTERS = 2
# The limit for text that nothing labels as a name, such as a folder's name.
_MAX_UNLABELLED_NAME_WORDS = 5
# A word in capitals of up to this many letters is a run of initials, such as `JRR`.
_MAX_JOINED_INITIALS = 3
_SUFFIXES = words("name_suffixes")
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_LIFESPAN = re.compile(
    r",?\s*\(?(?:\b(?:active|fl|ca|b|d)\.? )?(?:-\s?)?\b\d{3,4}\b\??(?:\s?[-–]\s?\d{0,4}\??)?\)?\.?$"
)
_WORD = re.compile(r"(?i:ph\.\s?d\.?)|[^\s.]+\.?")
_NOT_LETTER = re.compile(r"[\W\d_]")
_NOT_IN_A_NAME = re.compile(r"[\d@:/\\&=<>{}|_+*#%$!?]")


class Fullness(NamedTuple):
    """How complete a name is. A fuller name sorts later."""

    spelt_out_names: int
    given_names: int
    has_suffix: bool


class PersonName(NamedTuple):
    """A name in the form that is compared: lower-case letters only. A given name of one letter is an initial."""

    surname: str
    given: tuple[str, ...] = ()
    suffix: str = ""

    @property
    def fullness(self) -> Fullness:
        return Fullness(sum(len(name) > 1 for name in self.given), len(self.given), bool(self.suffix))

    @property
    def has_spelt_out_name(self) -> bool:
        return any(len(name) > 1 for name in self.given)


def letters(text: str) -> str:
    return _NOT_LETTER.sub("", fold(text))


def is_name_affix(text: str) -> bool:
    """Whether the text is only a title or a suffix, as between the commas of `Pope, Joseph, Sir`."""
    keys = [letters(word) for word in _WORD.findall(text)]
    return all(key in words("name_titles") or key in _SUFFIXES for key in keys)


@lru_cache(maxsize=1 << 18)
def natural_name(text: str) -> str:
    """Turn `EMINESCU, MIHAI, 1850-1889` into `Mihai Eminescu`. The name of an organisation is left as it is."""
    text = " ".join(text.split()).strip(" ,;")
    if _is_institution(text):
        return text
    bracketed = _BRACKETS.search(text := _LIFESPAN.sub("", text))
    parts = [part.strip() for part in _BRACKETS.sub("", text).split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if letters(part) in _SUFFIXES]
    surname, given, *_ = [part for part in parts if not is_name_affix(part)] + ["", ""]
    if bracketed and given and _spells_out(bracketed[1], given):
        given = bracketed[1]
    elif given.lower().startswith("mrs"):
        given = given.title()
    name = _WORD.findall(" ".join([given, surname, *suffixes]))
    # Drop leading titles. Keep `Mrs`, which tells a wife from her husband, and the title in `Lord Byron`.
    while len(name) > FULL_NAME_PARTS and letters(name[0]) in words("name_titles") and letters(name[0]) != "mrs":
        del name[0]
    if name and len(letters(name[-1])) > _SHORT_WORD_LETTERS:
        name[-1] = name[-1].removesuffix(".")
    return _recased(name)


@lru_cache(maxsize=1 << 18)
def person_name(text: str) -> PersonName:
    parts = [part for part in natural_name(text).split() if letters(part)]
    suffix = letters(parts.pop()) if len(parts) > 1 and letters(parts[-1]) in _SUFFIXES else ""
    if not parts:
        return PersonName("")
    given: list[str] = []
    for part in parts[:-1]:
        key = letters(part)
        if 1 < len(key) <= _MAX_JOINED_INITIALS and part.isupper() and "-" not in part:
            given += key
        elif key not in words("name_particles") and (key not in words("name_titles") or key == "mrs"):
            given += filter(None, map(letters, part.split("-")))
    return PersonName(letters(parts[-1]), tuple(given), suffix)


def is_person(text: str) -> bool:
    """Whether a stated author can be a person, and not an organisation, a placeholder or a phrase."""
    name = natural_name(text)
    return (
        len(name.split()) <= MAX_NAME_WORDS
        and len(person_name(name).surname) > (1 if name.isascii() else 0)
        and letters(name) not in words("no_author")
        and not _NOT_IN_A_NAME.search(name)
        and not _is_institution(name)
    )


def looks_like_person(text: str) -> bool:
    """A stricter `is_person` for text that is not labelled as a name. It must also be short and capitalised."""
    capitalised = (not word[0].islower() or letters(word) in words("name_particles") for word in text.split())
    return is_person(text) and len(text.split()) <= _MAX_UNLABELLED_NAME_WORDS and all(capitalised)


def is_short_form(short: PersonName, full: PersonName) -> bool:
    """Whether `short` is `full` or a shorter form of it, as `M. Eminescu` is of `Mihai Eminescu`."""
    return short.suffix in ("", full.suffix) and _given_names_agree(short, full, either_way=False)


def compatible(left: PersonName, right: PersonName) -> bool:
    """Whether one person can have both names."""
    if left.suffix and right.suffix and left.suffix != right.suffix:
        return False
    return _given_names_agree(left, right, either_way=True) or _given_names_agree(right, left, either_way=True)


def _given_names_agree(short: PersonName, full: PersonName, either_way: bool) -> bool:
    """Whether the first given names agree, and the others of `short` are among those of `full`, in order.

    With `either_way`, an initial in `full` also agrees with a whole name in `short`.
    """
    if short.surname != full.surname or len(short.given) > len(full.given):
        return False

    def agree(in_short: str, in_full: str) -> bool:
        return in_short in (in_full, in_full[0]) or (either_way and in_short[0] == in_full)

    # An iterator, so that each middle name is looked for only after the previous match.
    remaining = iter(full.given[1:])
    return not short.given or (
        agree(short.given[0], full.given[0])
        and all(any(agree(middle, candidate) for candidate in remaining) for middle in short.given[1:])
    )


def _is_institution(text: str) -> bool:
    # What follows a second comma, or stands in brackets, describes a person: `Byron, George, Baron of Rochdale`.
    name = "".join(text.partition("(Firm)")[1:2]) + " ".join(_BRACKETS.sub("", text).split(",")[:FULL_NAME_PARTS])
    found = [word for word in re.findall(r"[^\W\d_]+", name) if fold(word) in words("not_people")]
    # Most capitalised two-letter words do not count, because An, In and To are also people's names.
    return any(
        len(word) > _SHORT_WORD_LETTERS or word.islower() or word in words("short_institution_words") for word in found
    )


def _spells_out(fuller: str, given: str) -> bool:
    """Whether the text in brackets expands the initials, as in `J. M. (Jonas Marek)`."""
    initials = [letters(word)[:1] for word in _WORD.findall(given) if not is_name_affix(word)]
    return "." in given and bool(initials) and letters(fuller)[:1] == initials[0]


def _recased(name: list[str]) -> str:
    text = " ".join(name)
    if text.isupper() or text.islower():
        text = " ".join(word.upper() if letters(word) in ("ii", "iii", "iv") else word.title() for word in name)
        return re.sub(r"\bMc([a-z])", lambda found: f"Mc{found[1].upper()}", text)
    return " ".join(
        word.title() if word.isupper() and len(letters(word)) > _MAX_JOINED_INITIALS else word for word in name
    )
