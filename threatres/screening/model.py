"""A supplier: the names and domains that one row of a sheet gives for an organisation."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from threatres.normalize.domains import own_domain, registrable_domain
from threatres.normalize.names import parse_name
from threatres.normalize.vocabulary import words

_BETWEEN_ADDRESSES = re.compile(r"[\s,;|<>()\"']+")
_MAILBOX = re.compile(r"^[^/@]*@")
# Control characters, colour codes, a bullet, and the stars of bold type or of a footnote.
_DECORATION = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x1f\x7f]|^\s*[•*-]+(?=\s|\w+[^*]*\**$)|(?<=[\w.]{2})\*+\s*$")
_LONGEST_CELL = 500
_SENTENCE_WORDS = words("sentence_words")
_LOWER_CASE_WORD = re.compile(r" [a-z]{3}")


class Supplier(NamedTuple):
    names: tuple[str, ...]
    # Its own registrable domains. A mail provider's or host's domain is listed only if the supplier is that provider.
    domains: tuple[str, ...] = ()
    # The organisations that own it, as the user wrote them.
    parents: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return next(iter(self.names + self.domains), "")

    @property
    def keys(self) -> list[str]:
        """The name keys and domains that identify it across imports. The first is its key in a watchlist."""
        return [*filter(None, (parse_name(name).key for name in self.names)), *self.domains]


def domains_in(cell: str) -> list[str]:
    """The registrable domains of the web and e-mail addresses in a cell."""
    parts = _BETWEEN_ADDRESSES.split(cell[:_LONGEST_CELL].replace("[.]", ".")) if "." in cell else ()
    return [domain for part in parts if (domain := registrable_domain(_MAILBOX.sub("", part)))]


def is_address(cell: str) -> bool:
    found = domains_in(cell)
    return bool(found) and len(found) == len(_BETWEEN_ADDRESSES.split(cell.strip()))


def is_prose(cell: str) -> bool:
    """Whether a cell holds a sentence or a page's heading, and not a name."""
    if cell.startswith(("# ", "## ", "### ")):
        return True
    start = cell[:_LONGEST_CELL]
    spoken = sum(word in _SENTENCE_WORDS for word in start.lower().split())
    if not spoken or len(_LOWER_CASE_WORD.findall(start)) <= 1:
        return False
    return spoken > 1 or (cell.rstrip().endswith((".", ":", "!", "?")) and not parse_name(start).legal_form)


def _cleaned(cells: Iterable[str]) -> Iterator[str]:
    return filter(None, (" ".join(_DECORATION.sub(" ", cell[:_LONGEST_CELL]).split()) for cell in cells))


def read_supplier(
    name_cells: Iterable[str], address_cells: Iterable[str] = (), parent_cells: Iterable[str] = ()
) -> Supplier:
    names, domains = [], [domain for cell in address_cells for domain in domains_in(cell)]
    for cell in _cleaned(name_cells):
        if is_address(cell):
            domains += domains_in(cell)
        # An e-mail address is not used as a name: it would match the mail provider.
        if not ("@" in cell and is_address(cell)):
            names.append(cell)
    domains += [domain for name in names for domain in domains_in(parse_name(name).host)]
    # The first word counts, so "Dropbox International" owns dropbox.com. "dropbox.com/s/abc" does not.
    parsed = list(map(parse_name, names))
    keys = [
        "",
        *(name.key for name in parsed),
        *(word for name in parsed if not name.is_address for word in name.tokens[:1]),
    ]
    own = (domain for domain in domains if any(own_domain(domain, key) for key in keys))
    parents = (cell for cell in _cleaned(parent_cells) if cell not in names and not parse_name(cell).placeholder)
    return Supplier(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(own)), tuple(dict.fromkeys(parents)))
