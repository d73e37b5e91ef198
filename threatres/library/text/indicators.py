"""The addresses and host names in a text, and from them what type of document it is."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from threatres.infrastructure.model.addresses import address_key, domain_key, refang
from threatres.library.model import DocumentType
from threatres.normalize.vocabulary import words

# A list of this many is bulk even when each entry has a comment.
BULK_ENTRIES = 500
# Bare addresses or hosts, with no hash and no comment, are bulk much sooner.
BULK_BARE_ENTRIES = 50

_ADDRESS = re.compile(
    r"(?<![\w.])(?<!ersion )\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)(?:/\d{1,2}\b)?"
    r"|(?<![\w:])(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4}(?![\w:])(?:/\d{1,3}\b)?"
    r"|(?<![\w:])(?:[0-9a-fA-F]{1,4}:){1,7}:/\d{1,3}\b"
)
_HOST = re.compile(r"(?<![\w.-])((?:[\w-]{1,63}\.){1,8}[^\W\d_][\w-]{1,23})(?![\w-])(?=(/[^\s/])?)")
_HASH = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32})\b")
_MAY_HOLD_ONE = re.compile(r"[.:][\w:\])}]|[\[({] ?(?:\.|dot)|[0-9a-fA-F]{32}")
_CALLS_ITSELF_A_LIST = re.compile(r"(?:block|black|deny|allow|white|warning)[ _-]?list|resolvers|\bfeed\b", re.I)


class Indicators(NamedTuple):
    # Each key with the number of times that it is written.
    addresses: Counter[str]
    domains: Counter[str]
    # The domains that are written only as the host of a page, with a path.
    only_pages: set[str]
    networks: int
    hashes: set[str]

    @property
    def hosts(self) -> int:
        return len(self.addresses) + len(self.domains) + self.networks


def find_indicators(text: str) -> Indicators:
    # Most lines of a book hold none, and this test is far cheaper than the patterns.
    text = refang("\n".join(filter(_MAY_HOLD_ONE.search, text.splitlines())))
    found = _ADDRESS.findall(text)
    addresses = Counter(key for one in found if "/" not in one and (key := address_key(one)))
    hosts = [(key, path) for host, path in _HOST.findall(text) if (key := domain_key(host))]
    domains = Counter(key for key, _ in hosts)
    only_pages = domains.keys() - {key for key, path in hosts if not path}
    networks = sum("/" in one for one in found)
    return Indicators(addresses, domains, only_pages, networks, set(_HASH.findall(text.lower())))


def about_security(text_words: Sequence[str]) -> bool:
    found = [word for word in text_words if word in words("security_words")]
    return len(found) > len(text_words) / 500


def list_type(text: str, found: Indicators, name: str) -> DocumentType | None:
    """None for a text that is no list of indicators. `name` is that of its file."""
    entries, hashes = found.hosts, len(found.hashes)
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", ";", "!"))]
    length = sum(len(line.split()) for line in lines)
    if entries + hashes < max(len(lines) / 2, 3) or length > 20 * (entries + hashes):
        return None
    named = bool(_CALLS_ITSELF_A_LIST.search(f"{name}\n{text[:500]}"))
    bare = entries >= BULK_BARE_ENTRIES and length < 4 * entries
    if entries >= BULK_ENTRIES or (not hashes and (bare or (named and length < 8 * entries))):
        return DocumentType.BULK_LIST
    # A few sentences that are thick with addresses are still prose.
    return DocumentType.INDICATOR_LIST if len(lines) > 2 and length < 15 * len(lines) else None
