"""Reads a supplier sheet as it is: finds its header, if it has one, and the columns of names and of addresses."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.normalize.domains import is_shared
from threatres.normalize.names import fold
from threatres.normalize.vocabulary import spellings
from threatres.screening.model import Supplier, domains_in, is_address, read_supplier
from threatres.tables.headers import header_key, known_names
from threatres.tables.reader import Table, is_filled, read_tables, row_faults

MAX_SHEET_BYTES = 64 * 2**20
MAX_SUPPLIERS = 200_000
_SAMPLE_ROWS = 300
_LONGEST_HEADING = 80
# A column of names is ignored when another has this many times as many different values.
_VARIETY_RATIO = 3
_FEWEST_REPEATS, _REPEATED_SHARE = 4, 0.6
_MOST_CELLS_QUOTED, _QUOTED_LENGTH = 12, 40
_HEADER_WORD = re.compile(r"[^\W\d_]+|#")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CODE = re.compile(r"\S*\d\d\S?|[\d\W_]+")

Rows = list[list[str]]


class ChosenColumns(NamedTuple):
    """Columns that the user chose, by heading or by number from 1. If none is given, they are detected."""

    names: Sequence[str] = ()
    domains: Sequence[str] = ()


class SupplierSheet(NamedTuple):
    header: list[str]
    rows: Rows
    # One for each row.
    suppliers: list[Supplier]
    # How it was read, for the user to check.
    notes: list[str]


class _NoSuppliers(BadPayload):
    """One worksheet has no suppliers. Another worksheet may still have some."""


def read_supplier_sheet(data: bytes, chosen: ChosenColumns, added: Sequence[str] = ()) -> SupplierSheet:
    """Read every worksheet that has a recognised header. If none has one, try each as a list without a header.

    `added` are the columns that screening adds, which are left out of a sheet that is an earlier result.
    """
    if len(data) > MAX_SHEET_BYTES:
        raise BadPayload(f"larger than the limit of {MAX_SHEET_BYTES >> 20} MB")
    headings = [column for column in (*chosen.names, *chosen.domains) if not column.isdecimal()]
    tables = read_tables(data, [*_usual_headings(), *headings], as_saved=True)
    if sum(sum(map(is_filled, table.rows)) for table in tables.values()) > MAX_SUPPLIERS:
        raise BadPayload(f"longer than the limit of {MAX_SUPPLIERS:,} rows")
    if not headings and any(table.headed and len(table.header) == 1 for table in tables.values()):
        tables = {name: _keep_whole_list(tables[name], bare) for name, bare in read_tables(data, as_saved=True).items()}
    tables = {name: _without_added_columns(table, added) for name, table in tables.items()}
    known = [name for name, table in tables.items() if _has_known_header(table, headings)]
    read, faults = {}, []
    for name in known or tables:
        try:
            read[name] = (
                _read_with_header(tables[name], chosen) if known else _read_without_header(tables[name], chosen)
            )
        except _NoSuppliers as fault:
            faults.append(fault)
    if not read:
        raise faults[0]
    sheet = _combine_worksheets(read) if len(read) > 1 else next(iter(read.values()))
    sheet.notes.extend(f"Worksheet {name!r} was NOT read: no suppliers found" for name in tables if name not in read)
    return sheet


def rename_clashes(header: list[str], added: Sequence[str]) -> list[str]:
    """The user's headings. One that clashes with an added column gets the prefix `original_` until it is unique."""

    def renamed(heading: str) -> str:
        return renamed(f"original_{heading}") if heading in header else heading

    return [renamed(heading) if heading in added else heading for heading in header]


@cache
def _usual_headings() -> list[str]:
    def having(*roles: str) -> list[str]:
        return [word for word, role in spellings("supplier_headings").items() if role in roles]

    pairs = product(having("organisation"), ("name", "website", "domain", "email"))
    return [*having("organisation", "name", "address"), *map("".join, pairs)]


def _keep_whole_list(table: Table, bare: Table) -> Table:
    """In a one-column list, a supplier called "Company" must not be taken for a header, losing the lines above it."""
    above = [row[0] for row in bare.rows[: len(bare.rows) - len(table.rows) - 1]]
    is_list = table.headed and len(table.header) == 1 and [table.header[0]] != bare.rows[0]
    return bare if is_list and above and "title" not in set().union(*map(_roles, above)) else table


