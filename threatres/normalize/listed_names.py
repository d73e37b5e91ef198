"""Finds the organisations in a title that lists several, such as `norvale.com / Tarn Freight (Orlop, Brisk)`."""

import re
from collections.abc import Iterator

from threatres.normalize.domains import label_of, own_domain, registrable_domain
from threatres.normalize.names import MIN_KEY_LENGTH, SMALL_WORDS, Name, is_generic, parse_name
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.places import is_place
from threatres.normalize.titles import repair

# A comma before the last word, as in `Norvale, Inc.`, divides nothing.
_MAY_LIST = re.compile(r"[/|;(\[]|,(?! ?[\w.]*$)| [-&+] | and ")
_HOST = lazy_pattern(r"(?:[\w-]+\.)+[^\W\d_]{2,}")
_BRACKETED = lazy_pattern(r"[(\[]([^()\[\]]*)[)\]]?")
_BETWEEN_NAMES = lazy_pattern(r"[|;]| / ?|(?<=\w\w)/(?=\w\w)| - ")
# These also occur inside one name, as in `Tarn, Orlop & Brisk`.
_BETWEEN_WORDS_OR_NAMES = lazy_pattern(r",| [&+] | and ")


def listed_keys(title: str, name: Name, domain: str) -> list[str]:
    """The keys of the title's parts, and its domains and their labels, without those of `name` and `domain`.

    They are used only to find the record. They never join it to a victim.
    """
    if name.masked:
        return []
    is_one_host = name.is_address and title.lower() == name.host
    hosts = _HOST.findall(repair(title)) if "." in title and not is_one_host else ()
    domains = {own_domain(host, "") for host in hosts} - {domain}
    has_parts = " " in name.display and (hosts or _MAY_LIST.search(name.display))
    if not (domains or has_parts):
        return []
    keys = {*domains, *map(label_of, domains)}
    if has_parts:
        keys.update(part.key for part in _parts(name.display) if _may_be_organisation(part))
    given = "", name.key, label_of(domain), *name.aliases, *name.remarks, *name.parties
    return sorted(keys.difference(given))


def _parts(text: str) -> Iterator[Name]:
    """A single word counts only in brackets, or if nothing but a clear separator divides it from the rest."""
    # An address also divides the names around it.
    text = _HOST.sub(lambda host: " | " if registrable_domain(host[0]) else host[0], text)
    for position, section in enumerate(_BRACKETED.split(text)):
        is_bracketed = position % 2 == 1
        for between in _BETWEEN_NAMES.split(section):
            yield parse_name(between.strip())
            first, *others = _BETWEEN_WORDS_OR_NAMES.split(between)
            for part in map(parse_name, map(str.strip, [first, *others] if is_bracketed else others)):
                if is_bracketed or len(set(part.tokens) - SMALL_WORDS) > 1:
                    yield part


def _may_be_organisation(part: Name) -> bool:
    if len(part.key) < MIN_KEY_LENGTH or part.is_address or part.placeholder or part.descriptive:
        return False
    is_prose = not part.display[0].isalpha() or part.display.islower()
    return not (is_prose or is_generic(part.tokens) or is_place(part.display))
