"""People's names, in whichever order and fullness they are written."""

import re
from functools import lru_cache
from typing import NamedTuple

from threatres.normalize.names import fold
from threatres.normalize.vocabulary import words

MAX_NAME_WORDS = 8
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv"})
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_LIFESPAN = re.compile(
    r",?\s*\(?(?:\b(?:active|fl|ca|b|d)\.? )?(?:-\s?)?\b\d{3,4}\b\??(?:\s?[-–]\s?\d{0,4}\??)?\)?\.?$"
)
_WORD = re.compile(r"(?i:ph\.\s?d\.?)|[^\s.]+\.?")
_NOT_LETTER = re.compile(r"[\W\d_]")
_NOT_IN_A_NAME = re.compile(r"[\d@:/\\&=<>{}|_+*#%$!?]")


class PersonName(NamedTuple):
    """What is compared. A given name of one letter is an initial."""

    surname: str
    given: tuple[str, ...] = ()
    suffix: str = ""

    @property
    def fullness(self) -> tuple[int, int, bool]:
        return sum(len(name) > 1 for name in self.given), len(self.given), bool(self.suffix)


def letters(text: str) -> str:
    return _NOT_LETTER.sub("", fold(text))


def is_name_affix(text: str) -> bool:
    """Whether the text is only a title or a suffix, as between the commas of `Pope, Joseph, Sir`."""
    keys = [letters(word) for word in _WORD.findall(text)]
    return all(key in words("name_titles") or key in _SUFFIXES for key in keys)


@lru_cache(maxsize=1 << 18)
def natural_name(text: str) -> str:
    """`EMINESCU, MIHAI, 1850-1889` as `Mihai Eminescu`. The name of an organisation is left as it is."""
    text = " ".join(text.split()).strip(" ,;")
    if _is_institution(text):
        return text
    fuller = _BRACKETS.search(text := _LIFESPAN.sub("", text))
    parts = [part.strip() for part in _BRACKETS.sub("", text).split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if letters(part) in _SUFFIXES]
    surname, given, *_ = [part for part in parts if not is_name_affix(part)] + ["", ""]
    if fuller and given and _spells_out(fuller[1], given):
        given = fuller[1]
    elif given.lower().startswith("mrs"):
        given = given.title()
    name = _WORD.findall(" ".join([given, surname, *suffixes]))
    # A wife listed under her husband's name is not him, and Lord Byron has no other name to go by.
    while len(name) > 2 and letters(name[0]) in words("name_titles") and letters(name[0]) != "mrs":
        del name[0]
    if name and len(letters(name[-1])) > 2:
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
        if len(key) in (2, 3) and part.isupper() and "-" not in part:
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
    """The stricter test for text that nobody called a name, such as a folder or a line: it must be capitalised too."""
    capitalised = (not word[0].islower() or letters(word) in words("name_particles") for word in text.split())
    return is_person(text) and len(text.split()) <= 5 and all(capitalised)


def fits(short: PersonName, full: PersonName) -> bool:
    """Whether `short` says nothing that `full` does not, as with `M. Eminescu` and `Mihai Eminescu`."""
    return short.suffix in ("", full.suffix) and _aligned(short, full, either_way=False)


def compatible(left: PersonName, right: PersonName) -> bool:
    """Whether one person can have both names."""
    if left.suffix and right.suffix and left.suffix != right.suffix:
        return False
    return _aligned(left, right, either_way=True) or _aligned(right, left, either_way=True)


def _aligned(short: PersonName, full: PersonName, either_way: bool) -> bool:
    """The first given names agree, and the others of `short` are among those of `full`, in order."""
    if short.surname != full.surname or len(short.given) > len(full.given):
        return False

    def agree(one: str, other: str) -> bool:
        return one in (other, other[0]) or (either_way and one[0] == other)

    later = iter(full.given[1:])
    return not short.given or (
        agree(short.given[0], full.given[0]) and all(any(agree(a, b) for b in later) for a in short.given[1:])
    )


def _is_institution(text: str) -> bool:
    # What follows a second comma, or stands in brackets, describes a person: `Byron, George, Baron of Rochdale`.
    name = "".join(text.partition("(Firm)")[1:2]) + " ".join(_BRACKETS.sub("", text).split(",")[:2])
    found = [word for word in re.findall(r"[^\W\d_]+", name) if fold(word) in words("not_people")]
    # An, In and To are given names and surnames too.
    return any(len(word) > 2 or word.islower() or word in ("Co", "Of", "My", "By", "OF", "BY") for word in found)


def _spells_out(fuller: str, given: str) -> bool:
    initials = [letters(word)[:1] for word in _WORD.findall(given) if not is_name_affix(word)]
    return "." in given and bool(initials) and letters(fuller)[:1] == initials[0]


def _recased(name: list[str]) -> str:
    text = " ".join(name)
    if text.isupper() or text.islower():
        text = " ".join(word.upper() if letters(word) in ("ii", "iii", "iv") else word.title() for word in name)
        return re.sub(r"\bMc([a-z])", lambda found: f"Mc{found[1].upper()}", text)
    return " ".join(word.title() if word.isupper() and len(letters(word)) > 3 else word for word in name)