def _has_known_header(table: Table, headings: Sequence[str]) -> bool:
    named = known_names(table.header, set(map(header_key, headings)))
    return table.headed and bool(
        named or any(_name_heading_rank(heading) or _is_address_heading(heading) for heading in table.header)
    )


def _roles(heading: str) -> set[str]:
    known = spellings("supplier_headings")
    words = _HEADER_WORD.findall(
        fold(_CAMEL_CASE.sub(" ", re.sub(r"\(.*\)", "", heading[:_LONGEST_HEADING]) or heading[:_LONGEST_HEADING]))
    )
    whole = known.get("".join(words))
    return {whole} if whole else {known.get(word, "unknown") for word in words} - {"filler"}


def _name_heading_rank(heading: str) -> int:
    """How likely a heading is to label organisations' names, from 0 to 3. "Name" alone may mean a contact person."""
    roles = _roles(heading)
    if not roles or not roles <= {"organisation", "name", "alias", "unknown"} or is_address(heading):
        return 0
    if "unknown" in roles:
        return int({"organisation", "name"} <= roles)
    return 2 if roles == {"name"} else 3


def _is_parent_heading(heading: str) -> bool:
    return _roles(heading) - {"organisation", "name"} == {"parent"}


def _is_address_heading(heading: str) -> bool:
    roles = _roles(heading)
    return "address" in roles and not roles & {"ours", "parent", "unknown"} and not domains_in(heading)


def _read_with_header(table: Table, chosen: ChosenColumns) -> SupplierSheet:
    for index, fault in row_faults(table).items():
        raise BadPayload(f"row {index + 1} ({_quoted_cells(table.rows[index][:3])}) has {fault}")
    header, rows = table.header, [row[: len(table.header)] for row in table.rows]
    if not (filled := list(filter(is_filled, rows))):
        raise _NoSuppliers("it has a header and no rows")
    names = [_column_index(header, column) for column in chosen.names] or _name_columns(header, filled)
    addresses = [_column_index(header, column) for column in chosen.domains] or _address_columns(header, filled, names)
    if not names and (not addresses or (not chosen.domains and _text_columns(filled, addresses))):
        raise _ask_for_columns(header)
    parents = [index for index, heading in enumerate(header) if _is_parent_heading(heading) and index not in names]
    suppliers = [
        read_supplier(*([row[index] for index in columns] for columns in (names, addresses, parents))) for row in rows
    ]

    def listed(columns: list[int]) -> str:
        return ", ".join(repr(header[index].strip() or index + 1) for index in columns) or "no column"

    notes = [f"Names were read from {listed(names)}, and domains from {listed(addresses)}"]
    if parents:
        notes.append(f"Parents were read from {listed(parents)}")
    return SupplierSheet(header, rows, suppliers, notes)


def _without_added_columns(table: Table, added: Sequence[str]) -> Table:
    """If the sheet is an earlier result, drop the added columns, so that victims' names are not read as suppliers'."""
    dropped = {index for index, heading in enumerate(table.header) if heading in added}
    # Some may be missing: a workbook has its notes on another worksheet, and a user may delete a column.
    if len(dropped) <= len(added) / 2:
        return table
    header, *rows = (
        [cell for index, cell in enumerate(row) if index not in dropped] for row in (table.header, *table.rows)
    )
    return Table(header, rows)


def _read_without_header(table: Table, chosen: ChosenColumns) -> SupplierSheet:
    """A first row that may or may not be a header is screened, so that no supplier is lost."""
    rows = [table.header, *table.rows] if table.headed else table.rows
    width = max(map(len, rows))
    header, rows = [f"column {index + 1}" for index in range(width)], [row + [""] * (width - len(row)) for row in rows]
    for column in (*chosen.names, *chosen.domains):
        _column_index(header if column.isdecimal() else rows[0], column)
    if not chosen.names:
        addresses = _address_columns(header, rows, [])
        texts = [0] if width == 1 else _text_columns(rows, addresses) or addresses[:1]
        if len(texts) != 1:
            raise _ask_for_columns(rows[0])
        chosen = chosen._replace(names=[str(texts[0] + 1)])
    header[_column_index(header, chosen.names[0])] = "name"
    return _read_with_header(Table(header, rows), chosen)


