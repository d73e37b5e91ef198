"""Reads a supplier sheet as it is: finds its header, if it has one, and the supplier in each row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.screening.columns import SheetColumns, is_known_heading, roles, usual_headings
from threatres.screening.model import Supplier, is_prose, read_supplier
from threatres.tables.footers import footer_rows
from threatres.tables.headers import header_key, known_names
from threatres.tables.name_columns import TwoNameColumns
from threatres.tables.reader import Table, is_filled, read_tables, refuse_faulty_rows, stacked

MAX_SHEET_BYTES = 64 * 2**20
MAX_SUPPLIERS = 200_000
_MOST_CELLS_QUOTED, _QUOTED_LENGTH = 12, 40
# A file of lines is a page of text when more than this share of them are sentences.
_PROSE_SHARE = 0.25
_MARKDOWN_HEADING = re.compile(r"#{1,6} \S")
_WORKSHEET_COLUMN = "worksheet"


class ChosenColumns(NamedTuple):
    """Columns that the user chose, by heading or by number from 1. If none is given, they are detected."""

    names: Sequence[str] = ()
    domains: Sequence[str] = ()


class SupplierSheet(NamedTuple):
    # Its notes say how it was read, for the user to check.
    table: Table
    # One for each row. None for a footer or a row of totals.
    suppliers: list[Supplier | None]

    def own_columns(self) -> dict[str, int]:
        """By a distinct heading, the position of each column that holds something other than the suppliers' names."""
        labelled = [
            (row, supplier.label) for row, supplier in zip(self.table.rows, self.suppliers, strict=True) if supplier
        ]
        columns: dict[str, int] = {}
        for position, title in enumerate(self.table.header):
            is_label = [" ".join(row[position].split()) == label for row, label in labelled if row[position].strip()]
            if sum(is_label) < len(is_label) / 2:
                heading = " ".join(title.replace("\0", "").split())
                columns[heading if heading and heading not in columns else f"{heading or 'column'} {position + 1}"] = (
                    position
                )
        return columns


class _NoSuppliers(BadPayload):
    """One worksheet has no suppliers. Another worksheet may still have some."""


def read_supplier_sheet(data: bytes, chosen: ChosenColumns, added: Sequence[str] = ()) -> SupplierSheet:
    """Read every worksheet that has a recognised header. If none has one, try each as a list without a header.

    `added` are the columns that screening adds, which are left out of a sheet that is an earlier result.
    """
    if len(data) > MAX_SHEET_BYTES:
        raise BadPayload(f"larger than the limit of {MAX_SHEET_BYTES >> 20} MB")
    headings = [column for column in (*chosen.names, *chosen.domains) if not column.isdecimal()]
    tables = read_tables(data, [*usual_headings(), *headings], as_saved=True)
    if sum(sum(map(is_filled, table.rows)) for table in tables.values()) > MAX_SUPPLIERS:
        raise BadPayload(f"longer than the limit of {MAX_SUPPLIERS:,} rows")
    if not headings and any(table.headed and len(table.header) == 1 for table in tables.values()):
        tables = {name: _keep_whole_list(tables[name], bare) for name, bare in read_tables(data, as_saved=True).items()}
    tables = {name: _without_added_columns(table, added) for name, table in tables.items()}
    known = [name for name, table in tables.items() if _has_known_header(table, headings)]
    read, faults = {}, {}
    for name in known or tables:
        try:
            read[name] = (_read_with_header if known else _read_without_header)(tables[name], chosen)
        except _NoSuppliers as fault:
            faults[name] = fault
    if not read:
        raise next(iter(faults.values()))
    sheet = _combine_worksheets(read) if len(read) > 1 else next(iter(read.values()))
    unread = (
        f"Worksheet {name!r} was NOT read: {faults.get(name, 'no suppliers found')}"
        for name in tables
        if name not in read
    )
    hidden = next(iter(tables.values())).notes
    return sheet._replace(table=sheet.table._replace(notes=[*sheet.table.notes, *unread, *hidden]))


def read_supplier_table(table: Table, chosen: ChosenColumns, added: Sequence[str]) -> SupplierSheet:
    """Read a table whose header is known to be one, such as a DataFrame's. No row is added or left out."""
    if len(table.rows) > MAX_SUPPLIERS:
        raise BadPayload(f"longer than the limit of {MAX_SUPPLIERS:,} rows")
    return _read_with_header(_without_added_columns(table, added), chosen)


def rename_clashes(header: list[str], added: Sequence[str]) -> list[str]:
    """The user's headings. One that clashes with an added column gets the prefix `original_` until it is unique."""

    def renamed(heading: str) -> str:
        return renamed(f"original_{heading}") if heading in header else heading

    return [renamed(heading) if heading in added else heading for heading in header]


def _keep_whole_list(table: Table, bare: Table) -> Table:
    """In a one-column list, a supplier called "Company" must not be taken for a header, losing the lines above it."""
    above = [row[0] for row in bare.rows[: len(bare.rows) - len(table.rows) - 1]]
    is_list = table.headed and len(table.header) == 1 and [table.header[0]] != bare.rows[0]
    return bare if is_list and above and "title" not in set().union(*map(roles, above)) else table


