"""Finds where a name starts and ends in running text, and compares two such names."""

import re
from collections.abc import Sequence

from rapidfuzz.fuzz import ratio

from threatres.normalize.names import GENERIC_WORDS, LEGAL_FORMS, SMALL_WORDS, Name, core_tokens, parse_name
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.places import country_code
from threatres.normalize.vocabulary import any_word, spellings, words

_OPENERS = words("sentence_openers")
_NOT_NAMES = words("not_vendor_names") | LEGAL_FORMS | SMALL_WORDS
STATE_WORDS = frozenset(word for state in spellings("states") for word in state.split()) - GENERIC_WORDS
_SHARED_BY_MANY = GENERIC_WORDS | STATE_WORDS
_MOST_WORDS = 9
# How alike, in percent, two keys must be for one to be a misspelling of the other.
MISSPELLING_SIMILARITY = 92
_MIN_GLUED_KEY_LENGTH = 5

# An initial or a short abbreviation keeps its full stop. A name such as `myPay` can start in lower case.
_WORD = (
    r"(?:(?:[A-Z]\.){1,3}(?!\w)|(?:St|Dr|Mt|Co|Bros)\.|\d+/\d+"
    r"|(?!(?:Data |Security )?(?:Breach|Ransomware|Attack|Hack|Incident|Event|Vulnerabilit\w*|CVE)\b)"
    r"(?:[A-ZÀ-Þ]|[a-z]{1,4}[A-Z]|\d+[A-Z])(?:[\w&+]|-(?!related)|\.(?=[a-z]{2,3}\b)|'(?!s\b))*+)(?<!-based)"
)
_JOINT = r" (?:(?:&|and|of|for|in|de) (?:the )?)?"
_LEGAL_FORM = r"(?:,? (?:Inc|LLC|L\.L\.C|LLP|Ltd|Corp|P\.?C|P\.?A|PLLC|L\.?P)\b\.?)?"
# The start of `Tarn, Orlop, Brisk & Quill LLP`. A single word before a comma more often opens a sentence.
_PARTNERS = r"(?:(?:[A-Z][a-z]+, ){2,5}(?=[A-Z][a-z]+ & [A-Z][a-z]+,? (?:LLP|PLLC|P\.?[AC])\b))?"
NAME = rf"(?<![\w-]){_PARTNERS}{_WORD}(?:(?:'s?)?{_JOINT}{_WORD}){{0,{_MOST_WORDS}}}+(?! \w+-based){_LEGAL_FORM}\.?"
# The same, ending before an apostrophe, for the owner in "Ferrymark's Transfer".
OWNER = rf"(?<![\w-]){_WORD}(?:{_JOINT}{_WORD}){{0,{_MOST_WORDS}}}+'s"
# What can follow a name: its initials or short form in brackets, and the name that it trades under.
_SHORT_FORM = r"(?: \([^()]{2,40}\))?"
_TRADING_AS = r",? \(?(?:d/?b/?a/?|doing business as|(?:also|formerly|now) known as|-) "
FULL_NAME = rf"{NAME}{_SHORT_FORM}(?:{_TRADING_AS}{NAME}\)?{_SHORT_FORM})?"

VETO = lazy_pattern(rf"\b{any_word('vendor_vetoes')}\b(?!(?<=security) (?:incident|breach|attack))")

_BETWEEN_NAMES = lazy_pattern(rf'{_TRADING_AS}|[()"]')
_ONLY_NAME = lazy_pattern(rf"{NAME}(?:'s)?")
_DATE = lazy_pattern(r" (?:in|of|for) (?:\w+uary|March|April|May|June|July|August|\w+mber|October)\b.*")


def names_in(phrase: str) -> tuple[str, ...]:
    """The names in a match of `FULL_NAME`, with the one that it trades under first."""
    names = [name for part in _BETWEEN_NAMES.split(phrase) if (name := cleaned(part)) and _ONLY_NAME.fullmatch(name)]
    trading = re.search(rf"{_TRADING_AS}({NAME})", phrase)
    return tuple(sorted(dict.fromkeys(names), key=lambda name: not (trading and trading[1].startswith(name))))


def cleaned(text: str) -> str:
    """A name without an opening word such as `The`, or "" when the text names no organisation."""
    parts = _DATE.sub("", text).strip(" ,;:-\"'").split()
    while parts and parts[0].lower() in _OPENERS:
        del parts[0]
    name = " ".join(parts)
    if not name.endswith(("Inc.", "Ltd.", "Co.", "Corp.")) and name[-3:-2] != ".":
        name = name.removesuffix(".")
    parsed = parse_name(name)
    is_common_word = _NOT_NAMES.issuperset(parsed.tokens) and not (parsed.legal_form and name.split()[0].isupper())
    is_no_name = parsed.placeholder or parsed.masked or is_common_word or _is_place(name)
    return "" if is_no_name or not any(map(str.isalpha, name)) else name


def _is_place(name: str) -> bool:
    return bool(name.lower() in spellings("states") or (not name.isupper() and country_code(name)))


def lead_of(tokens: Sequence[str]) -> str:
    """A name's words up to its first distinctive one, joined. The spellings of one vendor share it."""
    for position, token in enumerate(tokens):
        if token not in GENERIC_WORDS and len(token) > 1:
            return "".join(tokens[: position + 1])
    return "".join(core_tokens(tokens))


def is_same_party(name: Name, other: Name) -> bool:
    """Whether two names in one record are of one organisation, or of parts of one. It errs towards yes."""
    if not name.key or not other.key:
        return False
    shorter, longer = sorted(("".join(core_tokens(name.tokens)), "".join(core_tokens(other.tokens))), key=len)
    return (
        shorter == longer
        or (len(shorter) >= _MIN_GLUED_KEY_LENGTH and shorter in longer)
        or not (set(name.tokens) - _SHARED_BY_MANY).isdisjoint(other.tokens)
        or any(alias.startswith(name.key) for alias in other.aliases)
        or any(alias.startswith(other.key) for alias in name.aliases)
        or ratio(shorter, longer) >= MISSPELLING_SIMILARITY
        or _is_initials(name, other)
        or _is_initials(other, name)
    )


def _is_initials(short: Name, long: Name) -> bool:
    initials = "".join(token[0] for token in long.tokens if token not in SMALL_WORDS)
    first = short.tokens[0]
    return len(first) > 1 and len(initials) > 1 and (initials.startswith(first) or first[:-1] == initials)
