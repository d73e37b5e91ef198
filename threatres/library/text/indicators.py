"""Finds the addresses, host names and hashes in a text, and recognises documents that are lists of them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from threatres.infrastructure.model.addresses import address_key, domain_key, refang
from threatres.library.model.entity_types import DocumentType
from threatres.normalize.vocabulary import any_pattern, words

# A list with this many hosts is a bulk list, even when each entry has a comment.
BULK_ENTRIES = 500
# The same threshold for a list with no hashes and no comments.
BULK_BARE_ENTRIES = 50

_MIN_LIST_ENTRIES = 3
_MIN_LIST_LINES = 3
# A text with more words than this for each indicator, or for each line, is prose.
_PROSE_WORDS_PER_ENTRY = 20
_PROSE_WORDS_PER_LINE = 15
# A list with fewer words than this for each entry has no comments.
_BARE_WORDS_PER_ENTRY = 4
# The same limit for a list that calls itself a blocklist or a feed.
_NAMED_LIST_WORDS_PER_ENTRY = 8
_LIST_HEADING_CHARACTERS = 500
# A text is about security if more than one word in this many is a security term.
_WORDS_PER_SECURITY_TERM = 500

_ADDRESS = re.compile(
    r"(?<![\w.])(?<!ersion )\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)(?:/\d{1,2}\b)?"
    r"|(?<![\w:])(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4}(?![\w:])(?:/\d{1,3}\b)?"
    r"|(?<![\w:])(?:[0-9a-fA-F]{1,4}:){1,7}:/\d{1,3}\b"
)
_HOST = re.compile(r"(?<![\w.-])((?:[\w-]{1,63}\.){1,8}[^\W\d_][\w-]{1,23})(?![\w-])(?=(/[^\s/])?)")
_HASH = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32})\b")
_MAY_HAVE_INDICATOR = re.compile(r"[.:][\w:\])}]|[\[({] ?(?:\.|dot)|[0-9a-fA-F]{32}")
_CALLS_ITSELF_A_LIST = re.compile(any_pattern("bulk_list_terms"), re.IGNORECASE)


class Indicators(NamedTuple):
    # Each key with the number of times that it is written.
    addresses: Counter[str]
    domains: Counter[str]
    # The domains that appear only in URLs with a path.
    only_in_urls: set[str]
    networks: int
    hashes: set[str]

    @property
    def host_count(self) -> int:
        return len(self.addresses) + len(self.domains) + self.networks


def find_indicators(text: str) -> Indicators:
    # Most lines of a book have no indicator, and this filter is far cheaper than the full patterns.
    text = refang("\n".join(filter(_MAY_HAVE_INDICATOR.search, text.splitlines())))
    found = _ADDRESS.findall(text)
    addresses = Counter(key for written in found if "/" not in written and (key := address_key(written)))
    hosts = [(key, path) for host, path in _HOST.findall(text) if (key := domain_key(host))]
    domains = Counter(key for key, _ in hosts)
    only_in_urls = domains.keys() - {key for key, path in hosts if not path}
    networks = sum("/" in written for written in found)
    return Indicators(addresses, domains, only_in_urls, networks, set(_HASH.findall(text.lower())))


def about_security(text_words: Sequence[str]) -> bool:
    found = [word for word in text_words if word in words("security_words")]
    return len(found) > len(text_words) / _WORDS_PER_SECURITY_TERM


def list_type(text: str, indicators: Indicators, file_name: str) -> DocumentType | None:
    """Whether the text is a bulk list or an indicator list. None for any other text."""
    hosts, hashes = indicators.host_count, len(indicators.hashes)
    entries = hosts + hashes
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", ";", "!"))]
    word_count = sum(len(line.split()) for line in lines)
    if entries < max(len(lines) / 2, _MIN_LIST_ENTRIES) or word_count > _PROSE_WORDS_PER_ENTRY * entries:
        return None
    heading = f"{file_name}\n{text[:_LIST_HEADING_CHARACTERS]}"
    is_named_list = _CALLS_ITSELF_A_LIST.search(heading) and word_count < _NAMED_LIST_WORDS_PER_ENTRY * hosts
    is_bare_list = hosts >= BULK_BARE_ENTRIES and word_count < _BARE_WORDS_PER_ENTRY * hosts
    if hosts >= BULK_ENTRIES or (not hashes and (is_bare_list or is_named_list)):
        return DocumentType.BULK_LIST
    # A few long sentences are prose, however many addresses they contain.
    is_prose = len(lines) < _MIN_LIST_LINES or word_count >= _PROSE_WORDS_PER_LINE * len(lines)
    return None if is_prose else DocumentType.INDICATOR_LIST
