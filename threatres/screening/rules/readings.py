"""Reads a supplier's cell as a ledger types it, and gives every name that it may hold."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from threatres.normalize import vocabulary
from threatres.normalize.domains import label_of, own_domain
from threatres.normalize.names import GENERIC_WORDS, Name, parse_name, split_words
from threatres.normalize.places import is_state
from threatres.screening.model import Supplier
from threatres.screening.rules.words import (
    COMMON_WORDS,
    FORMS,
    NEUTRAL_WORDS,
    PLAIN_WORDS,
    Words,
    corrected,
    main_words,
)

_NOTE = vocabulary.any_pattern("ledger_notes")
_NOTE_IN_BRACKETS = re.compile(rf"[(\[]\W*(?:{_NOTE})\W*[)\]]", re.IGNORECASE)
_NOTE_AT_END = re.compile(rf"(?:[\s,;:*_/|-]+|(?=#)|(?<=\.))(?:{_NOTE})[\s.*!]*$", re.IGNORECASE)
# A ledger sorts its retired entries last with a run of Z or X.
_NOTE_AT_START = re.compile(rf"^[\W_]*(?:(?:{_NOTE}|z{{2,}}|x{{3,}})[\s:*_/|-]+|zzz+|xxx+|[zx]_)", re.IGNORECASE)
# As a firm is addressed in Indian, British and German ledgers.
_FORM_OF_ADDRESS = re.compile(r"(?:(?:m/s\.?|messrs\.?|fa\.|firma) +)+(?=\w)", re.IGNORECASE)
_GERMAN_AND = re.compile(r"(?<=\w) u\. (?=\w)")
_REMARK_WORDS = vocabulary.words("ledger_remarks")
_ABBREVIATIONS = vocabulary.spellings("ledger_abbreviations")
_OTHER_NAME = re.compile(
    r"[\s,;(\[-]+(?:d[/.]? ?b[/.]?a\.?|[fan][/.]? ?k[/.]?a\.?|t/a|doing business as|trading as|ehemals|ehem\.|vormals"
    r"|(?:formerly|previously)(?: known as| called)?|(?:now|also) known as|(?:(?<=\()|(?<=, ))(?:ex|was|now|prev\.?))"
    r"[\s:-]+(?!part of|an? |owned by)(?=\w)",
    re.IGNORECASE,
)
_OWNER = re.compile(
    r"(?:,| -| ?\() ?(?:now )?(?:an? (?P<before>.+?) (?:company|business|brand|co\.?|subsidiary|affiliate)\)?$)"
    r"|[\s,(-]+(?:now )?(?:an? )?(?:wholly[ -]owned )?"
    r"(?:(?:division|div\.?|subsidiary|sub|unit|brand|member|part|affiliate) of|owned by|acquired by)"
    r" (?P<after>[^()]+)",
    re.IGNORECASE,
)
_SEVERAL_NAMES = re.compile(r" [/|] |[/|] | [/|]|; |(?<=\w{3})/(?=\w{3})")
# A register tells namesakes apart like this: `NORVALE CORP /DE/`, `Norvale AG/ADR`.
_CODE_AFTER_SLASH = re.compile(r"(?P<name>.*?\S)(?: ?[/\\]|/ )(?P<code>[A-Z]{0,3})[/\\]?")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]?")
_BETWEEN_PARTIES = "c/o|via|by|fbo|f/b/o|obo|o/b/o|on behalf of|for the benefit of|as agent for"
_PART_BREAK = re.compile(rf" [-–—] ?|[-–—] |:(?!//) ?| ?\* ?| (?:{_BETWEEN_PARTIES}) ", re.IGNORECASE)
_LEGAL_FORM = r"\b(?:inc|llc|llp|ltd|corp|plc|gmbh)\b\.?"
_AFTER_LEGAL_FORM = re.compile(rf"{_LEGAL_FORM}(?=,? \w)", re.IGNORECASE)
_ENDS_IN_LEGAL_FORM = re.compile(rf"\w,? {_LEGAL_FORM}$", re.IGNORECASE)
_DOT_ENDING = re.compile(r"(?<=\w{3})\.(?:com|net|org|io|ai)\b", re.IGNORECASE)
# A ledger files `W. W. Norvale Inc` under its surname.
_INITIALS_AFTER_SURNAME = re.compile(r"([A-Za-z'-]{3,}),? ((?:[A-Z][. ]+){1,2}[A-Z]\b\.?)(.*)")
_IS_BARE = re.compile(r"[A-Za-z.,&' ]*").fullmatch
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_SPELLED_UMLAUT = re.compile(r"(?<![aeiouq])([aou])e(?=\w)")
# Ledgers cut a name at 25 characters or more.
_SHORTEST_CUT_CELL, _LONGEST_STUB = 24, 2
_MOST_READINGS = 12
_SHORTEST_LABEL = 2


class Certainty(IntEnum):
    """How sure it is that a reading names the supplier."""

    # It can give a hit.
    SURE = 0
    # The start of a cell, or the label of a domain.
    LIKELY = 1
    # What stands in brackets or after a dash, which may be a product, a parent or a town.
    FRAGMENT = 2
    # `oe` read as `ö`. It matches only names that have such a letter.
    UMLAUT = 3


class Reading(NamedTuple):
    name: Name
    words: Words
    certainty: Certainty


def readings(supplier: Supplier) -> list[Reading]:
    """The surest first."""
    found = [reading for cell in supplier.names for reading in _cell_readings(cell)]
    labels = (label for label in map(label_of, supplier.domains) if len(label) >= _SHORTEST_LABEL)
    found += [Reading(parse_name(label), (label,), Certainty.LIKELY) for label in labels if label not in PLAIN_WORDS]
    surest: dict[str, Reading] = {}
    for reading in sorted(found, key=lambda reading: reading.certainty):
        surest.setdefault(reading.name.key, reading)
    return list(surest.values())


def owners(supplier: Supplier) -> list[str]:
    """The parents that its cells name, as in `Norvale Freight, a Tessaro company`."""
    found = map(_OWNER.search, supplier.names)
    named = (owner["before"] or owner["after"] for owner in found if owner)
    return [
        name for name in named if not (name.islower() or _is_remark(parse_name(name)) or name.lower() in COMMON_WORDS)
    ]


def without_notes(cell: str) -> str:
    """`ZZ NORVALE #4471 - ACH (DO NOT USE)` gives `NORVALE`."""
    text = _NOTE_IN_BRACKETS.sub(" ", cell).strip() if "(" in cell or "[" in cell else cell
    for pattern in (_NOTE_AT_END, _NOTE_AT_START):
        while (shorter := pattern.sub("", text, 1)) != text and not FORMS.issuperset(split_words(shorter)):
            text = shorter
    return text or cell


def is_usable(name: Name) -> bool:
    """A common word or a legal form alone matches nobody."""
    common = name.key in GENERIC_WORDS or FORMS.issuperset(name.tokens)
    return len(name.key) > 1 and not (name.placeholder or name.masked or common)


@lru_cache(maxsize=1 << 16)
def _cell_readings(cell: str) -> list[Reading]:
    found: list[Reading] = []
    for text, certainty in _names_in(cell):
        name = parse_name(text)
        if is_usable(name) and not (certainty is Certainty.FRAGMENT and _is_remark(name)):
            found += _spellings(text, name, certainty)
    return found[:_MOST_READINGS]


def _is_remark(name: Name) -> bool:
    """Such as `Main account`, `North America` or `OH`."""
    return is_state(name.display) or all(word in _REMARK_WORDS or word in NEUTRAL_WORDS for word in name.tokens)


def _ends_in_form(name: Name) -> bool:
    return bool(name.legal_form) or not FORMS.isdisjoint(name.tokens[-1:])


def _names_in(cell: str) -> Iterator[tuple[str, Certainty]]:
    if parse_name(cell).is_address:
        yield cell, Certainty.SURE
        return
    text = without_notes(cell)
    if text != cell:
        # A number or a note such as `ACH` can be part of a name after all.
        yield cell, Certainty.FRAGMENT
    if (owner := _OWNER.search(text)) and owner.start():
        text = text[: owner.start()]
    if (coded := _CODE_AFTER_SLASH.fullmatch(text)) and _ends_in_form(parse_name(coded["name"])):
        yield from ((text, Certainty.SURE), (coded["code"], Certainty.FRAGMENT))
        text = coded["name"]
    for named in _OTHER_NAME.split(text):
        first, *others = _SEVERAL_NAMES.split(named)
        if others:
            yield named, Certainty.SURE
        for part in (first, *(other for other in others if not _is_remark(parse_name(other)))):
            yield from _parts_of(without_notes(part.strip(" )]")) if part != text else part)
    if len(cell) >= _SHORTEST_CUT_CELL and len(stub := text.rpartition(" ")[2]) <= _LONGEST_STUB and stub.isalpha():
        yield text.rpartition(" ")[0], Certainty.LIKELY


def _parts_of(text: str) -> Iterator[tuple[str, Certainty]]:
    yield text, Certainty.SURE
    if addressed := _FORM_OF_ADDRESS.match(text):
        yield from _parts_of(text[addressed.end() :])
    if (joined := _GERMAN_AND.sub(" & ", text)) != text:
        yield joined, Certainty.SURE
    if form := _AFTER_LEGAL_FORM.search(text):
        yield text[: form.end()], Certainty.LIKELY
    if (undotted := _DOT_ENDING.sub("", text, 1)) != text:
        yield undotted, Certainty.LIKELY if parse_name(undotted).key in COMMON_WORDS else Certainty.SURE
    if (filed := _INITIALS_AFTER_SURNAME.match(text)) and parse_name(filed[2]).key not in NEUTRAL_WORDS:
        yield f"{filed[2]} {filed[1]}{filed[3]}", Certainty.SURE
    if _IS_BARE(text) and not _PART_BREAK.search(text):
        return
    aliases = parse_name(text).aliases
    for remark in _BRACKETS.findall(text):
        yield remark, Certainty.LIKELY if parse_name(remark).key in aliases else Certainty.FRAGMENT
    head, *tails = _PART_BREAK.split(_BRACKETS.sub(" ", text))
    if tails:
        is_whole = _REMARK_WORDS.issuperset(split_words(" ".join(tails))) or _ENDS_IN_LEGAL_FORM.search(head.rstrip())
        yield head, Certainty.SURE if is_whole else Certainty.LIKELY
        yield from ((tail, Certainty.FRAGMENT) for tail in tails)


def _spellings(text: str, name: Name, certainty: Certainty) -> Iterator[Reading]:
    """A name as it is typed, with abbreviations written out, plain words corrected, and umlauts the other way."""
    if name.is_address:
        domain = own_domain(name.host, name.key)
        yield Reading(name, (label_of(domain),) if domain else (), certainty)
        return
    yield _reading(name, certainty)
    if not _ABBREVIATIONS.keys().isdisjoint(name.tokens):
        written_out = parse_name(" ".join(_ABBREVIATIONS.get(word, word) for word in name.tokens))
        if len(name.tokens) > 1 or written_out.key not in COMMON_WORDS:
            yield _reading(written_out, certainty)
    if len(name.tokens) > 1 and (respelled := tuple(map(corrected, name.tokens))) != name.tokens:
        yield _reading(parse_name(" ".join(respelled)), max(certainty, Certainty.LIKELY))
    if not text.isascii() and (spelled := text.lower().translate(_SPELLED_OUT)) != text.lower():
        yield _reading(parse_name(spelled), certainty)
    elif _SPELLED_UMLAUT.search(name.key) and certainty is Certainty.SURE:
        short = (word if word in PLAIN_WORDS else _SPELLED_UMLAUT.sub(r"\1", word) for word in name.tokens)
        yield _reading(parse_name(" ".join(short)), Certainty.UMLAUT)


def _reading(name: Name, certainty: Certainty) -> Reading:
    return Reading(name, main_words(name.tokens), certainty)
