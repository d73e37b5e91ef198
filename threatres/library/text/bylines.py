"""Splits a list of authors, as a title page or a bookseller writes it, into names."""

import html
import re
from functools import lru_cache

from threatres.library.text.person_names import FULL_NAME_PARTS, is_name_affix, is_person, letters, natural_name
from threatres.normalize.vocabulary import any_word, words

MAX_BYLINE_LENGTH = 2000
# An export that replaced every & with "and" also did so inside HTML entities.
_SPELT_ENTITY = re.compile(r"and(?=(?:apos|amp|quot|nbsp);)")
_SEPARATOR = re.compile(
    r"""<br\s*/?> | [;|/\n] | \xa0{2} | (?-i:(?<=[a-z.])BR(?=[A-Z]))  # the last is a <BR> that lost its brackets
    | \bet\.?\sal\b\.? | \betc\.
    | (?:\bby\s)?\((?:joint\s|co-?)?(?:authors?|aut|editors?|eds?|edt|compiler)\.?\)
    | (?:^|\bedited\s|\bwritten\s)by\b:?(?!\s\() | \b(?:editors?|authors?): | ,\s?eds?\.(?=\s*(?:;|$))""",
    re.IGNORECASE | re.VERBOSE,
)
_CONJUNCTION = re.compile(r",?\s(?:and|with|&)\s", re.IGNORECASE)
_OTHER_ROLE = re.compile(rf"\({any_word('contributor_role_prefixes')}[^()]*\)", re.IGNORECASE)
_YEARS = re.compile(r"\d{3,4}\??(?:\s?[-–]\s?\d{0,4}\??)?\.?")


@lru_cache(maxsize=1 << 16)
def split_authors(byline: str) -> tuple[str, ...]:
    """Turn `Quill, Ada; Varga, Tobias` into `("Ada Quill", "Tobias Varga")`.

    Placeholders, translators and illustrators are left out.
    """
    text = html.unescape(_SPELT_ENTITY.sub("&", byline[:MAX_BYLINE_LENGTH]))
    if letters(text) in words("no_author"):
        return ()
    names = []
    for part in _SEPARATOR.split(text):
        *before_roles, after_roles = _OTHER_ROLE.split(part)
        # A role such as `(Translator)` applies only to the last name before it.
        if before_roles and len(listed := _names(before_roles[0])) > 1:
            names += listed[:-1]
        names += _names(after_roles)
    found = (natural_name(name) for name in names)
    return tuple(dict.fromkeys(name for name in found if letters(name) and letters(name) not in words("no_author")))


def _names(text: str) -> list[str]:
    pieces = [_split_on_commas(piece) for piece in _CONJUNCTION.split(text)]
    names = [name for piece in pieces for name in piece]
    # `Department of Health and Human Services` is one author.
    if len(names) > 1 and not any(is_person(name) and _is_full_name(natural_name(name)) for name in names):
        return names if all(map(is_person, names)) else [text]
    return names


def _split_on_commas(text: str) -> list[str]:
    """Split on the commas between authors, and keep those inside `Surname, Given`."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, re.split(r",(?![^()]*\))", text))):
        if parts and (is_name_affix(part) or _YEARS.fullmatch(part)):
            parts[-1] += f" {part}" if len(parts) == 1 and letters(part) in ("jr", "sr") else f", {part}"
        else:
            parts.append(part)
    full = list(map(_is_full_name, parts))
    if len(parts) == FULL_NAME_PARTS and not all(full):
        return [", ".join(parts)]
    if len(parts) > FULL_NAME_PARTS and not full[0] and all(full[1:-1]) and not full[-1]:
        return _split_run_together(parts)
    if len(parts) % FULL_NAME_PARTS and all(len(part.split()) == 1 for part in parts):
        return parts
    names = []
    while parts:
        name = parts.pop(0)
        names.append(name if _is_full_name(name) or not parts else f"{name}, {parts.pop(0)}")
    return names


def _split_run_together(parts: list[str]) -> list[str]:
    """Split `Quill, Ada Varga, Tobias`, whose middle part is one author's given name and the next one's surname."""
    names, surname = [], parts[0]
    for part in parts[1:-1]:
        given, _, following = part.rpartition(" ")
        names.append(f"{surname}, {given}")
        surname = following
    return [*names, f"{surname}, {parts[-1]}"]


def _is_full_name(text: str) -> bool:
    """Whether it can be a whole name in natural order: at least two words, of which the last is no initial."""
    bare = re.sub(r"\(.*|,.*", "", text).replace(".", " ")
    keys = [key for word in bare.split() if (key := letters(word)) not in words("name_particles")]
    keys = [key for key in keys if not is_name_affix(key)]
    return len(keys) > 1 and len(keys[-1]) > 1
