"""Tells from a list's own words what being on it means. Not every list in the format of a warning list is benign."""

import re
from collections.abc import Iterable

from threatres.normalize.vocabulary import any_pattern

_BLOCKLIST, _ALLOWLIST, _OPEN_SERVICE = (
    re.compile(rf"(?<![a-z])(?:{any_pattern(terms)})(?![a-z])")
    for terms in ("blocklist_terms", "allowlist_terms", "open_service_terms")
)


def is_blocklist(name: str, description: Iterable[str] = ()) -> bool:
    """Whether a list's name, or else a sentence of its description, calls its entries hostile.

    `Malware analysis sandboxes` and `Never block these` do not, and a name like those overrules the description.
    """
    if _ALLOWLIST.search(_plain(name)):
        return False
    sentences = (sentence for line in [name, *description] for sentence in re.split("[.;] ", _plain(line)))
    return any(_BLOCKLIST.search(sentence) and not _ALLOWLIST.search(sentence) for sentence in sentences)


def is_open_service(name: str) -> bool:
    """Whether a list is of services that anyone can rent or use, such as VPNs, cloud machines and dynamic DNS."""
    return bool(_OPEN_SERVICE.search(_plain(name)))


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text.lower())
