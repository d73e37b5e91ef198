"""The suppliers that a sheet gives a watchlist, and how two lists of them differ."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from threatres.alerts.model import SupplierRow
from threatres.alerts.rules.respellings import respellings
from threatres.screening.model import Supplier
from threatres.screening.sheets import SupplierSheet

_LONGEST_CELL = 500


@dataclass(frozen=True)
class ListChanges:
    """Suppliers by their labels."""

    added: list[str]
    removed: list[str]
    # From the old label to the new. These keep their dismissals and past alerts.
    respelled: dict[str, str]
    # Those with another domain, parent or cell.
    edited: list[str]
    unchanged: int

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed or self.respelled or self.edited)


def rows_of_sheet(sheet: SupplierSheet) -> dict[str, SupplierRow]:
    """By supplier key."""
    columns = sheet.own_columns()
    return by_key(
        SupplierRow(supplier, {heading: row[column] for heading, column in columns.items()})
        for row, supplier in zip(sheet.table.rows, sheet.suppliers, strict=True)
        if supplier
    )


def by_key(rows: Iterable[SupplierRow]) -> dict[str, SupplierRow]:
    """Rows that name one supplier are watched as one, with all their names, domains and cells."""
    grouped: dict[str, list[SupplierRow]] = {}
    for row in rows:
        for key in row.supplier.keys[:1]:
            grouped.setdefault(key, []).append(row)
    return {key: _merged(group) for key, group in grouped.items()}


def _merged(rows: Sequence[SupplierRow]) -> SupplierRow:
    supplier = Supplier(
        names=tuple(dict.fromkeys(name for row in rows for name in row.supplier.names)),
        domains=tuple(sorted({domain for row in rows for domain in row.supplier.domains})),
        parents=tuple(dict.fromkeys(parent for row in rows for parent in row.supplier.parents)),
    )

    def cell(heading: str) -> str:
        texts = (" ".join(row.own_columns.get(heading, "").replace("\0", "").split()) for row in rows)
        return "; ".join(filter(None, dict.fromkeys(texts)))[:_LONGEST_CELL]

    return SupplierRow(supplier, {heading: cell(heading) for heading in headings_of(rows)})


def headings_of(rows: Iterable[SupplierRow]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row.own_columns))


def altered_suppliers(
    before: Mapping[str, SupplierRow], after: Mapping[str, SupplierRow]
) -> list[tuple[Supplier, Supplier]]:
    """Those that stay on the list with other names, domains or parents, as they were and as they will be."""
    new_keys = respellings(_only_in(before, after), _only_in(after, before))
    pairs = ((row, after.get(new_keys.get(key, key), row)) for key, row in before.items())
    return [(old.supplier, new.supplier) for old, new in pairs if old.supplier != new.supplier]


def _only_in(rows: Mapping[str, SupplierRow], others: Mapping[str, SupplierRow]) -> dict[str, Supplier]:
    return {key: row.supplier for key, row in rows.items() if key not in others}


def list_changes(before: Mapping[str, SupplierRow], after: Mapping[str, SupplierRow]) -> ListChanges:
    gone, added = _only_in(before, after), _only_in(after, before)
    new_keys = respellings(gone, added)
    successors = set(new_keys.values())
    edited = [row.supplier.label for key, row in after.items() if before.get(key, row) != row]
    return ListChanges(
        added=[supplier.label for key, supplier in added.items() if key not in successors],
        removed=[supplier.label for key, supplier in gone.items() if key not in new_keys],
        respelled={gone[old].label: added[new].label for old, new in new_keys.items()},
        edited=edited,
        unchanged=len(after) - len(added) - len(edited),
    )
