"""The table of a watchlist's suppliers: its columns, its filters and its orders."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.standings import SupplierStanding
from threatres.alerts.rules.supplier_lists import headings_of
from threatres.screening.model import is_address
from threatres.screening.rules.coverage import CLEAR, STATUSES, Coverage
from threatres.screening.rules.ties import Relation

_COLUMNS_SHOWN = 3
# A column with at most this many values is offered as a filter.
_MOST_CHOICES = 25
_AMOUNT = re.compile(r"\D{0,4}?(-?\d[\d, ]*(?:\.\d+)?)\s*\D{0,3}")
# Before a heading, in the name of an order.
_OWN_COLUMN = "column:"
_ORDERS: dict[str, Callable[[SupplierStanding], Any]] = {
    "name": lambda supplier: supplier.label.casefold(),
    "status": lambda supplier: supplier.urgency,
    "incidents": lambda supplier: (len(supplier.related(Relation.OWN)), len(supplier.incidents)),
    "latest": lambda supplier: (supplier.latest and supplier.latest.incident.date) or date.min,
}


@dataclass(frozen=True)
class WatchlistStanding:
    watchlist: StoredWatchlist
    # Most urgent first.
    suppliers: list[SupplierStanding]
    coverage: Coverage
    today: date

    @property
    def is_current(self) -> bool:
        """Whether the sources are current enough to call any supplier clear."""
        return self.coverage.no_match(None, None).status == CLEAR

    @cached_property
    def counts(self) -> dict[str, int]:
        """Suppliers by status, most urgent first."""
        counted = Counter(supplier.status for supplier in self.suppliers)
        return {status: counted[status] for status in STATUSES}

    @cached_property
    def headings(self) -> list[str]:
        """Of the user's own columns."""
        return headings_of(supplier.row for supplier in self.suppliers)

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        """The values of each own column that sorts the suppliers into a few groups, such as a tier or an owner."""
        most = min(_MOST_CHOICES, len(self.suppliers) // 2)
        return {
            heading: sorted(cells, key=_cell_order) for heading, cells in self._values.items() if 1 < len(cells) <= most
        }

    @cached_property
    def usual_headings(self) -> list[str]:
        """The few that are shown until the user chooses. Websites are left out, since they are under the names."""
        telling = [heading for heading, cells in self._values.items() if cells and not is_address(min(cells))]
        chosen = sorted(telling, key=lambda heading: heading not in self.choices)[:_COLUMNS_SHOWN]
        return [heading for heading in telling if heading in chosen]

    @cached_property
    def _values(self) -> dict[str, set[str]]:
        return {
            heading: {cell for supplier in self.suppliers if (cell := supplier.row.own_columns.get(heading))}
            for heading in self.headings
        }


class SupplierFilter(NamedTuple):
    # Words that its names, domains or cells must hold.
    text: str
    only_recently_hit: bool
    only_hit_since: date | None
    # Each is `heading: value`, for one of the user's own columns.
    cells: Sequence[str]

    def accepts(self, supplier: SupplierStanding) -> bool:
        own = supplier.row.own_columns
        searched = " ".join([*supplier.row.supplier.names, *supplier.row.supplier.domains, *own.values()]).casefold()
        return (
            all(word in searched for word in self.text.casefold().split())
            and {f"{heading}: {cell}" for heading, cell in own.items()}.issuperset(self.cells)
            and (not self.only_recently_hit or supplier.is_recently_hit())
            and (not self.only_hit_since or supplier.is_newly_hit(self.only_hit_since))
        )


def in_order(suppliers: Sequence[SupplierStanding], order: str) -> list[SupplierStanding]:
    """`order` is a key of `_ORDERS` or names an own column, with a minus sign for descending. Empty cells go last."""
    name, is_descending = order.removeprefix("-"), order.startswith("-")
    if not name.startswith(_OWN_COLUMN):
        return sorted(suppliers, key=_ORDERS[name], reverse=is_descending) if name in _ORDERS else list(suppliers)

    def cell(supplier: SupplierStanding) -> str:
        return supplier.row.own_columns.get(name.removeprefix(_OWN_COLUMN), "")

    filled = sorted(filter(cell, suppliers), key=lambda supplier: _cell_order(cell(supplier)), reverse=is_descending)
    return [*filled, *(supplier for supplier in suppliers if not cell(supplier))]


def _cell_order(cell: str) -> tuple[bool, float, str]:
    """Amounts such as `$1,200` sort by their value."""
    amount = _AMOUNT.fullmatch(cell)
    return not amount, float(re.sub("[, ]", "", amount[1])) if amount else 0, cell.casefold()