def _has_known_header(table: Table, headings: Sequence[str]) -> bool:
    named = known_names(table.header, set(map(header_key, headings)))
    return table.headed and bool(named or any(map(is_known_heading, table.header)))


def _read_with_header(table: Table, chosen: ChosenColumns) -> SupplierSheet:
    refuse_faulty_rows(table)
    header, rows = table.header, [row[: len(table.header)] for row in table.rows]
    if not (filled := list(filter(is_filled, rows))):
        raise _NoSuppliers("it has a header and no rows")
    columns = SheetColumns(header, filled)
    try:
        names = [_column_index(header, column) for column in chosen.names] or columns.names()
    except TwoNameColumns as doubt:
        raise BadPayload(f"{doubt}. Say which with --name-column, or repeat it to read both") from None
    addresses = [_column_index(header, column) for column in chosen.domains] or columns.addresses(names)
    if not names and (not addresses or (not chosen.domains and columns.texts(addresses))):
        raise _ask_for_columns(header)
    parents = columns.parents(names)
    footers = set(footer_rows([row[(names or addresses)[0]] for row in rows], rows.__getitem__))
    suppliers = [
        None
        if position in footers
        else read_supplier(*([row[column] for column in found] for found in (names, addresses, parents)))
        for position, row in enumerate(rows)
    ]

    def listed(found: list[int]) -> str:
        return ", ".join(repr(header[column].strip() or column + 1) for column in found) or "no column"

    notes = [f"Names were read from {listed(names)}, and domains from {listed(addresses)}"]
    if parents:
        notes.append(f"Parents were read from {listed(parents)}")
    return SupplierSheet(table._replace(rows=rows, notes=notes), suppliers)


def _without_added_columns(table: Table, added: Sequence[str]) -> Table:
    """If the sheet is an earlier result, drop the added columns, so that victims' names are not read as suppliers'."""
    dropped = {index for index, heading in enumerate(table.header) if heading in added}
    # Some may be missing: a workbook has its notes on another worksheet, and a user may delete a column.
    if len(dropped) <= len(added) / 2:
        return table
    header, *rows = (
        [cell for index, cell in enumerate(row) if index not in dropped] for row in (table.header, *table.rows)
    )
    return table._replace(header=header, rows=rows)


def _read_without_header(table: Table, chosen: ChosenColumns) -> SupplierSheet:
    """A first row that may or may not be a header is screened, so that no supplier is lost."""
    rows = [table.header, *table.rows] if table.headed else table.rows
    width = max(map(len, rows))
    header, rows = [f"column {index + 1}" for index in range(width)], [row + [""] * (width - len(row)) for row in rows]
    for column in (*chosen.names, *chosen.domains):
        _column_index(header if column.isdecimal() else rows[0], column)
    if not chosen.names:
        _refuse_prose([",".join(row) for row in rows if is_filled(row)])
        columns = SheetColumns(header, rows)
        addresses = columns.addresses([])
        texts = [0] if width == 1 else columns.texts(addresses) or addresses[:1]
        if len(texts) != 1:
            raise _ask_for_columns(rows[0])
        chosen = chosen._replace(names=[str(texts[0] + 1)])
    header[_column_index(header, chosen.names[0])] = "name"
    return _read_with_header(table._replace(header=header, rows=rows), chosen)


def _refuse_prose(lines: Sequence[str]) -> None:
    prose = list(filter(is_prose, lines))
    if len(prose) > len(lines) * _PROSE_SHARE or (prose and any(map(_MARKDOWN_HEADING.match, lines))):
        raise _NoSuppliers(
            f"it is a page of text with no table ({_quoted_cells(prose[:1])}). Give a table, or one name on each line"
        )


def _column_index(header: list[str], wanted: str) -> int:
    keys = list(map(header_key, header))
    if header_key(wanted) in keys and not wanted.isdigit():
        return keys.index(header_key(wanted))
    if wanted.isdecimal() and 0 < int(wanted) <= len(header):
        return int(wanted) - 1
    raise _NoSuppliers(f"it has no column {wanted!r}; its first row is {_quoted_cells(header)}")


def _combine_worksheets(sheets: dict[str, SupplierSheet]) -> SupplierSheet:
    whole = stacked([sheet.table for sheet in sheets.values()])
    names = (name for name, sheet in sheets.items() for _ in sheet.suppliers)
    table = whole._replace(
        header=[*rename_clashes(whole.header, [_WORKSHEET_COLUMN]), _WORKSHEET_COLUMN],
        rows=[[*row, name] for row, name in zip(whole.rows, names, strict=True)],
        notes=[f"Worksheet {name!r}: {note}" for name, sheet in sheets.items() for note in sheet.table.notes],
    )
    return SupplierSheet(table, [supplier for sheet in sheets.values() for supplier in sheet.suppliers])


def _ask_for_columns(header: list[str]) -> _NoSuppliers:
    return _NoSuppliers(
        f"cannot tell which column holds the suppliers' names; its first row is {_quoted_cells(header)}. "
        "Give --name-column, and --domain-column if it has one"
    )


def _quoted_cells(row: Sequence[str]) -> str:
    return ", ".join(repr(cell[:_QUOTED_LENGTH]) for cell in row[:_MOST_CELLS_QUOTED])
