"""Finds the columns of a supplier sheet that hold names, addresses and parents."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product

from threatres.normalize.domains import is_shared
from threatres.normalize.vocabulary import spellings
from threatres.screening.model import domains_in, is_address
from threatres.tables.headers import heading_roles
from threatres.tables.name_columns import (
    Cells,
    HeadingRank,
    TwoNameColumns,
    holds_organisations,
    holds_text,
    name_columns,
    repeats_itself,
    sample_of,
    share_of,
)

_FEWEST_REPEATS, _REPEATED_SHARE, _MOST = 4, 0.6, 0.5
_NAMING_ROLES = frozenset({"supplier", "organisation", "name"})


class SheetColumns:
    """Each method gives positions in the header."""

    def __init__(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self._header, self._rows = header, rows
        sample = sample_of(rows)
        self._samples = {column: [row[column] for row in sample] for column in range(len(header))}

    def names(self) -> list[int]:
        ranks = {column: rank for column, heading in enumerate(self._header) if (rank := _name_rank(heading))}
        found = name_columns(self._header, ranks, self._samples)
        if found and ranks[found[0]] < HeadingRank.SUBJECT:
            self._refuse_if_buyer(found[0], [column for column in self._samples if column not in ranks])
        return found + self._with_role("alias")

    def parents(self, names: Sequence[int]) -> list[int]:
        return [column for column in self._with_role("parent") if column not in names]

    def addresses(self, names: Sequence[int]) -> list[int]:
        found = []
        for column, heading in enumerate(self._header):
            if column in names or roles(heading) & {"ours", "parent"}:
                continue
            cells, headed = self._filled(column), _is_address_heading(heading)
            if not headed and share_of(cells, is_address) <= _MOST:
                continue
            # A column that repeats one domain holds the buyer's own staff addresses, or links to its own systems.
            domains = [domain for cell in cells if "@" in cell or not headed for domain in domains_in(cell)[:1]]
            is_buyers_own = (
                names
                and _is_mostly_one_value([domain for domain in domains if not is_shared(domain)])
                and not _is_mostly_one_value(self._filled(names[0]))
            )
            if not is_buyers_own:
                found.append(column)
        return found

    def texts(self, addresses: Sequence[int]) -> list[int]:
        return [column for column in self._samples if column not in addresses and holds_text(self._filled(column))]

    def _with_role(self, role: str) -> list[int]:
        headed = (column for column, heading in enumerate(self._header) if roles(heading) - _NAMING_ROLES == {role})
        return [column for column in headed if holds_text(self._filled(column))]

    def _filled(self, column: int) -> Cells:
        """A sample of the column's filled cells, however few they are."""
        return sample_of([cell for row in self._rows if (cell := row[column].strip())])

    def _refuse_if_buyer(self, found: int, others: Sequence[int]) -> None:
        """A few repeated firms under `Company`, beside a column of many firms, may be the buyer's own."""
        for other in others:
            cells = self._samples[other]
            if repeats_itself(self._samples[found], cells) and holds_organisations(cells):
                raise TwoNameColumns(
                    f"both {self._header[found]!r} and {self._header[other]!r} may hold the organisations' names"
                )


@cache
def usual_headings() -> list[str]:
    def having(*wanted: str) -> list[str]:
        return [word for word, role in spellings("supplier_headings").items() if role in wanted]

    pairs = product(having("supplier", "organisation"), ("name", "website", "domain", "email"))
    return [*having(*_NAMING_ROLES, "address"), *map("".join, pairs)]


def roles(heading: str) -> set[str]:
    return heading_roles(heading, "supplier_headings")


def is_known_heading(heading: str) -> bool:
    """Whether it surely is a heading, and not a supplier such as `Norvale Company`."""
    rank = _name_rank(heading)
    return bool(rank and (rank > HeadingRank.LAST_RESORT or "name" in roles(heading))) or _is_address_heading(heading)


def _name_rank(heading: str) -> HeadingRank | None:
    found = roles(heading)
    if not found & _NAMING_ROLES or not found <= _NAMING_ROLES | {"unknown"} or is_address(heading):
        return None
    if "unknown" in found:
        return HeadingRank.LAST_RESORT if found & {"supplier", "organisation"} else None
    if "supplier" in found:
        return HeadingRank.SUBJECT
    return HeadingRank.ORGANISATION if "organisation" in found else HeadingRank.BARE_NAME


def _is_address_heading(heading: str) -> bool:
    found = roles(heading)
    return "address" in found and not found & {"ours", "parent", "unknown"} and not domains_in(heading)


def _is_mostly_one_value(values: Cells) -> bool:
    return len(values) >= _FEWEST_REPEATS and Counter(values).most_common(1)[0][1] > _REPEATED_SHARE * len(values)
