"""The keys by which lists, records and suppliers are recognised as naming one organisation."""

import re
from collections.abc import Iterator, Sequence

from threatres.normalize.domains import host_of, is_shared, registrable_domain
from threatres.normalize.names import LEGAL_FORMS, MIN_KEY_LENGTH, SMALL_WORDS, SOFT_FORMS, is_generic, parse_name
from threatres.normalize.places import MIN_COUNTRY_NAME_LENGTH, country_code
from threatres.normalize.vocabulary import words
from threatres.organisations.model.ties import TieEnd

# A family shares its name, whatever follows it of these words.
ENDINGS = SOFT_FORMS | LEGAL_FORMS | {"and"}
# Keys are indexed, and an index entry has a size limit.
LONGEST_KEY = 200
_SHORTEST_BRAND = 5
# A path that still leads to a site's front page, such as `/en-us/home.html`.
_FRONT_PAGE = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)*(?:/(?:index|home|default)(?:\.\w+)?)?/?", re.IGNORECASE)
_PATH = re.compile(r"(?:[a-z]+://)?[^/]*([^?#]*)", re.IGNORECASE)


def stem_words(tokens: Sequence[str]) -> Sequence[str]:
    """`norvale freight holdings company` gives `norvale freight`. `NF Group` and `Apex Group` need their ending."""
    length = len(tokens)
    while length > 1 and tokens[length - 1] in ENDINGS:
        length -= 1
    if length < len(tokens) and tokens[length] in words("family_endings"):
        length += len("".join(tokens[:length])) < MIN_KEY_LENGTH or is_generic(tokens[:length])
    return tokens[:length]


def shorter_keys(tokens: Sequence[str]) -> Iterator[str]:
    """The keys of a name without the places at its end, longest first. `Norvale Freight Ireland` gives one."""
    stem = stem_words(tokens)
    while len(stem) > 1 and _is_place(stem[-1]):
        stem = stem_words(stem[:-1])
        key = "".join(stem)[:LONGEST_KEY]
        if len(key) >= _SHORTEST_BRAND and stem[-1] not in SMALL_WORDS and not is_generic(stem):
            yield key


def _is_place(word: str) -> bool:
    return word in words("arm_words") or (len(word) >= MIN_COUNTRY_NAME_LENGTH and bool(country_code(word)))


def initials_key(initials: str) -> str:
    """The key of initials that many share. No victim has it, so only a supplier that is typed this way finds it."""
    return f"initials {initials}"


def first_word_key(word: str) -> str:
    """The key of the coined word that starts a longer name. No victim has it, so it only serves a guess."""
    return f"starts {word}"


def family_key(text: str) -> str:
    """The name's key without its endings. Empty for an address, and for a text that names no one."""
    name = parse_name(text)
    is_usable = not (name.is_address or name.masked or name.placeholder or name.cut)
    return "".join(stem_words(name.tokens))[:LONGEST_KEY] if is_usable else ""


def whole_domain(address: str) -> str:
    """The registrable domain, if the address is that domain's front page, and not a subdomain or a page on it."""
    domain, path = registrable_domain(address), _PATH.match(address)
    is_whole = domain == host_of(address) and path and _FRONT_PAGE.fullmatch(path[1])
    return domain if is_whole and len(domain) <= LONGEST_KEY and not is_shared(domain) else ""


def named_end(name: str, record_id: str | None = None) -> TieEnd:
    """The end of a tie from a name, an address, or a name with its address in brackets."""
    return TieEnd(name, family_key(name), whole_domain(parse_name(name).host), record_id)