def _column_index(header: list[str], wanted: str) -> int:
    keys = list(map(header_key, header))
    if header_key(wanted) in keys and not wanted.isdigit():
        return keys.index(header_key(wanted))
    if wanted.isdecimal() and 0 < int(wanted) <= len(header):
        return int(wanted) - 1
    raise _NoSuppliers(f"it has no column {wanted!r}; its first row is {_quoted_cells(header)}")


def _sample(rows: Rows, index: int) -> list[str]:
    cells = [cell for row in rows if (cell := row[index].strip())]
    return cells[:: len(cells) // _SAMPLE_ROWS + 1]


def _text_columns(rows: Rows, addresses: list[int]) -> list[int]:
    samples = {index: _sample(rows, index) for index in range(len(rows[0])) if index not in addresses}
    return [
        index for index, cells in samples.items() if sum(not _CODE.fullmatch(cell) for cell in cells) > len(cells) / 2
    ]


def _name_columns(header: list[str], rows: Rows) -> list[int]:
    ranks = {index: rank for index, heading in enumerate(header) if (rank := _name_heading_rank(heading))}
    # A column headed "Supplier" can hold supplier numbers, so prefer columns that hold text.
    texts = _text_columns(rows, [])
    ranks = {index: rank for index, rank in ranks.items() if index in texts} or ranks
    aliases = [index for index in ranks if _roles(header[index]) - {"name", "organisation"} == {"alias"}]
    best = max((rank for index, rank in ranks.items() if index not in aliases), default=0)
    found = [index for index, rank in ranks.items() if rank == best and index not in aliases]
    # Next to "Vendor", a "Company" column with few different values names the buyer, so leave it out.
    variety = {index: len({row[index] for row in rows}) for index in found}
    return [
        index
        for index in found
        if variety[index] * _VARIETY_RATIO > max(variety.values()) or not _is_mostly_filled(rows, index)
    ] + aliases


def _is_mostly_filled(rows: Rows, index: int) -> bool:
    return sum(bool(row[index].strip()) for row in rows) > len(rows) / 2


def _address_columns(header: list[str], rows: Rows, names: list[int]) -> list[int]:
    found = []
    for index, heading in enumerate(header):
        if index in names or _roles(heading) & {"ours", "parent"}:
            continue
        cells, headed = _sample(rows, index), _is_address_heading(heading)
        if not headed and sum(map(is_address, cells)) <= len(cells) / 2:
            continue
        # A column that repeats one domain holds the buyer's own staff addresses, or links to its own systems.
        domains = [domain for cell in cells if "@" in cell or not headed for domain in domains_in(cell)[:1]]
        is_buyers_own = (
            names
            and _is_mostly_one_value([domain for domain in domains if not is_shared(domain)])
            and not _is_mostly_one_value(_sample(rows, names[0]))
        )
        if not is_buyers_own:
            found.append(index)
    return found


def _is_mostly_one_value(values: list[str]) -> bool:
    return len(values) >= _FEWEST_REPEATS and Counter(values).most_common(1)[0][1] > _REPEATED_SHARE * len(values)


def _combine_worksheets(sheets: dict[str, SupplierSheet]) -> SupplierSheet:
    def labels(header: list[str]) -> list[tuple[str, int]]:
        return [(heading, header[:index].count(heading)) for index, heading in enumerate(header)]

    columns = list(dict.fromkeys(label for sheet in sheets.values() for label in labels(sheet.header)))
    whole = SupplierSheet(
        [*rename_clashes([heading for heading, _ in columns], ["worksheet"]), "worksheet"], [], [], []
    )
    for name, sheet in sheets.items():
        position = {label: index for index, label in enumerate(labels(sheet.header))}
        whole.rows.extend(
            [*(row[position[label]] if label in position else "" for label in columns), name] for row in sheet.rows
        )
        whole.suppliers.extend(sheet.suppliers)
        whole.notes.extend(f"Worksheet {name!r}: {note}" for note in sheet.notes)
    return whole


def _ask_for_columns(header: list[str]) -> _NoSuppliers:
    return _NoSuppliers(
        f"cannot tell which column holds the suppliers' names; its first row is {_quoted_cells(header)}. "
        "Give --name-column, and --domain-column if it has one"
    )


def _quoted_cells(row: list[str]) -> str:
    return ", ".join(repr(cell[:_QUOTED_LENGTH]) for cell in row[:_MOST_CELLS_QUOTED])
