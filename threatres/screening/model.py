"""A supplier: the names and domains that one row of a sheet gives for an organisation."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from threatres.normalize.domains import own_domain, registrable_domain
from threatres.normalize.names import parse_name

_BETWEEN_ADDRESSES = re.compile(r"[\s,;|<>()\"']+")
_MAILBOX = re.compile(r"^[^/@]*@")
# Control characters, colour codes, a bullet, and the stars of bold type or of a footnote.
_DRESSING = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]|^\s*[•*-]+(?=\s|\w+[^*]*\**$)|(?<=[\w.]{2})\*+\s*$")
_LONGEST_CELL = 500


class Supplier(NamedTuple):
    names: tuple[str, ...]
    # Its own registrable domains: never a mail provider's or a host's, unless it is that provider.
    domains: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return next(iter(self.names + self.domains), "")

    @property
    def keys(self) -> list[str]:
        """What it is known by from one import to the next. The first is its key in a watchlist."""
        return [*filter(None, (parse_name(name).key for name in self.names)), *self.domains]


def domains_in(cell: str) -> list[str]:
    """The registrable domains of the web and e-mail addresses in a cell."""
    parts = _BETWEEN_ADDRESSES.split(cell[:_LONGEST_CELL].replace("[.]", ".")) if "." in cell else ()
    return [domain for part in parts if (domain := registrable_domain(_MAILBOX.sub("", part)))]


def is_address(cell: str) -> bool:
    found = domains_in(cell)
    return bool(found) and len(found) == len(_BETWEEN_ADDRESSES.split(cell.strip()))


def read_supplier(name_cells: Iterable[str], address_cells: Iterable[str] = ()) -> Supplier:
    names, domains = [], [domain for cell in address_cells for domain in domains_in(cell)]
    for cell in filter(None, (" ".join(_DRESSING.sub(" ", cell[:_LONGEST_CELL]).split()) for cell in name_cells)):
        if is_address(cell):
            domains += domains_in(cell)
        # An e-mail address names a person, and says nothing of who provides the mailbox.
        if not ("@" in cell and is_address(cell)):
            names.append(cell)
    domains += [domain for name in names for domain in domains_in(parse_name(name).host)]
    # "Dropbox International" is its provider too. An address that only starts with the host is not.
    parsed = list(map(parse_name, names))
    keys = [
        "",
        *(name.key for name in parsed),
        *(word for name in parsed if not name.is_address for word in name.tokens[:1]),
    ]
    own = (domain for domain in domains if any(own_domain(domain, key) for key in keys))
    return Supplier(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(own)))
